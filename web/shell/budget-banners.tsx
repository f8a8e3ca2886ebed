import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import type { List } from "../../src/protocol/common.ts";
import type { BudgetStanding } from "../../src/protocol/meter.ts";
import { api } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { useIsAdmin } from "../apps/queries.ts";
import { useOrg } from "../budgets/queries.ts";
import { count, dayName } from "../ui/format.ts";
import { useStoredJson } from "../ui/use-stored.ts";
import { Banner } from "./banner.tsx";

/** No event says that a day or a month has turned, so whatever says "spent" looks again this often. */
const renewalCheckMs = 5 * 60_000;

/** A notice that was hidden comes back for a new period, a new limit or a worse level. */
const keyOf = ({ name, renewsOn, limit, level }: BudgetStanding): string => [name, renewsOn, limit, level].join();

function say(first: BudgetStanding, others: number): string {
  const subject = others > 0 ? `${first.name} and ${count(others, "other")} have` : `${first.name} has`;
  if (first.level === "near") return `${subject} passed 80%.`;
  return `${subject} no room left${others > 0 ? "" : ` until ${dayName(first.renewsOn)}`}.`;
}

/** That the org is paused, and at most one line each for the budgets that are spent and that nearly are. */
export function BudgetBanners(): ReactNode {
  const isAdmin = useIsAdmin();
  const isPaused = useOrg().data?.paused;
  const [hidden = [], setHidden] = useStoredJson<string[]>("hidden-budget-notices");
  // It shows no figures, so it follows the alerts and not every charge.
  const { data: standings = [] } = useQuery({
    queryKey: ["budget-levels"],
    meta: { resources: ["budget", "alert", "project", "channel"] },
    queryFn: async () => (await api<List<BudgetStanding>>("GET", "/budgets")).items,
  });
  useEffect(() => {
    const timer = setInterval(() => refresh("budget"), renewalCheckMs);
    return () => clearInterval(timer);
  }, []);

  const link = (forAdmins: string): ReactNode => (
    <Link href="/settings/budget" className="font-medium whitespace-nowrap underline">
      {isAdmin ? forAdmins : "See the budgets"}
    </Link>
  );
  return (
    <>
      {isPaused && (
        <Banner tone="warn">
          The whole org is paused: no agent replies and no task moves.{" "}
          {isAdmin ? link("Open the switch") : "An admin can let it go on."}
        </Banner>
      )}
      {(["spent", "near"] as const).map((level) => {
        const atLevel = standings.filter((standing) => standing.level === level);
        const [first, ...others] = atLevel.filter((standing) => !hidden.includes(keyOf(standing)));
        const hide = (): void =>
          setHidden(standings.filter((one) => one.level === level || hidden.includes(keyOf(one))).map(keyOf));
        return (
          first && (
            <Banner key={level} tone={level === "spent" ? "bad" : "warn"} onDismiss={hide}>
              {say(first, others.length)} {link(level === "spent" ? "Raise the limit" : "See the budgets")}
            </Banner>
          )
        );
      })}
    </>
  );
}
