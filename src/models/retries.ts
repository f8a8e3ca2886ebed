import type { PlannedCall } from "../meter/meter.ts";
import type { ModelFailure } from "./failures.ts";

/** Nobody is watching a run, so it rides out more, as long as the tries cost nothing. */
const attempts = { usual: 3, freeInRun: 6 };

type Tries = { tried: number; lane: PlannedCall["lane"]; wasFree: boolean };

/** The milliseconds to wait before trying a failed call again, or null if it is time to give up. */
export function pauseBeforeRetry(
  failure: ModelFailure,
  { tried, lane, wasFree }: Tries,
  { backOffMs }: { backOffMs: number },
): number | null {
  const allowed = lane === "run" && wasFree ? attempts.freeInRun : attempts.usual;
  if (failure.remedy !== "retry" || tried >= allowed) return null;
  return (failure.waitMs ?? backOffMs * 3 ** (tried - 1)) + (Math.random() * backOffMs) / 2;
}
