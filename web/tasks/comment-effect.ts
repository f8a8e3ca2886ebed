import { limits } from "../../src/protocol/limits.ts";
import { mentionsIn } from "../../src/protocol/mentions.ts";
import type { Agent } from "../../src/protocol/org.ts";
import { awaitsVerdict, hasEnded, isForNow, isHeld } from "../../src/protocol/task-moves.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import { nameOf } from "../ui/format.ts";

type Comment = { text: string; isOnLine: boolean };

function whenItIsKept(task: Task, isOnLine: boolean): string {
  const { status, stage } = task;
  const author = nameOf(task.assignee);
  if (status === "todo" || status === "backlog") return `${author} reads this when the task starts.`;
  if (stage === "merging" || hasEnded(task)) return `${author} reads this if the task is reopened.`;
  if (awaitsVerdict(task)) return `${author} gets this ${isOnLine ? "when" : "if"} you request changes.`;
  return isHeld(task) ? `${author} reads this when the task is resumed.` : `${author} reads it at its next turn.`;
}

function whatItSetsGoing(task: Task): string {
  const { status, stage } = task;
  const author = nameOf(task.assignee);
  if (status === "running" && !stage) return `${author} reads this before its next step.`;
  if (stage === "dependency") return "This starts the task without the one that was cancelled.";
  if (isHeld(task) && stage === "agent_review") return "This resumes the review, and goes to the reviewer.";
  if (isHeld(task)) return `This resumes the task, as ${author}'s next instruction.`;
  if (stage === "subtasks") return `This wakes ${author} now, while the subtasks go on.`;
  return `This takes the work out of review and back to ${author}.`;
}

/** What sending a comment would do to the task as it stands. */
export function effectOf(task: Task, roster: Agent[], { text, isOnLine }: Comment): string {
  const mentioned = mentionsIn(text).filter((handle) => roster.some((agent) => agent.handle === handle));
  const isForOthers = mentioned.length > 0 && !mentioned.includes(task.assignee);
  const wakes = isForNow(task, "person", { isOnLine, isForOthers });
  const says = wakes ? whatItSetsGoing(task) : whenItIsKept(task, isOnLine);
  const authorHears = wakes && !(isHeld(task) && task.stage === "agent_review");
  const others = mentioned.filter((handle) => !authorHears || handle !== task.assignee).slice(0, limits.task.mentions);
  return others.length > 0 ? `Brings in ${others.map(nameOf).join(", ")}. ${says}` : says;
}
