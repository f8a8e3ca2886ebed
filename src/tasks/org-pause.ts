import type { Logger } from "pino";
import { orgPaused, pausedNote } from "../meter/budget.ts";
import type { Store, Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { concernsTasks } from "./jobs.ts";
import { carryOn } from "./resuming.ts";
import { reread, setStatus } from "./status.ts";

const pausedBy = "org_paused";

/** Only tasks with an agent at work are marked. The rest stay in line, where nothing starts them. */
export async function pauseWithOrg(tx: Tx): Promise<void> {
  const atWork = await tx.db.task.findMany({
    where: {
      OR: [
        { status: "running", stage: null },
        { status: "review", stage: "agent_review" },
      ],
    },
    select: { id: true },
  });
  for (const row of atWork) {
    const task = await reread(tx, row);
    await setStatus(tx, task, "paused", { stage: task.stage, note: pausedNote, pausedBy });
  }
}

/** What the org's switch paused goes on when it is switched off, within the same request. Returns the way to stop. */
export function carryOnWithOrg(ctx: { store: Store; log: Logger }): () => Promise<void> {
  const { store } = ctx;
  const where = { pausedBy, project: { trashedAt: null } };
  // Each move announces itself, which wakes this for the next.
  return watchRows(ctx, concernsTasks, async () => {
    if ((await orgPaused.get(store)) || !(await store.read.task.findFirst({ where, select: { id: true } }))) return;
    await store.write(async (tx) => {
      const task = await tx.db.task.findFirst({ where, orderBy: { id: "asc" } });
      if (task && !(await orgPaused.read(tx.db))) await carryOn(tx, task);
    });
  }).stop;
}
