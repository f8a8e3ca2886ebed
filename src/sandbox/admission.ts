import { limits } from "../protocol/limits.ts";

// The pool's decisions, as pure functions.

/**
 * A thread that changes files may keep its sandbox for hours, so it does not count as chat. A connected service is
 * called by a turn that may hold a sandbox already, so it gets one at once or not at all. A focus keeps its own for
 * as long as it watches, which must not shut threads out.
 */
export type Lane = "service" | "chat" | "thread" | "focus" | "run";

export type Budget = { budgetBytes: number; heldForChatBytes: number };
type Share = { lane: Lane; countedBytes: number };

export const countedFor = (memoryBytes: number): number => memoryBytes * limits.pool.shareCounted;

/** However small the machine, there is room for one run and one chat. */
export function budgetOf(poolBytes: number): Budget {
  const heldForChatBytes = countedFor(limits.sandbox.memoryBytes);
  return { budgetBytes: Math.max(Math.floor(poolBytes), 2 * heldForChatBytes), heldForChatBytes };
}

export const totalOf = (shares: { countedBytes: number }[]): number =>
  shares.reduce((sum, { countedBytes }) => sum + countedBytes, 0);

/** Whether `wanted` may join those at work. The first of each lane always may, whatever its size. */
export function fits(wanted: Share, atWork: Share[], { budgetBytes, heldForChatBytes }: Budget): boolean {
  if (!atWork.some(({ lane }) => lane === wanted.lane)) return true;
  if (totalOf([wanted, ...atWork]) > budgetBytes) return false;
  const work = atWork.filter(({ lane }) => lane !== "chat");
  return wanted.lane === "chat" || totalOf([wanted, ...work]) <= budgetBytes - heldForChatBytes;
}

export type Asker = { lane: Lane; projectId: string; priority: number };

/** `running` has a project's id once for each of its runs. `served` lists projects by when each last got a place, oldest first. */
export type History = { running: string[]; served: string[] };

/**
 * The order in which to admit those who wait, given oldest first. Services lead, then chat, threads, focuses and runs by priority.
 * Among equal runs the project with the fewest goes next, then the one served longest ago, so that projects take turns.
 */
export function lineUp<T extends Asker>(waiting: T[], history: History): T[] {
  const inLane = (wanted: Lane): T[] => waiting.filter(({ lane }) => lane === wanted);
  const line = [...inLane("service"), ...inLane("chat"), ...inLane("thread"), ...inLane("focus")];
  const rest = inLane("run");
  const running = [...history.running];
  const served = [...history.served];
  const runsOf = ({ projectId }: T): number => running.filter((id) => id === projectId).length;
  const turnOf = ({ projectId }: T): number => served.lastIndexOf(projectId);
  const isBefore = (a: T, b: T): boolean =>
    (b.priority - a.priority || runsOf(a) - runsOf(b) || turnOf(a) - turnOf(b)) < 0;

  while (rest.length > 0) {
    const next = rest.reduce((best, other) => (isBefore(other, best) ? other : best));
    line.push(...rest.splice(rest.indexOf(next), 1));
    running.push(next.projectId);
    served.push(next.projectId);
  }
  return line;
}

export const waitingWords = (ahead: number): string =>
  `Waits for a sandbox (${ahead === 0 ? "next" : `${ahead} ahead`})`;
