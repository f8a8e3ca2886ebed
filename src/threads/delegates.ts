import { type Draft, live, notice, toEntry } from "../chat/entries.ts";
import { agentById, projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Delegate, DelegateOutcome } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { commitTree } from "../workspace/git.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { threeWay } from "../workspace/three-way.ts";
import { requireThread } from "./threads.ts";
import { changeFiles } from "./workspace.ts";

// What a thread has sent out, and what becomes of the files that its subagents change.

const mostListed = 200;

export type Batch = "applied" | "undone";

/** `upTo` is the subagent's checkpoint that the thread took. */
type Mark = { event: Batch; upTo: string };

/** They are read from the log, so that they follow a restore. */
async function readMarks(db: Db, conversationId: string): Promise<Map<string, Mark>> {
  const rows = await db.entry.findMany({
    where: { conversationId, type: "notice", commit: { not: null }, ...live },
    orderBy: { seq: "asc" },
  });
  const marks = rows.flatMap((row) => toEntry(row).delegate ?? []);
  return new Map(marks.map(({ id, event, upTo }) => [id, { event, upTo } as Mark]));
}

function changesOf({ kind, start, checkpoint }: Conversation, mark?: Mark): Delegate["changes"] {
  if (kind !== "delegate" || checkpoint === start) return undefined;
  return mark?.upTo === checkpoint ? mark.event : "pending";
}

/** Newest first. */
export async function listDelegates(store: Store, actor: Actor, id: string): Promise<Delegate[]> {
  const { id: threadId } = await requireThread(store, actor, id);
  const rows = await store.read.delegate.findMany({
    where: { threadId, conversation: { isHidden: false } },
    include: { conversation: { include: { cards: { where: { status: "open" }, select: { id: true } } } } },
    orderBy: { conversationId: "desc" },
    take: mostListed,
  });
  if (rows.length === 0) return [];
  const marks = await readMarks(store.read, threadId);
  // One that was sent in a future since set aside has nothing for the files as they stand.
  const sendings = await store.read.entry.findMany({
    where: { conversationId: threadId, seq: { in: rows.map(({ seq }) => seq) }, ...live },
    select: { seq: true },
  });
  const counts = await store.read.entry.groupBy({
    by: ["conversationId"],
    where: { conversationId: { in: rows.map(({ conversationId }) => conversationId) }, step: { not: null } },
    _count: true,
  });
  return Promise.all(
    rows.map(async ({ conversation: work, seq, outcome, startedAt, endedAt }) => {
      const project = await projectById(store, work.projectId);
      return {
        id: work.id,
        title: work.title,
        kind: work.kind as Delegate["kind"],
        project: project.key,
        agent: agentById(project, work.agentId).handle,
        status: (outcome as DelegateOutcome | null) ?? (work.cards.length > 0 ? "waiting" : "working"),
        steps: counts.find(({ conversationId }) => conversationId === work.id)?._count ?? 0,
        startedAt: startedAt.toISOString(),
        endedAt: endedAt?.toISOString(),
        changes: sendings.some((sent) => sent.seq === seq) ? changesOf(work, marks.get(work.id)) : undefined,
      };
    }),
  );
}

export async function requireSubagent(db: Db, threadId: string, conversationId: string): Promise<Conversation> {
  const row = await db.delegate.findUnique({
    where: { conversationId, threadId, conversation: { kind: "delegate" } },
    include: { conversation: true },
  });
  if (!row) throw new CadreError("not_found", "This thread has no such subagent.");
  if (!row.outcome) throw new CadreError("conflict", `“${row.conversation.title}” is still at work.`);
  return row.conversation;
}

type Merged = { draft: Draft & { commit: string }; conflicts: string[] };

/** The thread's files with a subagent's changes put in or taken out, and any conflicts marked. Nothing, if they are so already. */
export async function mergeBatch(
  db: Db,
  { repository, head, threadId }: { repository: string; head: string; threadId: string },
  work: Conversation,
  event: Batch,
): Promise<Merged | undefined> {
  const { id, title, start, checkpoint } = work;
  if (!start || !checkpoint || checkpoint === start) throw new CadreError("conflict", `“${title}” changed no files.`);
  const mark = (await readMarks(db, threadId)).get(id);
  const had = mark?.event === "applied" ? mark.upTo : start;
  if (mark?.event === event && mark.upTo === checkpoint) return undefined;
  const { tree, conflicts } = await threeWay(repository, head, event === "applied" ? checkpoint : start, had);
  const text = `The changes of “${title}” were ${event}.`;
  const commit = await commitTree(repository, tree, [head], text);
  const delegate = { id, title, event, upTo: checkpoint };
  return { draft: { ...notice("info", "subagent", text), commit, delegate }, conflicts };
}

/** For a person, who is not handed conflict markers. */
export async function settleBatch(
  ctx: FilesContext,
  actor: Actor,
  { id, delegateId }: { id: string; delegateId: string },
  event: Batch,
): Promise<void> {
  const { read } = ctx.store;
  const thread = await requireThread(ctx.store, actor, id);
  const work = await requireSubagent(read, thread.id, delegateId);
  await changeFiles(ctx, actor, thread, async (workspace) => {
    const merged = await mergeBatch(read, { ...workspace, threadId: thread.id }, work, event);
    if (!merged?.conflicts.length) return merged?.draft;
    throw new CadreError(
      "conflict",
      `Nothing was changed, since ${merged.conflicts.slice(0, 10).join(", ")} has been changed in the same places. Ask the agent to do it.`,
    );
  });
}
