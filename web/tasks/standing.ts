import { hasEnded } from "../../src/protocol/task-moves.ts";
import type { Task, TaskDetail } from "../../src/protocol/tasks.ts";
import { count, nameOf, shortCommit } from "../ui/format.ts";

export type Standing = {
  tone: "plain" | "accent" | "warn" | "good";
  says: string;
  /** Markdown from an agent or from the hub. */
  detail?: string | null;
  /** The tasks that it waits for, or that undo it. */
  tasks?: string[];
  /** Where the remedy is, if it is not an action. */
  leadsTo?: "answer" | "changes" | "settings" | "pull_request";
};

const keysOf = (tasks: Task[]): string[] => tasks.map(({ key }) => key);

function whenBlocked({ stage, note: detail, assignee, prerequisites }: TaskDetail): Omit<Standing, "tone"> {
  switch (stage) {
    case "dependency":
      return {
        says: "A task that it waits for was cancelled.",
        detail,
        tasks: keysOf(prerequisites.filter(({ status }) => status === "cancelled")),
      };
    case "trial":
      return { says: "It has not started, because the check fails on main.", detail, leadsTo: "settings" };
    case "disputed":
      return {
        says: "Its author and its reviewer disagree. Give your verdict, or resume to let them go on.",
        detail,
        leadsTo: "changes",
      };
    case "checking":
      return { says: "It could not be checked and merged.", detail };
    case "agent_review":
      return { says: "Its review cannot go on without you.", detail };
    case "pull_request":
      return { says: "Its pull request needs you.", detail, leadsTo: "pull_request" };
    default:
      return { says: `${nameOf(assignee)} cannot go on without you.`, detail, leadsTo: "answer" };
  }
}

function whenQueued({ note, prerequisites, assignee }: TaskDetail): Standing {
  const ahead = keysOf(prerequisites.filter(({ status }) => status !== "done"));
  if (ahead.length === 0)
    return { tone: "plain", says: `It is in line, and ${nameOf(assignee)} starts as soon as there is room.` };
  const says = `It starts by itself when ${ahead.length === 1 ? "the task that it waits for is" : "the tasks that it waits for are"} done.`;
  return { tone: note ? "warn" : "plain", says, detail: note, tasks: ahead };
}

function whenUnderWay(task: TaskDetail): Standing {
  const agent = nameOf(task.runs.find(({ conversationId }) => conversationId === task.runId)?.agent ?? task.assignee);
  switch (task.stage) {
    case "subtasks": {
      const open = task.children.filter((child) => !hasEnded(child));
      const stuck = open.filter(
        ({ status, stage }) => ["blocked", "paused", "backlog"].includes(status) || stage === "person_review",
      );
      const says = `It waits for ${count(open.length, "subtask")}, and spends nothing meanwhile.`;
      return stuck.length > 0
        ? { tone: "warn", says, detail: "These will not move without you:", tasks: keysOf(stuck) }
        : { tone: "plain", says };
    }
    case "checking":
      return { tone: "plain", says: "It has been handed in, and is being checked against main." };
    case "agent_review":
      return { tone: "plain", says: `${agent} is reviewing it.` };
    case "person_review":
      return { tone: "accent", says: "It waits for your review.", detail: task.summary, leadsTo: "changes" };
    case "merging":
      return { tone: "plain", says: "It is being merged." };
    case "pull_request":
      return {
        tone: "accent",
        says: "It is done when its pull request is merged.",
        detail: task.note,
        leadsTo: "pull_request",
      };
    default:
      return { tone: "plain", says: `${agent} is at work on it.` };
  }
}

/** What a task waits for, in plain words. */
export function standingOf(task: TaskDetail): Standing {
  const { status, note: detail, commit, revertedBy } = task;
  switch (status) {
    case "backlog":
      return { tone: "plain", says: "It is in the backlog, and waits for someone to start it." };
    case "todo":
      return whenQueued(task);
    case "running":
    case "review":
      return whenUnderWay(task);
    case "blocked":
      return { tone: "warn", ...whenBlocked(task) };
    case "paused":
      return {
        tone: "warn",
        says: "It is paused.",
        detail,
        leadsTo: task.stage === "disputed" ? "changes" : undefined,
      };
    case "done":
      if (revertedBy)
        return { tone: "plain", says: `This task was done, and ${revertedBy} takes it back.`, tasks: [revertedBy] };
      return {
        tone: "good",
        says: commit
          ? `This task is done, and on main as ${shortCommit(commit)}.`
          : "This task is done. It changed no files.",
        detail,
      };
    case "cancelled":
      return { tone: "plain", says: "This task was cancelled. Its files are kept for if it is reopened.", detail };
  }
}
