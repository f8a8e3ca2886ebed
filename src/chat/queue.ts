import type { Cause } from "../meter/requests.ts";
import type { ApprovalMode } from "../protocol/cards.ts";
import type { Delivery, Entry, QueuedMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { QueuedKind } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { appendEntries } from "./entries.ts";

/** Fields that ride with a thread's message into its entry. */
export type Extras = Pick<
  Entry,
  "choice" | "todos" | "planOutcome" | "delegate" | "references" | "openFile" | "outside" | "fired" | "round"
>;

/** Something that wants a turn. A room's message has no agent until it is delivered. */
export type Waiting = Cause &
  Pick<Entry, "id" | "author" | "text" | "clientId" | "attachments" | "keys" | "address" | "context" | "about"> & {
    kind: QueuedKind;
    agentId: string | null;
    delivery: Delivery;
    approvals?: ApprovalMode;
    extras?: Extras;
  };

/** From a subagent to its thread. It is nobody's to edit, and no limit or question gives way to it. */
export const isReport = ({ extras }: Waiting): boolean => Boolean(extras?.delegate);

export async function readQueue(db: Db, conversationId: string): Promise<Waiting[]> {
  const rows = await db.queued.findMany({
    where: { conversationId },
    orderBy: { position: "asc" },
    omit: { position: true, conversationId: true },
  });
  return rows.map((row) => ({
    ...row,
    author: JSON.parse(row.author),
    approvals: row.approvals ?? undefined,
    clientId: row.clientId ?? undefined,
    address: row.address ?? undefined,
    context: row.context ?? undefined,
    attachments: row.attachments ? JSON.parse(row.attachments) : undefined,
    about: row.about ? JSON.parse(row.about) : undefined,
    extras: row.extras ? JSON.parse(row.extras) : undefined,
    keys: row.keys ? JSON.parse(row.keys) : undefined,
  }));
}

export async function listQueue(db: Db, conversationId: string): Promise<QueuedMessage[]> {
  return (await readQueue(db, conversationId))
    .filter((item) => item.kind !== "stop" && !isReport(item))
    .map(({ id, kind, author, text, delivery, clientId, attachments, about, extras }) => {
      return {
        ...extras,
        id,
        author,
        text,
        delivery,
        clientId,
        attachments,
        about,
        replyFrom: kind === "reply" ? author.handle : undefined,
      };
    });
}

export async function enqueueMessage(tx: Tx, conversationId: string, message: Waiting): Promise<void> {
  if ((await tx.db.queued.count({ where: { conversationId, kind: "message" } })) >= limits.message.queued) {
    throw new CadreError(
      "limit_reached",
      `${limits.message.queued} messages are already waiting, which is the limit. Let the reply finish, or stop it.`,
    );
  }
  await enqueue(tx, conversationId, [message]);
}

export async function enqueue(tx: Tx, conversationId: string, items: Waiting[]): Promise<void> {
  if (items.length === 0) return;
  const data = items.map(({ author, text, attachments, keys, about, extras, ...fields }) => ({
    ...fields,
    conversationId,
    author: JSON.stringify(author),
    text: storable(text),
    attachments: JSON.stringify(attachments),
    keys: JSON.stringify(keys),
    about: JSON.stringify(about),
    extras: JSON.stringify(extras),
  }));
  await tx.db.queued.createMany({ data });
  tx.emit({ type: "queue.changed", conversationId });
}

export async function dequeue(tx: Tx, conversationId: string, items: Waiting[]): Promise<void> {
  if (items.length === 0) return;
  await tx.db.queued.deleteMany({ where: { id: { in: items.map(({ id }) => id) } } });
  tx.emit({ type: "queue.changed", conversationId });
}

/** Gives a waiting message new words, or without any takes it back. Says whether it was still waiting. */
export async function reviseQueued(tx: Tx, conversationId: string, id: string, text?: string): Promise<boolean> {
  const where = { id, conversationId };
  const { count } = await (text === undefined
    ? tx.db.queued.deleteMany({ where })
    : tx.db.queued.updateMany({ where, data: { text } }));
  if (count > 0) tx.emit({ type: "queue.changed", conversationId });
  return count > 0;
}

/** Puts messages into the log. Only now can an agent reach what is attached to them. */
export async function logMessages(tx: Tx, conversationId: string, items: Waiting[], turnId?: string): Promise<void> {
  const messages = items.filter(({ kind }) => kind !== "reply");
  const drafts = messages.map(({ id, author, text, clientId, attachments, keys, context, about, extras }) => {
    return { ...extras, id, type: "message" as const, author, text, clientId, attachments, keys, context, about };
  });
  await appendEntries(tx, conversationId, drafts, turnId);
  const data = messages.flatMap(({ id: messageId, attachments = [] }) =>
    attachments.map(({ id: fileId, path }) => ({ conversationId, path, fileId, messageId })),
  );
  if (data.length > 0) await tx.db.attachment.createMany({ data });
}
