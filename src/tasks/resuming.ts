import type { Cause } from "../meter/requests.ts";
import type { Conversation, Task } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { commandsOf } from "./checks.ts";
import { queueForCheck } from "./gates.ts";
import { closeRun } from "./runs.ts";
import { type Move, notEnded, reread, setStatus, stoppedNote, waitForSubtasks } from "./status.ts";

const freshCounts = { rounds: 0, idleTurns: 0, outages: 0 };

/** A new request brings fresh limits, and no more authority than the task was filed with. */
export function renewedBy(task: Task, { requestId, hop }: Cause): Move {
  return requestId === task.requestId ? {} : { requestId, hop, ...freshCounts };
}

/** For a run that has just been given something to answer. If it is the author's, whatever it had handed in is taken back. */
export async function backToWork(tx: Tx, task: Task, run: Conversation, cause: Cause): Promise<void> {
  const renewed = renewedBy(task, cause);
  if (run.role === "review") return void (await setStatus(tx, task, "review", { ...renewed, stage: "agent_review" }));
  await closeRun(tx, task.reviewId);
  await setStatus(tx, task, "running", renewed);
}

/** Puts it in line for its author's next turn. */
export async function queueForAuthor(tx: Tx, task: Task, fields: Move): Promise<void> {
  await closeRun(tx, task.reviewId);
  await setStatus(tx, task, "todo", fields);
}

export async function resume(tx: Tx, task: Task, cause: Cause, { by }: Pick<Move, "by"> = {}): Promise<void> {
  await carryOn(tx, task, { ...renewedBy(task, cause), ...freshCounts, by });
  if (wasStopped(task)) await resumeSubtasks(tx, task, cause, { by });
}

export const wasStopped = ({ status, note }: Task): boolean => status === "paused" && note === stoppedNote;

/** Stop reaches all that is under a task, and so does whatever ends it. */
export async function resumeSubtasks(tx: Tx, { id }: Task, cause: Cause, fields: Pick<Move, "by"> = {}): Promise<void> {
  for (const row of await tx.db.task.findMany({ where: { parentId: id, ...notEnded }, orderBy: { id: "asc" } })) {
    const subtask = await reread(tx, row);
    await (wasStopped(subtask) ? resume : resumeSubtasks)(tx, subtask, cause, fields);
  }
}

/** Goes on from wherever it was held. */
export async function carryOn(tx: Tx, task: Task, fields: Move = {}): Promise<void> {
  switch (task.stage) {
    case "checking":
    case "agent_review":
    case "person_review":
    case "pull_request":
      return queueForCheck(tx, task, fields);
    case "subtasks":
      return waitForSubtasks(tx, task, fields);
    case "dependency":
      await tx.db.dependency.deleteMany({ where: { dependantId: task.id, prerequisite: { status: "cancelled" } } });
      return queueForAuthor(tx, task, fields);
    case "trial": {
      const trial = await tx.db.trial.findUnique({ where: { projectId: task.projectId }, include: { project: true } });
      // Commands that have been mended are tried first.
      return queueForAuthor(tx, task, {
        ...fields,
        skipsTrial: trial?.commands === (trial && commandsOf(trial.project)),
      });
    }
    default:
      return queueForAuthor(tx, task, fields);
  }
}

/** A task that was done starts again from `main`, which has its work. Any other keeps its files. */
export async function reopen(tx: Tx, task: Task, cause: Cause, { by }: Pick<Move, "by"> = {}): Promise<void> {
  const afresh = { workId: null, startFrom: null, submitted: null, commit: null, revertedBy: null, pullRequest: null };
  const assigneeId = await heirOf(tx, task);
  await queueForAuthor(tx, task, { ...renewedBy(task, cause), ...(task.status === "done" && afresh), assigneeId, by });
}

/** Whose an ended task is if it goes on: the Captain's, if its own agent has been removed since. */
export async function heirOf({ db }: Tx, { projectId, assigneeId }: Task): Promise<string> {
  const roster = await db.agent.findMany({
    where: { projectId, removedAt: null },
    select: { id: true },
    orderBy: { position: "asc" },
  });
  return (roster.find(({ id }) => id === assigneeId) ?? roster[0])?.id ?? assigneeId;
}
