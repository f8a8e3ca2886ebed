import { actionForMove, hasEnded, isHeld } from "../../src/protocol/task-moves.ts";
import type { Task, TaskAction, TaskStatus } from "../../src/protocol/tasks.ts";

export type Move = { action: TaskAction; refusal?: undefined } | { action?: undefined; refusal: string };

function whyNot(task: Task, to: TaskStatus): string {
  if (task.stage === "merging") return "It is being merged, which takes a moment.";
  if (to === "review") return "A task goes to review when its agent hands it in.";
  if (to === "done") return "A task is done once its work is reviewed and merged.";
  if (to === "blocked") return "Only its agent can say that it needs you.";
  if (hasEnded(task)) return "Reopen it first, by moving it to To do.";
  if (to === "paused")
    return isHeld(task) || task.status === "backlog" ? "Nobody is at work on it." : "It only waits for a review.";
  if (task.status === "todo") return "It starts by itself, once nothing holds it up.";
  if (task.stage === "person_review") return "Request changes to send it back to its author.";
  if (task.stage === "pull_request") return "It waits for its pull request.";
  return "It is under way. Stop it first, by moving it to Paused.";
}

/** What putting a task in another column would do, or why it cannot go there. */
export function moveOf(task: Task, to: TaskStatus): Move {
  const action = actionForMove(task, to);
  return action ? { action } : { refusal: whyNot(task, to) };
}
