import { dispatchTasks } from "./dispatch.ts";
import type { JobContext } from "./jobs.ts";
import { landTasks } from "./landing.ts";
import { carryOnWithOrg } from "./org-pause.ts";
import { retryAfterOutages } from "./outages.ts";

/** Starts all that moves tasks on between their turns. Returns the way to stop. */
export async function keepTasksMoving(ctx: JobContext): Promise<() => Promise<unknown>> {
  const stops = [await landTasks(ctx), dispatchTasks(ctx), retryAfterOutages(ctx), carryOnWithOrg(ctx)];
  return () => Promise.all(stops.map((stop) => stop()));
}
