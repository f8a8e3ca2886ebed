import type { Logger } from "pino";
import type { Task } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { concernsTasks } from "./jobs.ts";
import { carryOn } from "./resuming.ts";
import { block, setStatus } from "./status.ts";

export const outagePausesMs = [2, 10, 30, 60].map((minutes) => minutes * 60_000);

/** A timer stands still while a laptop sleeps, so none is set for longer than this. */
const longestWaitMs = 60_000;

/** A provider that is down should not cost a night's work. The task lets go of all it holds, and waits longer each time. */
export async function sitOutOutage(tx: Tx, task: Task, reason: string): Promise<void> {
  const pauseMs = outagePausesMs[task.outages];
  if (pauseMs === undefined) return block(tx, task, reason);
  await setStatus(tx, task, "paused", {
    stage: task.stage,
    note: `It tries again by itself after ${Math.ceil(pauseMs / 60_000)} minutes. ${reason}`,
    outages: task.outages + 1,
    retryAt: new Date(Date.now() + pauseMs),
  });
}

/** Sets each such task going when its time comes. Returns the way to stop. */
export function retryAfterOutages(ctx: { store: Store; log: Logger }): () => Promise<void> {
  const { store } = ctx;
  let timer: NodeJS.Timeout | undefined;
  const watch = watchRows(ctx, concernsTasks, async () => {
    clearTimeout(timer);
    const next = await store.read.task.findFirst({
      where: { retryAt: { not: null }, project: { trashedAt: null } },
      orderBy: { retryAt: "asc" },
    });
    if (!next?.retryAt) return;
    const waitMs = next.retryAt.getTime() - Date.now();
    if (waitMs > 0) timer = setTimeout(watch.wake, Math.min(waitMs, longestWaitMs)).unref();
    else {
      await store.write(async (tx) => {
        const task = await tx.db.task.findUnique({ where: { id: next.id, retryAt: next.retryAt } });
        if (task) await carryOn(tx, task);
      });
    }
  });
  return async () => {
    await watch.stop();
    clearTimeout(timer);
  };
}
