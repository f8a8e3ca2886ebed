import { limits } from "../../src/protocol/limits.ts";
import { mentionsIn } from "../../src/protocol/mentions.ts";
import type { Agent } from "../../src/protocol/org.ts";
import { awaitsVerdict, hasEnded, isHeld } from "../../src/protocol/task-moves.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import { nameOf } from "../ui/format.ts";

type Comment = { text: string; isOnLine: boolean };

/** `wakes` says that the task's own agent hears it now. This follows `isForNow` in src/tasks/comments.ts. */
function effectOnTask(task: Task, isOnLine: boolean, isForOthers: boolean): { says: string; wakes?: true } {
  const { status, stage } = task;
  const author = nameOf(task.assignee);
  if (status === "running" && !stage) return { says: `${author} reads this before its next step.`, wakes: true };
  if (status === "todo" || status === "backlog") return { says: `${author} reads this when the task starts.` };
  if (stage === "merging" || hasEnded(task)) return { says: `${author} reads this if the task is reopened.` };
  if (isOnLine && awaitsVerdict(task)) return { says: `${author} gets this when you request changes.` };
  if (isOnLine && isHeld(task)) return { says: `${author} reads this when the task is resumed.` };
  if (stage === "dependency") return { says: "This starts the task without the one that was cancelled.", wakes: true };
  if (isHeld(task) && stage === "agent_review") return { says: "This resumes the review, and goes to the reviewer." };
  if (isHeld(task)) return { says: `This resumes the task, as ${author}'s next instruction.`, wakes: true };
  if (stage === "person_review") return { says: `${author} gets this if you request changes.` };
  if (isForOthers) return { says: `${author} reads it at its next turn.` };
  if (stage === "subtasks") return { says: `This wakes ${author} now, while the subtasks go on.`, wakes: true };
  return { says: `This takes the work out of review and back to ${author}.`, wakes: true };
}

/** What sending a comment would do to the task as it stands. */
export function effectOf(task: Task, roster: Agent[], { text, isOnLine }: Comment): string {
  const mentioned = mentionsIn(text).filter((handle) => roster.some((agent) => agent.handle === handle));
  const { says, wakes } = effectOnTask(task, isOnLine, mentioned.length > 0 && !mentioned.includes(task.assignee));
  const others = mentioned.filter((handle) => !wakes || handle !== task.assignee).slice(0, limits.task.mentions);
  return others.length > 0 ? `Brings in ${others.map(nameOf).join(", ")}. ${says}` : says;
}
