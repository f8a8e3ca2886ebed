import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { BudgetStanding } from "../../src/protocol/meter.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { Button } from "../ui/button.tsx";
import { compact, dayName, fineDollars } from "../ui/format.ts";
import { Gauge } from "../ui/gauge.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tag } from "../ui/tag.tsx";
import { type Holder, pathOf } from "./holders.ts";
import { LimitsDialog } from "./limits-dialog.tsx";
import { useStandings } from "./queries.ts";

/** Each of these holders' limits as it stands, and for an admin the ways to add, change and lift one. */
export function BudgetList({ holders, none }: { holders: Holder[]; none?: string }): ReactNode {
  const isAdmin = useIsAdmin();
  const [editing, edit] = useState<{ first: Holder; among?: Holder[] }>();
  return (
    <Loaded query={useStandings()}>
      {(standings) => {
        const byPath = Map.groupBy(standings, pathOf);
        const limited = holders.filter(({ path }) => byPath.has(path));
        const free = holders.filter(({ path }) => !byPath.has(path));
        const [first] = free;
        return (
          <>
            {limited.length === 0 ? (
              <p className="text-sm text-muted">{none}</p>
            ) : (
              <ul aria-label="Budgets" className="divide-y rounded-lg border bg-raised">
                {limited.map((holder) => (
                  <li key={holder.path} className="flex flex-col gap-2 px-4 pt-2 pb-3.5">
                    <div className="flex min-h-8 items-center gap-2">
                      <h3 className="truncate text-sm font-medium">{holder.name}</h3>
                      {holder.scope === "channel" && <Tag name="Channel" />}
                      {isAdmin && holder.scope !== "org" && (
                        <Button
                          look="quiet"
                          aria-label={`Change the budget for ${holder.name}`}
                          className="-mr-3 ml-auto"
                          onClick={() => edit({ first: holder })}
                        >
                          Change
                        </Button>
                      )}
                    </div>
                    {byPath.get(holder.path)?.map((standing) => (
                      <Standing key={standing.name} standing={standing} />
                    ))}
                  </li>
                ))}
              </ul>
            )}
            {isAdmin && first && (
              <Button icon={Plus} className="self-start" onClick={() => edit({ first, among: free })}>
                Add a budget
              </Button>
            )}
            {editing && <LimitsDialog {...editing} onClose={() => edit(undefined)} />}
          </>
        );
      }}
    </Loaded>
  );
}

const periodNames = { day: "Today", week: "This week", month: "This month" };

const levels = {
  fine: null,
  near: <span className="font-medium text-warn">Nearly spent</span>,
  spent: <span className="font-medium text-bad">No room left</span>,
};

function Standing({
  standing: { period, unit, limit, spent, level, renewsOn },
}: {
  standing: BudgetStanding;
}): ReactNode {
  const [shown, of] = [spent, limit].map(unit === "usd" ? fineDollars : compact);
  return (
    <div className="flex flex-col gap-1">
      <p className="flex flex-wrap items-baseline gap-x-2 text-xs text-muted">
        <span>
          {periodNames[period]}
          {period !== "day" && ` · renews ${dayName(renewsOn)}`}
        </span>
        {levels[level]}
        <span className="ml-auto text-sm tabular-nums">
          <span className="font-medium text-ink">{shown}</span> of {of}
          {unit === "tokens" && " tokens"}
        </span>
      </p>
      <Gauge used={spent} limit={limit} isSpent={level === "spent"} />
    </div>
  );
}
