import { defineTool } from "../agent/tool.ts";
import { reportHours } from "../meter/hours-report.ts";
import { listBudgets } from "../meter/overview.ts";
import { formatDollars } from "../meter/pricing.ts";
import { reportUsage } from "../meter/usage.ts";
import { CadreError } from "../protocol/errors.ts";
import { type BudgetStanding, type Share, UsageRange } from "../protocol/meter.ts";

const mostNamed = 10;

function listed(title: string, shares: Share[]): string {
  const named = shares.slice(0, mostNamed).map(({ key, label, costMicros }) => {
    return `${[...new Set([key, label])].filter(Boolean).join(" ")}: ${formatDollars(costMicros)}`;
  });
  return `${title}: ${named.join("; ") || "nothing"}${shares.length > mostNamed ? "; and smaller ones" : ""}`;
}

function standingLine({ name, unit, spent, limit }: BudgetStanding): string {
  return `${name}: ${unit === "usd" ? `${formatDollars(spent)} of ${formatDollars(limit)}` : `${spent} of ${limit}`}`;
}

export const readUsageTool = defineTool({
  name: "read_usage",
  description:
    "What was spent and on what, with budgets and a forecast. from and to are YYYY-MM-DD; by default this month.",
  input: UsageRange,
  seats: ["ceo"],
  effect: "reads",
  activity: "Looking at the spend",
  async run(ctx, range) {
    const { store, actor } = ctx;
    if (actor.role === "channel") throw new CadreError("forbidden", "What the org spends is not for a channel.");
    const report = await reportUsage(store, actor, range);
    const { total, month, cacheHitRate } = report;
    const hours = await reportHours(ctx, actor);
    const budgets = (await listBudgets(store, actor)).filter(({ scope, level }) => scope === "org" || level !== "fine");
    return [
      `${report.from} to ${report.to}: ${formatDollars(total.costMicros)}, of which ${formatDollars(total.estimatedMicros)} is estimated. Cache hits: ${Math.round(100 * (cacheHitRate ?? 0))}%.`,
      listed("By project", report.projects),
      listed("By agent", report.agents),
      listed("By model", report.models),
      listed("By task", report.tasks),
      listed(
        "Dearest days",
        report.days.filter((day) => day.costMicros > 0).sort((a, b) => b.costMicros - a.costMicros),
      ),
      `This month: ${formatDollars(month.spentMicros)}, heading for ${formatDollars(month.forecastMicros)}; ${(hours.usedSeconds / 3600).toFixed(2)} of ${hours.monthlyHours} container hours.`,
      ...budgets.map(standingLine),
    ].join("\n");
  },
});
