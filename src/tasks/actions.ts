import { requireContributor } from "../access/rights.ts";
import { authorOf, causeOf, type Origin } from "../chat/messages.ts";
import { stopWork } from "../chat/stopping.ts";
import type { Cause } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { actionsFor } from "../protocol/task-moves.ts";
import type { Task, TaskAction } from "../protocol/tasks.ts";
import type { Task as TaskRow } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { requireTask } from "./read-tasks.ts";
import { heirOf, queueForAuthor, renewedBy, reopen, resume } from "./resuming.ts";
import { closeRun } from "./runs.ts";
import { notEnded, pause, reread, setStatus, stoppedNote } from "./status.ts";
import { presentTask } from "./summaries.ts";

export type Action = Exclude<TaskAction, "revert">;

/** Newest first, so that a task goes before those that it waits for and is not told of their end. */
async function forOpenSubtasks(
  tx: Tx,
  task: TaskRow,
  action: Action,
  act: (subtask: TaskRow) => Promise<void>,
): Promise<void> {
  for (const row of await tx.db.task.findMany({ where: { parentId: task.id, ...notEnded }, orderBy: { id: "desc" } })) {
    const subtask = await reread(tx, row);
    if (actionsFor(subtask).includes(action) || subtask.retryAt) await act(subtask);
    else await forOpenSubtasks(tx, subtask, action, act);
  }
}

async function haltRuns(tx: Tx, { id: taskId }: TaskRow): Promise<void> {
  const runs = await tx.db.conversation.findMany({ where: { run: { taskId }, closedAt: null } });
  for (const { id } of runs) await stopWork(tx, id);
}

/** Pauses it, and its subtasks with it. */
export async function stop(tx: Tx, task: TaskRow, by: Author): Promise<void> {
  await haltRuns(tx, task);
  await pause(tx, task, stoppedNote, { by });
  await forOpenSubtasks(tx, task, "stop", (subtask) => stop(tx, subtask, by));
}

/** Its files are kept on its branch, for Reopen. */
export async function cancel(tx: Tx, task: TaskRow, by: Author, note?: string): Promise<void> {
  const runs = await tx.db.conversation.findMany({ where: { run: { taskId: task.id }, closedAt: null } });
  for (const { id } of runs) await closeRun(tx, id);
  await setStatus(tx, task, "cancelled", { by, note });
  await tx.db.task.updateMany({ where: { revertedBy: task.key }, data: { revertedBy: null } });
  await forOpenSubtasks(tx, task, "cancel", (subtask) => cancel(tx, subtask, by));
}

export function requireAction(task: TaskRow, action: TaskAction): void {
  const allowed = actionsFor(task);
  if (allowed.includes(action)) return;
  if (allowed.length === 0) throw new CadreError("conflict", `${task.key} is being merged. Try again in a moment.`);
  throw new CadreError(
    "conflict",
    `${task.key} is ${task.status}, so it cannot take ${action}. It can take: ${allowed.join(", ")}.`,
  );
}

export async function applyAction(tx: Tx, task: TaskRow, action: Action, by: Author, cause: Cause): Promise<void> {
  requireAction(task, action);
  switch (action) {
    case "start":
      return queueForAuthor(tx, task, { ...renewedBy(task, cause), by });
    case "shelve":
      await closeRun(tx, task.reviewId);
      await haltRuns(tx, task);
      return void (await setStatus(tx, task, "backlog", { by, assigneeId: await heirOf(tx, task) }));
    case "stop":
      return stop(tx, task, by);
    case "retry":
      // A new run, with a clear head and the same files.
      if (task.stage !== "checking" && task.stage !== "pull_request")
        await closeRun(tx, task.stage === "agent_review" ? task.reviewId : task.workId);
      return resume(tx, task, cause, { by });
    case "resume":
      return resume(tx, task, cause, { by });
    case "cancel":
      return cancel(tx, task, by);
    case "reopen":
      return reopen(tx, task, cause, { by });
  }
}

export async function actOnTask(
  store: Store,
  actor: Actor,
  key: string,
  action: Action,
  origin?: Origin,
): Promise<Task> {
  requireContributor(actor, `${action} a task`);
  const task = await requireTask(store, actor, key);
  return store.write(
    async (tx) => {
      await applyAction(tx, await reread(tx, task), action, authorOf(actor, origin), await causeOf(tx, actor, origin));
      return presentTask(tx.db, task);
    },
    { once: origin && `${origin.callId}:${action}` },
  );
}
