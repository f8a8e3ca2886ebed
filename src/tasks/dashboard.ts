import { monthOf, today } from "../meter/calendar.ts";
import { type ProjectWithRoster, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Dashboard } from "../protocol/overview.ts";
import type { Prisma } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { oneLine } from "../store/text.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { listNeeds } from "./dashboard-needs.ts";
import { presentTasks } from "./summaries.ts";

const shown = { running: 12, finished: 10, projects: 6, summaryChars: 200 };
const finishedWithinMs = 7 * 24 * 60 * 60_000;

async function runningIn(db: Db, projectIds: string[]): Promise<Dashboard["running"]> {
  const where: Prisma.TaskWhereInput = {
    projectId: { in: projectIds },
    status: { in: ["running", "review"] },
    OR: [{ status: "running" }, { stage: { in: ["checking", "agent_review", "merging"] } }],
  };
  return {
    total: await db.task.count({ where }),
    items: await presentTasks(db, { where, orderBy: [{ priority: "desc" }, { id: "asc" }], take: shown.running }),
  };
}

/** A subtask is a step towards what was asked for, and its parent speaks for it. */
async function finishedIn(db: Db, projectIds: string[]): Promise<Dashboard["finished"]> {
  const updatedAt = { gt: new Date(Date.now() - finishedWithinMs) };
  const where = { projectId: { in: projectIds }, status: "done" as const, updatedAt, parentId: null };
  const tasks = await presentTasks(db, { where, orderBy: { updatedAt: "desc" }, take: shown.finished });
  return { items: tasks.map((task) => ({ ...task, note: task.note && oneLine(task.note, shown.summaryChars) })) };
}

/** Everyone sees what the org spends, as the budget is shared, but only their own projects' part in it. */
async function spendOf(store: Store, projects: ProjectWithRoster[]): Promise<Dashboard["spend"]> {
  const db = store.read;
  const day = { gt: monthOf(await today(store)) };
  const totals = await db.dailyTotal.findMany({ where: { scope: "org", day }, orderBy: { day: "asc" } });
  const days = totals.map(({ day, costMicros }) => ({ day, costMicros: Number(costMicros) }));
  const sums = await db.dailyTotal.groupBy({
    by: ["scope"],
    where: { scope: { in: projects.map(({ id }) => `project:${id}`) }, day },
    _sum: { costMicros: true },
  });
  const costs = new Map(sums.map(({ scope, _sum }) => [scope, Number(_sum.costMicros)]));
  return {
    costMicros: days.reduce((sum, { costMicros }) => sum + costMicros, 0),
    days,
    projects: projects
      .map(({ id, key, name }) => ({ key, name, costMicros: costs.get(`project:${id}`) ?? 0 }))
      .filter(({ costMicros }) => costMicros > 0)
      .sort((a, b) => b.costMicros - a.costMicros)
      .slice(0, shown.projects),
  };
}

export async function getDashboard(ctx: FilesContext, actor: Actor): Promise<Dashboard> {
  const db = ctx.store.read;
  const projects = await visibleProjects(ctx.store, actor);
  const projectIds = projects.map(({ id }) => id);
  return {
    needs: await listNeeds(ctx, actor),
    running: await runningIn(db, projectIds),
    finished: await finishedIn(db, projectIds),
    spend: await spendOf(ctx.store, projects),
  };
}
