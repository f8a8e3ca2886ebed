import type { PlannedCall } from "../meter/meter.ts";
import { type ModelFailure, RateLimited } from "./failures.ts";

/** Nobody is watching a run, so it rides out more, as long as the tries cost nothing. */
const attempts = { usual: 3, freeInRun: 6, withFallback: 2 };
/** With another model to turn to, a longer wait is not worth it. */
export const longestBeforeFallbackMs = 5000;

type Tries = { tried: number; lane: PlannedCall["lane"]; wasFree: boolean; hasFallback?: boolean };

/** The milliseconds to wait before trying a failed call again, or null if it is time to give up. */
export function pauseBeforeRetry(
  failure: ModelFailure,
  { tried, lane, wasFree, hasFallback }: Tries,
  { backOffMs }: { backOffMs: number },
): number | null {
  if (hasFallback && (tried >= attempts.withFallback || (failure.waitMs ?? 0) > longestBeforeFallbackMs)) return null;
  const allowed = lane === "run" && wasFree ? attempts.freeInRun : attempts.usual;
  if (failure.remedy !== "retry" || tried >= allowed) return null;
  return (failure.waitMs ?? backOffMs * 3 ** (tried - 1)) + (Math.random() * backOffMs) / 2;
}

/** For how long a call's result closes its provider to every caller, if it does. */
export function holdAfter(result: unknown, { backOffMs }: { backOffMs: number }): number | undefined {
  return result instanceof RateLimited ? (result.waitMs ?? backOffMs) : undefined;
}
