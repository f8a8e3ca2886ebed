import { cadre, notice } from "../chat/entries.ts";
import type { Author } from "../protocol/chat.ts";
import type { ErrorCode } from "../protocol/errors.ts";
import { hasEnded, isHeld } from "../protocol/task-moves.ts";
import type { TaskStatus } from "../protocol/tasks.ts";
import type { Prisma, Task } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { announceTask, logActivity } from "./activity.ts";
import { sendReceipt, tellAskers } from "./receipts.ts";
import { explainWait } from "./waiting.ts";

/** The note on a task that a person paused by pressing Stop. */
export const stoppedNote = "It was stopped.";

/** These pause a task, to be resumed as it stands. Any other failure blocks it. */
export const limitCodes: ErrorCode[] = ["budget_spent", "hours_spent", "limit_reached", "org_paused"];

export const notEnded = { status: { notIn: ["done", "cancelled"] } } satisfies Prisma.TaskWhereInput;

/** The row as it stands inside a write. One that was read before the write may be out of date. */
export const reread = (tx: Tx, { id }: Pick<Task, "id">): Promise<Task> =>
  tx.db.task.findUniqueOrThrow({ where: { id } });

export const countOpenSubtasks = (db: Db, { id }: Pick<Task, "id">): Promise<number> =>
  db.task.count({ where: { parentId: id, ...notEnded } });

/** The stage and the note are cleared unless they are given. `by` is whoever asked for the change. */
export type Move = Partial<Omit<Task, "id" | "status">> & { by?: Author };

/** Every move of a task goes through here, so that those who wait for it always hear of it. */
export async function setStatus(
  tx: Tx,
  task: Task,
  status: TaskStatus,
  { by, note, ...fields }: Move = {},
): Promise<Task> {
  const moved = await tx.db.task.update({
    where: { id: task.id },
    data: { status, stage: null, retryAt: null, pausedBy: null, note: note ? storable(note) : null, ...fields },
  });
  announceTask(tx, moved);
  const isNews = status !== task.status || moved.note !== task.note;
  if (isNews && (by || isHeld(moved) || hasEnded(moved))) {
    const commit = moved.commit ?? undefined;
    await logActivity(tx, moved, { kind: "status", status, author: by ?? cadre, text: note ?? "", commit });
  }
  if (isHeld(task) && !isHeld(moved) && !task.retryAt) await openFreshWindows(tx, moved);
  await explainWait(tx, moved, task);
  if (hasEnded(moved) && moved.parentId) {
    const parent = await reread(tx, { id: moved.parentId });
    if (parent.status === "running" && parent.stage === "subtasks") await waitForSubtasks(tx, parent);
  }
  return moved;
}

/** A person who takes a task off hold grants it new steps. */
async function openFreshWindows(tx: Tx, { id }: Task): Promise<void> {
  await tx.db.$executeRaw`
    UPDATE "Run" SET "windowSeq" = (SELECT "lastSeq" FROM "Conversation" c WHERE c."id" = "Run"."conversationId")
    WHERE "taskId" = ${id}`;
}

export async function block(tx: Tx, task: Task, reason: string, fields: Move = {}): Promise<void> {
  await setStatus(tx, task, "blocked", { stage: task.stage, note: reason, ...fields });
  await sendReceipt(tx, task, "blocked", reason);
}

/** With `code`, a limit paused it, and the conversation that asked is told. */
export async function pause(
  tx: Tx,
  task: Task,
  reason: string,
  { code, by }: { code?: string; by?: Author },
): Promise<void> {
  await setStatus(tx, task, "paused", { stage: task.stage, note: reason, pausedBy: code ?? null, by });
  if (code) await tellAskers(tx, task, notice("info", code, `${task.key} is paused. ${reason}`, task.key));
}

/** It holds nothing while any is open. Once the last has ended it is due for a turn. */
export async function waitForSubtasks(tx: Tx, task: Task, fields: Move = {}): Promise<void> {
  const status = (await countOpenSubtasks(tx.db, task)) > 0 ? "running" : "todo";
  await setStatus(tx, task, status, { ...fields, stage: "subtasks" });
}
