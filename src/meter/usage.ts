import { isAdmin } from "../access/rights.ts";
import { requireProject, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { groupBy } from "../protocol/grouping.ts";
import type { Share, Usage, UsageRange, UsageReport } from "../protocol/meter.ts";
import type { Db, Store } from "../store/store.ts";
import { addDays, daysFrom, nextStartOf, orgTimeZone, startOf, today } from "./calendar.ts";
import type { HoursLedger } from "./hours.ts";
import { allSums, type Sums, spendThisMonth, toSpend } from "./ledger.ts";

const mostDays = 366;
const mostShares = 25;
const paceDays = 7;

export async function getUsage(ctx: { store: Store; hours: HoursLedger }): Promise<Usage> {
  return { ...(await spendThisMonth(ctx.store)), containerSeconds: await ctx.hours.secondsThisMonth() };
}

export type Extent = { from: string; to: string; projectId?: { in: string[] } };

/** An admin sees all that was ever charged, and anyone else what their projects were. */
export async function extentOf(store: Store, actor: Actor, range: UsageRange): Promise<Extent> {
  const { to = await today(store), project } = range;
  const { from = startOf("month", to) } = range;
  if (from > to) throw new CadreError("invalid", "from: A range cannot begin after it ends.");
  if (daysFrom(from, to) >= mostDays)
    throw new CadreError("invalid", `from: Ask for at most ${mostDays} days at a time.`);
  if (project === undefined && isAdmin(actor)) return { from, to };
  const projects = project ? [await requireProject(store, actor, project)] : await visibleProjects(store, actor);
  return { from, to, projectId: { in: projects.map(({ id }) => id) } };
}

async function sumsByDay(db: Db, { from, to, projectId }: Extent): Promise<Map<string, Sums>> {
  const where = { kind: projectId ? "project" : "org", projectId, day: { gte: from, lte: to } };
  const groups = await db.dailyTotal.groupBy({ by: ["day"], where, _sum: allSums });
  return new Map(groups.map(({ day, _sum }) => [day, _sum]));
}

/** The pace is that of the days since spending began, if that was less than a week ago. */
async function forecast(db: Db, { projectId }: Extent, day: string): Promise<UsageReport["month"]> {
  const [monthStart, paceStart] = [startOf("month", day), addDays(day, 1 - paceDays)];
  const days = [...(await sumsByDay(db, { from: addDays(monthStart, -paceDays), to: day, projectId }))];
  const since = (from: string): number => toSpend(days.filter(([at]) => at >= from).map(([, sums]) => sums)).costMicros;
  const began = days.map(([at]) => at).sort()[0] ?? day;
  const perDay = since(paceStart) / Math.min(paceDays, daysFrom(began, day) + 1);
  const spentMicros = since(monthStart);
  return {
    spentMicros,
    forecastMicros: spentMicros + Math.round(perDay * (daysFrom(day, nextStartOf("month", day)) - 1)),
  };
}

type Name = Pick<Share, "key" | "label">;
type Namer = (ids: string[]) => Promise<(Name & { id: string })[]>;

function namersFor(db: Db): Record<"project" | "agent" | "model" | "task", Namer> {
  return {
    project: async (ids) =>
      (await db.project.findMany({ where: { id: { in: ids } } })).map(({ id, key, name }) => ({
        id,
        key,
        label: name,
      })),
    agent: async (ids) =>
      (
        await db.agent.findMany({
          where: { id: { in: ids } },
          select: { id: true, handle: true, name: true, project: { select: { key: true } } },
        })
      ).map(({ id, handle, name, project }) => ({ id, key: `${project.key}/${handle}`, label: name })),
    model: async (ids) => ids.map((id) => ({ id, key: id, label: id })),
    task: async (ids) =>
      (await db.task.findMany({ where: { id: { in: ids } }, select: { id: true, key: true, title: true } })).map(
        ({ id, key, title }) => ({ id, key, label: title }),
      ),
  };
}

/** The largest few, and then one share for the rest, so that the list adds up to the total. */
async function sharesOf(
  db: Db,
  kind: keyof ReturnType<typeof namersFor>,
  extent: Extent,
  total: Sums[],
): Promise<Share[]> {
  const { from, to, projectId } = extent;
  const groups = await db.dailyTotal.groupBy({
    by: ["scope"],
    where: { kind, projectId, day: { gte: from, lte: to } },
    _sum: allSums,
    orderBy: [{ _sum: { costMicros: "desc" } }, { _sum: { output: "desc" } }],
    // A model has a row for each project that used it.
    take: kind === "model" ? undefined : mostShares,
  });
  const byId = groupBy(groups, ({ scope }) =>
    scope
      .split(":")
      .slice(kind === "model" ? 2 : 1)
      .join(":"),
  );
  const names = await namersFor(db)[kind]([...byId.keys()]);
  const shares = [...byId].map(([id, rows]) => {
    const { key, label } = names.find((name) => name.id === id) ?? { key: null, label: `A deleted ${kind}` };
    return { key, label, ...toSpend(rows.map(({ _sum }) => _sum)) };
  });
  shares.sort((a, b) => b.costMicros - a.costMicros);
  const rest = toSpend(
    total,
    groups.map(({ _sum }) => _sum),
  );
  const hasRest = rest.costMicros > 0 || Object.values(rest.tokens).some(Boolean);
  const label = kind !== "task" ? "All others" : groups.length < mostShares ? "Chat" : "Chat, and all other tasks";
  return hasRest ? [...shares, { key: null, label, ...rest }] : shares;
}

/** Read from the daily totals, in one snapshot, so that its cost does not grow with the ledger. */
export async function reportUsage(store: Store, actor: Actor, range: UsageRange): Promise<UsageReport> {
  const extent = await extentOf(store, actor, range);
  const { from, to } = extent;
  const [timeZone, day] = [await orgTimeZone.get(store), await today(store)];
  // Behind the gate no charge can land between the queries, so the lists agree.
  return store.write(async ({ db }) => {
    const byDay = await sumsByDay(db, extent);
    const sums = [...byDay.values()];
    const total = toSpend(sums);
    const { input, cacheRead, cacheWrite } = total.tokens;
    const days = Array.from({ length: daysFrom(from, to) + 1 }, (_, index) => addDays(from, index));
    return {
      ...{ from, to, timeZone, total },
      cacheHitRate: input + cacheRead + cacheWrite > 0 ? cacheRead / (input + cacheRead + cacheWrite) : null,
      month: await forecast(db, extent, day),
      days: days.map((key) => ({ key, label: key, ...toSpend([byDay.get(key) ?? {}]) })),
      projects: await sharesOf(db, "project", extent, sums),
      agents: await sharesOf(db, "agent", extent, sums),
      models: await sharesOf(db, "model", extent, sums),
      tasks: await sharesOf(db, "task", extent, sums),
    };
  });
}
