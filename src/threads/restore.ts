import { announceConversation, live } from "../chat/entries.ts";
import { dequeue, readQueue, type Waiting } from "../chat/queue.ts";
import { stopDelegates } from "../chat/stopping.ts";
import { stopTurnOnly } from "../chat/turns.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Cut, Restore, Restored } from "../protocol/threads.ts";
import type { Conversation, Restore as Row } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { oneLine } from "../store/text.ts";
import { onceAtRest } from "./at-rest.ts";
import { followHead, seqOfCut } from "./head.ts";
import { requireThread } from "./threads.ts";

// Each entry was added to the log as it then stood, so a thread's entries form a tree. Restoring picks another path
// through it, and loses none.

const mostListed = 200;
const mostLasting = 50;
const previewChars = 120;

const toRestore = ({ id, afterSeq, preview, lasting, createdAt }: Row): Restore => ({
  id,
  afterSeq,
  preview,
  lasting: JSON.parse(lasting),
  createdAt: createdAt.toISOString(),
});

/** Those that branch from the log as it stands, newest first. */
async function readRestores(db: Db, conversationId: string): Promise<Row[]> {
  const rows = await db.restore.findMany({ where: { conversationId }, orderBy: { id: "desc" }, take: mostListed });
  const forks = await db.entry.findMany({
    where: { conversationId, seq: { in: rows.map(({ afterSeq }) => afterSeq) }, ...live },
    select: { seq: true },
  });
  return rows.filter(({ afterSeq }) => afterSeq === 0 || forks.some(({ seq }) => seq === afterSeq));
}

export async function listRestores(store: Store, actor: Actor, id: string): Promise<Restore[]> {
  return (await readRestores(store.read, (await requireThread(store, actor, id)).id)).map(toRestore);
}

async function setAside({ db }: Tx, conversationId: string, afterSeq: number): Promise<Restore | undefined> {
  const where = { conversationId, seq: { gt: afterSeq }, ...live };
  const inOrder = { orderBy: { seq: "asc" as const }, select: { text: true, lasting: true } };
  const first = await db.entry.findFirst({ where, ...inOrder });
  if (!first) return undefined;
  const done = await db.entry.findMany({ where: { ...where, lasting: { not: null } }, ...inOrder, take: mostLasting });
  const row = await db.restore.create({
    data: {
      id: newId(),
      conversationId,
      afterSeq,
      preview: oneLine(first.text, previewChars),
      lasting: JSON.stringify(done.map(({ lasting }) => lasting)),
    },
  });
  await db.entry.updateMany({ where, data: { abandonedBy: row.id } });
  return toRestore(row);
}

/** A report that has yet to be read is not for a log in which its subagent was never sent. Its transcript has it still. */
async function dropReports(tx: Tx, threadId: string, afterSeq: number): Promise<void> {
  const sent = await tx.db.delegate.findMany({ where: { threadId, seq: { gt: afterSeq } } });
  const isStale = ({ extras }: Waiting): boolean =>
    sent.some(({ conversationId }) => conversationId === extras?.delegate?.id);
  await dequeue(tx, threadId, (await readQueue(tx.db, threadId)).filter(isStale));
}

type Switch = { afterSeq: number; returnTo?: string };

/** A reply under way is stopped first, so that what it had done is in the future that is kept. Held messages stay held. */
function switchPath(store: Store, thread: Conversation, plan: (db: Db) => Promise<Switch>): Promise<Restored> {
  const { id: conversationId, audience } = thread;
  return onceAtRest(store, async (tx) => {
    const { afterSeq, returnTo } = await plan(tx.db);
    await stopDelegates(tx, conversationId, { afterSeq });
    await stopTurnOnly(tx, conversationId);
    if (await tx.db.conversation.count({ where: { id: conversationId, turnId: { not: null } } })) return undefined;

    await dropReports(tx, conversationId, afterSeq);
    const restored = { setAside: await setAside(tx, conversationId, afterSeq) };
    if (returnTo) {
      const where = { conversationId, seq: { gt: afterSeq }, abandonedBy: returnTo };
      await tx.db.entry.updateMany({ where, data: live });
      await tx.db.restore.deleteMany({ where: { id: returnTo } });
    }
    tx.emit({ type: "log.reset", conversationId });
    await followHead(tx, thread);
    announceConversation(tx, thread);
    for (const resource of ["context", "files"] as const)
      tx.emit({ type: "changed", resource, id: conversationId, audience });
    return restored;
  });
}

/** Takes the conversation and its files back to an entry. */
export async function restoreThread(store: Store, actor: Actor, id: string, { entryId }: Cut): Promise<Restored> {
  const thread = await requireThread(store, actor, id);
  return switchPath(store, thread, async (db) => ({ afterSeq: await seqOfCut(db, thread.id, entryId) }));
}

/** Returns to a future that was set aside, by default the last. Whatever has come since is set aside in its turn. */
export async function undoRestore(store: Store, actor: Actor, id: string, restoreId?: string): Promise<Restored> {
  const thread = await requireThread(store, actor, id);
  return switchPath(store, thread, async (db) => {
    const restore = (await readRestores(db, thread.id)).find((each) => !restoreId || each.id === restoreId);
    if (!restore) throw new CadreError("conflict", "There is no such restore to undo.");
    return { afterSeq: restore.afterSeq, returnTo: restore.id };
  });
}
