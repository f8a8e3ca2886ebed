import type { ReactNode } from "react";
import { Link } from "wouter";
import type { UsageReport } from "../../src/protocol/meter.ts";
import { useUsage } from "../api/queries.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { useStandings } from "../budgets/queries.ts";
import { dollars, duration, exactDollars, fineDollars } from "../ui/format.ts";

function Figure({
  name,
  title,
  note,
  children,
}: {
  name: string;
  title?: string;
  note: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="min-w-0 rounded-lg border bg-raised px-4 py-3">
      <dt className="text-sm text-muted">{name}</dt>
      <dd title={title} className="text-xl font-semibold tabular-nums wrap-anywhere max-sm:text-lg">
        {children}
      </dd>
      <dd className="text-xs text-muted">{note}</dd>
    </div>
  );
}

/** The monthly budget that covers just what is on show. Only an admin sees all that the org's covers. */
function useMonthlyLimit(project: string): number | undefined {
  const isAdmin = useIsAdmin();
  return useStandings().data?.find(
    (one) =>
      one.period === "month" &&
      one.unit === "usd" &&
      (project ? one.scope === "project" && one.project === project : isAdmin && one.scope === "org"),
  )?.limit;
}

export function Totals({ report, project }: { report: UsageReport; project: string }): ReactNode {
  const { total, month, cacheHitRate } = report;
  const limit = useMonthlyLimit(project);
  const seconds = useUsage().data?.containerSeconds;
  const pace =
    limit !== undefined && month.forecastMicros > limit ? (
      <Link href="/settings/budget" className="text-warn underline">
        Past the budget of {dollars(limit)}
      </Link>
    ) : (
      `${fineDollars(month.spentMicros)} so far${limit === undefined ? "" : `, of ${dollars(limit)}`}`
    );
  return (
    <dl className="grid grid-cols-2 gap-3 lg:grid-cols-4">
      <Figure
        name="Spent"
        title={exactDollars(total.costMicros)}
        note={
          total.estimatedMicros > 0
            ? `${fineDollars(total.estimatedMicros)} of it is estimated`
            : "None of it is estimated"
        }
      >
        {fineDollars(total.costMicros)}
      </Figure>
      <Figure name="Month's forecast" title="If the pace of the last seven days holds" note={pace}>
        {fineDollars(month.forecastMicros)}
      </Figure>
      <Figure name="Cache hit rate" note="Of all input tokens">
        {cacheHitRate === null ? "–" : `${Math.round(cacheHitRate * 100)}%`}
      </Figure>
      <Figure
        name="Container time"
        note={
          <Link href="/settings/hours" className="underline hover:text-ink">
            The org's, this month
          </Link>
        }
      >
        {seconds === undefined ? "–" : duration(seconds)}
      </Figure>
    </dl>
  );
}

export function TokenTotals({ report }: { report: UsageReport }): ReactNode {
  const { input, cacheRead, cacheWrite, output } = report.total.tokens;
  const buckets = { Input: input, "Read from cache": cacheRead, "Written to cache": cacheWrite, Output: output };
  return (
    <dl className="grid grid-cols-2 gap-3 border-y py-3 text-sm lg:grid-cols-4">
      {Object.entries(buckets).map(([name, amount]) => (
        <div key={name}>
          <dt className="text-muted">{name}</dt>
          <dd className="font-medium tabular-nums">{amount.toLocaleString("en-US")} tokens</dd>
        </div>
      ))}
    </dl>
  );
}
