import { projectSight } from "../access/rights.ts";
import { nextHop } from "../meter/requests.ts";
import { headquartersKey } from "../org/directory.ts";
import type { OnTask } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { taskEvents } from "../protocol/schedules.ts";
import type { Automation } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { paragraphs } from "../tasks/briefs.ts";
import { addFiring, skipFiring } from "./firings.ts";
import { announceAutomation, outOfTrash } from "./rows.ts";
import { timesOf } from "./schedule.ts";

// Turns what has come due, and what has happened to tasks, into runs that wait. Each write takes only a few.

const inAWrite = 10;
const mostCounted = 100;
/** Later than this, the hub must have been off, asleep or paused. */
const lateMs = 60_000;

/** Moving its next time on, in the write that adds its run, is what makes each time fire once. */
async function claim(tx: Tx, automation: Automation, now: Date): Promise<void> {
  const { id: automationId, cron, timeZone } = automation;
  const dueAt = automation.nextRunAt as Date;
  const missed = cron ? await timesOf({ cron, timeZone }, { after: dueAt, most: mostCounted, until: now }) : [];
  const [nextRunAt = null] = cron ? await timesOf({ cron, timeZone }, { after: now, most: 1 }) : [];
  await tx.db.automation.updateMany({ where: { id: automationId }, data: { nextRunAt } });
  announceAutomation(tx, automation);

  const key = dueAt.toISOString();
  // A clock that was set back brings a time round again.
  if (await tx.db.firing.count({ where: { automationId, key } })) return;
  const waiting = await tx.db.firing.findFirst({ where: { automationId, status: "waiting", source: "schedule" } });
  if (waiting) {
    const skipped = Math.min(mostCounted, waiting.skipped + 1 + missed.length);
    await tx.db.firing.updateMany({ where: { id: waiting.id }, data: { skipped } });
  } else {
    const isCatchUp = +now - +dueAt > lateMs;
    await addFiring(tx, automation, { source: "schedule", key, dueAt, skipped: missed.length, isCatchUp });
  }
}

export async function claimDue(tx: Tx): Promise<void> {
  const now = new Date();
  const where = { nextRunAt: { lte: now }, ...outOfTrash };
  for (const automation of await tx.db.automation.findMany({ where, orderBy: { nextRunAt: "asc" }, take: inAWrite }))
    await claim(tx, automation, now);
}

/** The run carries on the task's request with one more hop, so automations and tasks cannot wake each other for ever. */
export async function hearTaskEvents(tx: Tx): Promise<void> {
  const events = await tx.db.taskEvent.findMany({
    include: { task: { include: { labels: true, assignee: { select: { handle: true } } } } },
    orderBy: { id: "asc" },
    take: inAWrite,
  });
  for (const { id, kind, detail, requestId, hop, task } of events) {
    await tx.db.taskEvent.deleteMany({ where: { id } });
    const listeners = await tx.db.automation.findMany({
      where: {
        onTask: { gt: "" },
        isPaused: false,
        OR: [{ projectId: task.projectId }, { project: { key: headquartersKey } }],
      },
      include: { author: true },
    });
    const event = kind as keyof typeof taskEvents;
    const text = paragraphs(
      `${task.key} ${taskEvents[event]}: ${task.title}`,
      detail,
      task.description && `Description: ${task.description}`,
    );
    const occasion = { source: "task" as const, key: id, outside: { source: `task ${task.key}`, text } };

    for (const automation of listeners) {
      const { events, label, assignee }: OnTask = JSON.parse(automation.onTask as string);
      if (!events.includes(event) || (assignee && assignee !== task.assignee.handle)) continue;
      if (label && !task.labels.some(({ name }) => name === label)) continue;
      if (!(await projectSight(tx.db, automation.author))(task.projectId)) continue;
      if (hop >= limits.request.hops) {
        const note = `${task.key} came of work that has been passed on ${hop} times, which is the limit.`;
        await skipFiring(tx, automation, occasion, note);
        continue;
      }
      const cause = nextHop({ actorId: automation.authorId, requestId, hop });
      await addFiring(tx, automation, { ...occasion, cause }).catch((error) => {
        if (!(error instanceof CadreError)) throw error;
        return skipFiring(tx, automation, occasion, `${task.key}: ${error.message}`);
      });
    }
  }
}
