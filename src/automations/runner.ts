import type { Logger } from "pino";
import { orgPaused } from "../meter/budget.ts";
import { projectById } from "../org/directory.ts";
import { CadreError } from "../protocol/errors.ts";
import type { HubEvent } from "../protocol/events.ts";
import { limits } from "../protocol/limits.ts";
import { watchRows } from "../store/watch.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { endFiring, underWay } from "./firings.ts";
import { tellOfPauses } from "./pause-notes.ts";
import { advanceFiring, hasMoved, standingOf } from "./progress.ts";
import { outOfTrash } from "./rows.ts";
import { type Fired, mayStart, startFiring } from "./steps.ts";
import { claimDue, hearTaskEvents } from "./triggers.ts";

type Context = FilesContext & { log: Logger };

/** A timer stands still while a laptop sleeps, and knows nothing of a clock that is set, so none is set for longer. */
const longestWaitMs = 30_000;

/** What one run cannot do fails that run, and holds up no other. */
async function orFail({ store, log }: Context, firing: Fired, work: Promise<void>): Promise<void> {
  try {
    await work;
  } catch (err) {
    if (!(err instanceof CadreError)) log.error({ err, firingId: firing.id }, "an automation could not go on");
    const note =
      err instanceof CadreError ? err.message : "Something went wrong inside Cadre. The hub's log has the cause.";
    await store.write((tx) => endFiring(tx, firing, { status: "failed", note }));
  }
}

/** Says whether any is under way. One whose card is still open has not moved. */
async function followRuns(ctx: Context): Promise<boolean> {
  const { store } = ctx;
  const firings = await store.read.firing.findMany({ where: underWay, include: { automation: true } });
  if (firings.length === 0) return false;
  const open = await store.read.card.findMany({
    where: { id: { in: firings.flatMap(({ cardId }) => cardId ?? []) }, status: "open" },
    select: { id: true },
  });
  for (const firing of firings) {
    if (open.some(({ id }) => id === firing.cardId) || !hasMoved(firing, await standingOf(store.read, firing)))
      continue;
    const project = await projectById(store, firing.automation.projectId);
    await orFail(
      ctx,
      firing,
      store.write((tx) => advanceFiring(tx, firing.id, project)),
    );
  }
  return true;
}

/** The oldest first. Those that catch up go a few at a time, so that they keep no other from its time. */
async function startRuns(ctx: Context): Promise<void> {
  const { read } = ctx.store;
  const { atOnce, catchingUp } = limits.automation;
  const running = await read.firing.findMany({ where: { status: "running" }, select: { isCatchUp: true } });
  const picked: Fired[] = [];
  while (running.length + picked.length < atOnce) {
    const hasRoomToCatchUp = [...running, ...picked].filter(({ isCatchUp }) => isCatchUp).length < catchingUp;
    const automationId = { notIn: picked.map((firing) => firing.automationId) };
    const firing = await read.firing.findFirst({
      where: { ...mayStart, automationId, isCatchUp: hasRoomToCatchUp ? undefined : false },
      include: { automation: true },
      orderBy: { id: "asc" },
    });
    if (!firing) break;
    picked.push(firing);
  }
  // Together they share a commit, and none waits behind the turn of the one before.
  await Promise.all(picked.map((firing) => orFail(ctx, firing, startFiring(ctx, firing))));
}

/** Fires automations and sees their runs through, with one timer for whichever is due next. Returns the way to stop. */
export function runAutomations(ctx: Context): () => Promise<void> {
  const { store } = ctx;
  let timer: NodeJS.Timeout | undefined;
  // While none is under way, no turn costs a query.
  let anyUnderWay = false;

  function matters(event: HubEvent): boolean {
    if (event.type === "turn.changed" || event.type === "queue.changed") return anyUnderWay;
    if (event.type !== "changed") return event.type === "task.happened";
    return (
      ["automation", "budget", "project"].includes(event.resource) || (anyUnderWay && event.resource === "delegate")
    );
  }

  // Each write here announces its automation, which wakes this again for whatever is left.
  const watch = watchRows(ctx, matters, async () => {
    clearTimeout(timer);
    const hasEvents = await store.read.taskEvent.findFirst({ select: { id: true } });
    if (hasEvents) await store.write(hearTaskEvents).then(watch.wake);
    if (!(await store.read.automation.findFirst({ select: { id: true } }))) {
      anyUnderWay = false;
      return;
    }
    // A turn that ends while the rows are being read must bring another look.
    anyUnderWay = true;
    anyUnderWay = await followRuns(ctx);
    await tellOfPauses(store);
    if (await orgPaused.get(store)) return;

    const next = await store.read.automation.findFirst({
      where: { nextRunAt: { not: null }, ...outOfTrash },
      orderBy: { nextRunAt: "asc" },
      select: { nextRunAt: true },
    });
    const waitMs = next && Number(next.nextRunAt) - Date.now();
    if (waitMs !== null) timer = setTimeout(watch.wake, Math.max(0, Math.min(waitMs, longestWaitMs))).unref();
    if (waitMs !== null && waitMs <= 0) await store.write(claimDue);
    await startRuns(ctx);
  });

  return async () => {
    await watch.stop();
    clearTimeout(timer);
  };
}
