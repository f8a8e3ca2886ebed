import { projectAudience } from "../access/rights.ts";
import { placeFiles } from "../chat/attachments.ts";
import { appendEntries, notice } from "../chat/entries.ts";
import type { Waiting } from "../chat/queue.ts";
import { stopWork } from "../chat/stopping.ts";
import { endConversation, post } from "../chat/turns.ts";
import type { Cause } from "../meter/requests.ts";
import type { Author } from "../protocol/chat.ts";
import type { StoredFile } from "../protocol/files.ts";
import { limits } from "../protocol/limits.ts";
import type { Conversation, RunRole, Task } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import { authorityIn } from "./authority.ts";

export const branchOf = (taskKey: string): string => `task/${taskKey}`;

export function taskOfRun(db: Db, conversationId: string): Promise<Task> {
  return db.run.findUniqueOrThrow({ where: { conversationId }, include: { task: true } }).then(({ task }) => task);
}

/** The run, if it can still take a message. */
export async function openRunAt(db: Db, id: string | null): Promise<Conversation | null> {
  return id ? db.conversation.findUnique({ where: { id, closedAt: null } }) : null;
}

/** The task's files as they stand, unless it has changed none. They outlive the run that made them. */
export async function headOf(
  db: Db,
  { startFrom, workId }: Pick<Task, "startFrom" | "workId">,
): Promise<string | null> {
  if (startFrom || !workId) return startFrom;
  return (await db.conversation.findUniqueOrThrow({ where: { id: workId } })).checkpoint;
}

/** Has the author go on from a commit that the hub made. */
export async function moveHead(tx: Tx, task: Task, commit: string): Promise<void> {
  const run = await openRunAt(tx.db, task.workId);
  if (run) await appendEntries(tx, run.id, [{ ...notice("hint", "merged", "The latest main was merged in."), commit }]);
  else await tx.db.task.updateMany({ where: { id: task.id }, data: { startFrom: commit } });
}

type NewRun = { agentId: string; checkpoint: string | null; role?: RunRole };

/** The work itself is done on the task's branch. A run with any other role looks at a scratch copy. */
export async function openRun(tx: Tx, { id: taskId, key, title, projectId }: Task, run: NewRun): Promise<Conversation> {
  const conversation = await tx.db.conversation.create({
    data: {
      id: newId(),
      kind: "run",
      title: `${key}: ${title}`,
      projectId,
      audience: projectAudience(projectId),
      branch: run.role ? null : branchOf(key),
      ...run,
    },
  });
  await tx.db.run.createMany({ data: { id: newId(), taskId, conversationId: conversation.id } });
  return conversation;
}

/** Ends a run for good. Whatever its turn still does is kept in its log, and decides nothing. */
export async function closeRun(tx: Tx, id: string | null): Promise<void> {
  const run = await openRunAt(tx.db, id);
  if (!run) return;
  await stopWork(tx, run.id);
  await endConversation(tx, run.id);
}

export type Words = { author: Author; text: string; attachments?: StoredFile[] };

export function messageOf(run: Conversation, { author, text, attachments = [] }: Words, cause: Cause): Waiting {
  const { actorId, requestId, hop } = cause;
  const id = newId();
  return {
    ...{ id, author, text, actorId, requestId, hop },
    kind: "message",
    delivery: "steer",
    agentId: run.agentId,
    attachments: placeFiles(id, attachments),
  };
}

/** Steers the run's turn, or begins one. */
export async function tellRun(tx: Tx, run: Conversation, words: Words, cause: Cause): Promise<void> {
  const actorId = await authorityIn(tx.db, run, cause);
  await post(tx, run.id, messageOf(run, words, { ...cause, actorId }));
}

/** Whether it can be told anything more for now. */
export async function hasRoomInQueue(db: Db, { id: conversationId }: Conversation): Promise<boolean> {
  return (await db.queued.count({ where: { conversationId, kind: "message" } })) < limits.message.queued;
}

/** Counted from the log, so that neither a restart nor a new turn grants more. */
export async function stepsInWindow(db: Db, conversationId: string): Promise<number> {
  const { windowSeq } = await db.run.findUniqueOrThrow({ where: { conversationId } });
  return db.entry.count({ where: { conversationId, seq: { gt: windowSeq }, step: { not: null } } });
}
