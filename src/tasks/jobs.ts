import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { CadreError } from "../protocol/errors.ts";
import type { HubEvent } from "../protocol/events.ts";
import type { Task } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import type { Upstream } from "../workspace/upstream.ts";
import type { CheckContext } from "./checks.ts";
import { block, limitCodes, pause } from "./status.ts";

// What the hub's own work on tasks has in common: starting them, and landing them.

export type JobContext = CheckContext & { log: Logger; upstream: Upstream };

/** A task that waits for the hub has no turn of its author's under way, not even one that is winding up. */
export const authorAtRest = { runs: { none: { conversation: { role: null, turnId: { not: null } } } } };

/** The end of a run's turn is announced as a change to its task, and the org's switch under its own name. */
export const concernsTasks = (event: HubEvent): boolean =>
  event.type === "changed" && (event.resource === "task" || event.resource === "project" || event.id === "paused");

const failurePauseMs = 5000;

/** When not even the failure can be stored, as on a full disk, the task is still due and would be taken again at once. */
export async function pauseAfterFailure(
  { log }: JobContext,
  task: Task,
  err: unknown,
  signal: AbortSignal,
): Promise<void> {
  log.error({ err, task: task.key }, "could not record why a task stopped");
  await sleep(failurePauseMs, undefined, { signal }).catch(() => {});
}

/** Leaves the task where a person sees why. */
export function holdForFailure({ log }: JobContext, tx: Tx, task: Task, error: unknown): Promise<void> {
  if (!(error instanceof CadreError)) {
    log.error({ err: error, task: task.key }, "could not move a task on");
    return block(tx, task, "Something went wrong inside Cadre; the hub's log has the cause. Resume to try again.");
  }
  const { code, message } = error;
  return limitCodes.includes(code) ? pause(tx, task, message, { code }) : block(tx, task, message);
}
