// What can be done to a task as it stands. The hub enforces this, and the web app offers no more.

export const taskStatuses = ["backlog", "todo", "running", "review", "blocked", "paused", "done", "cancelled"] as const;
type Status = (typeof taskStatuses)[number];

/** Where a task stands when its author is not at work. */
export const taskStages = [
  /** A task that it waits for was cancelled. */
  "dependency",
  /** The project's check fails on untouched `main`. */
  "trial",
  "subtasks",
  "checking",
  "agent_review",
  "person_review",
  /** The reviewer has sent it back too often, and a person decides. */
  "disputed",
  "merging",
  "pull_request",
] as const;

/** Lowest first. */
export const priorities = ["low", "normal", "high", "urgent"] as const;

export const taskActions = ["start", "shelve", "stop", "resume", "retry", "cancel", "reopen", "revert"] as const;
type Action = (typeof taskActions)[number];

export type Standing = {
  status: Status;
  stage: (typeof taskStages)[number] | null;
  commit: string | null;
  revertedBy: string | null;
};

export const hasEnded = ({ status }: Pick<Standing, "status">): boolean => status === "done" || status === "cancelled";

export const isHeld = ({ status }: Pick<Standing, "status">): boolean => status === "blocked" || status === "paused";

/** A person's verdict is what it waits for. */
export const awaitsVerdict = ({ stage }: Pick<Standing, "stage">): boolean =>
  stage === "person_review" || stage === "disputed";

export function actionsFor({ status, stage, commit, revertedBy }: Standing): Action[] {
  // The merge is under way, and takes a moment.
  if (stage === "merging") return [];
  switch (status) {
    case "backlog":
      return ["start", "cancel"];
    case "todo":
      return ["stop", "shelve", "cancel"];
    case "running":
    case "review":
      return stage === "person_review" || stage === "pull_request" ? ["cancel"] : ["stop", "cancel"];
    case "blocked":
    case "paused":
      return ["resume", "retry", "shelve", "cancel"];
    case "done":
      return commit && !revertedBy ? ["reopen", "revert"] : ["reopen"];
    case "cancelled":
      return ["reopen", "shelve"];
  }
}

const leadsTo: Partial<Record<Status, Action[]>> = {
  backlog: ["shelve"],
  todo: ["start", "resume", "reopen"],
  running: ["start", "resume", "reopen"],
  paused: ["stop"],
  cancelled: ["cancel"],
};

/** What dragging a task to a column does, if it may go there. Review, blocked and done are reached only by its work. */
export function actionForMove(task: Standing, to: Status): Action | undefined {
  return actionsFor(task).find((action) => leadsTo[to]?.includes(action));
}

/**
 * Who speaks decides how far a comment reaches. A person's sets held work going; what they pass on through `chat`
 * is always an instruction; another `run` can only speak to work that is under way; and the task's own run wakes only others.
 */
export type Voice = "person" | "chat" | "run" | "self";

/** Whether a comment is for now, or is kept for the author's next turn. */
export function isForNow(
  task: Standing,
  voice: Voice,
  { isOnLine, isForOthers }: { isOnLine: boolean; isForOthers: boolean },
): boolean {
  const { status, stage } = task;
  if (voice === "self") return false;
  if (status === "running" && stage === null) return true;
  if (voice === "run" || stage === "merging" || status === "todo" || status === "backlog") return false;
  if (voice === "chat") return true;
  // Someone who is going through a diff has more to say, and sends it all with their verdict.
  if (isOnLine && (isHeld(task) || awaitsVerdict(task))) return false;
  return isHeld(task) || !(hasEnded(task) || stage === "person_review" || isForOthers);
}
