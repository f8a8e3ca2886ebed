import { isAdmin } from "../access/rights.ts";
import { visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { HoursReport } from "../protocol/meter.ts";
import type { Store } from "../store/store.ts";
import { addDays, monthOf, nextStartOf, today } from "./calendar.ts";
import { type HoursLedger, hoursAllowance } from "./hours.ts";

export async function reportHours(
  { store, hours }: { store: Store; hours: HoursLedger },
  actor: Actor,
): Promise<HoursReport> {
  const [{ monthlyHours }, usedSeconds] = await Promise.all([hoursAllowance.get(store), hours.secondsThisMonth()]);
  const [day, projects] = await Promise.all([today(store), visibleProjects(store, actor)]);
  const projectId = isAdmin(actor) ? undefined : { in: projects.map(({ id }) => id) };
  const byProject = await store.read.sandboxTime.groupBy({
    by: ["projectId"],
    where: { month: monthOf(day), projectId },
    _sum: { millis: true },
    _count: true,
    orderBy: { _sum: { millis: "desc" } },
  });
  const byMonth = await store.read.sandboxTime.groupBy({
    by: ["month"],
    where: { month: { gt: monthOf(addDays(day, -366)) }, projectId },
    _sum: { millis: true },
    orderBy: { month: "desc" },
  });
  return {
    monthlyHours,
    usedSeconds,
    isSpent: usedSeconds >= monthlyHours * 3600,
    renewsOn: nextStartOf("month", day),
    projects: byProject.map(({ projectId, _sum, _count }) => ({
      project: projects.find(({ id }) => id === projectId)?.key ?? null,
      seconds: Number(_sum.millis) / 1000,
      sandboxes: _count,
    })),
    months: byMonth.map(({ month, _sum }) => ({ month, seconds: Number(_sum.millis) / 1000 })),
  };
}
