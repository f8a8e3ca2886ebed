import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Dashboard } from "../../src/protocol/overview.ts";
import { useBudget } from "../api/queries.ts";
import { dayName, dollars } from "../ui/format.ts";
import { Gauge } from "../ui/gauge.tsx";

export function Spend({ spend: { costMicros, days, projects } }: Pick<Dashboard, "spend">): ReactNode {
  const budget = useBudget().data;
  return (
    <div className="flex flex-col gap-3 text-sm">
      <Link href="/usage" className="flex flex-col gap-1.5 rounded-sm">
        <span className="text-muted">
          <span className="text-lg font-semibold text-ink tabular-nums">{dollars(costMicros)}</span>
          {budget && ` of $${budget.monthlyUsd.toLocaleString("en-US")}`}
        </span>
        {budget && <Gauge used={costMicros} limit={budget.monthlyUsd * 1e6} />}
      </Link>
      {costMicros > 0 && <Days days={days} />}
      {projects.length > 0 && (
        <dl className="flex flex-col gap-1">
          {projects.map(({ key, name, costMicros }) => (
            <div key={key} className="flex gap-3">
              <dt className="flex-1 truncate text-muted">{name}</dt>
              <dd className="tabular-nums">{dollars(costMicros)}</dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  );
}

/** A bar for each day of the month, in the org's time zone. */
function Days({ days }: Pick<Dashboard["spend"], "days">): ReactNode {
  const month = days[0]?.day.slice(0, 7) ?? "";
  const first = new Date(`${month}-01`);
  const length = new Date(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1, 0)).getUTCDate();
  const highest = Math.max(...days.map(({ costMicros }) => costMicros));
  const bars = Array.from({ length }, (_, index) => {
    const day = `${month}-${String(index + 1).padStart(2, "0")}`;
    const micros = days.find((spent) => spent.day === day)?.costMicros ?? 0;
    return { micros, label: `${dayName(day)}: ${dollars(micros)}` };
  });
  const spoken = bars.flatMap(({ micros, label }) => (micros > 0 ? label : [])).join(", ");
  return (
    <div role="img" aria-label={`By day. ${spoken}`}>
      <div className="flex h-12 items-end gap-0.5">
        {bars.map(({ micros, label }) => (
          <span
            key={label}
            title={label}
            className={`min-h-0.5 flex-1 rounded-t-xs ${micros > 0 ? "bg-accent/70" : "bg-wash"}`}
            style={{ height: `${(100 * micros) / highest}%` }}
          />
        ))}
      </div>
      <p className="mt-1 flex justify-between text-xs text-muted">
        <span>{dayName(`${month}-01`)}</span>
        <span>{dayName(`${month}-${length}`)}</span>
      </p>
    </div>
  );
}
