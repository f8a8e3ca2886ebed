import type { BudgetStanding } from "../../src/protocol/meter.ts";
import type { Project } from "../../src/protocol/org.ts";
import type { AmountField } from "./amounts-form.tsx";

/** Whoever can have a budget of their own. `path` is where its limits are read and set. */
export type Holder = { path: string; name: string; scope: BudgetStanding["scope"] };

export function pathOf(whose: Pick<BudgetStanding, "project" | "agent" | "channelId">): string {
  const { project, agent, channelId } = whose;
  if (channelId) return `/budgets/channels/${channelId}`;
  return project ? `/budgets/projects/${project}${agent ? `/agents/${agent}` : ""}` : "/budgets/org";
}

export const org: Holder = { path: pathOf({}), name: "The whole org", scope: "org" };

export const holdersIn = ({ key, name, agents }: Project): Holder[] => [
  { path: pathOf({ project: key }), name: name === key ? key : `${name} (${key})`, scope: "project" },
  ...agents.map(
    ({ handle, name }): Holder => ({
      path: pathOf({ project: key, agent: handle }),
      name: `${name} in ${key}`,
      scope: "agent",
    }),
  ),
];

const periods = { monthly: "month", weekly: "week", daily: "day" };

/** The org and a channel always have a ceiling in dollars for the month. */
export function fieldsOf({ scope }: Holder): AmountField[] {
  const isCapped = scope === "org" || scope === "channel";
  const fields = Object.entries(periods).flatMap(([each, period]): AmountField[] => [
    { name: `${each}Usd`, label: `Dollars a ${period}`, unit: "usd", isRequired: isCapped && period === "month" },
    { name: `${each}Tokens`, label: `Tokens a ${period}`, unit: "tokens" },
  ]);
  if (scope !== "org") return fields;
  const hint = "One message, and all the work it causes";
  return [
    ...fields,
    { name: "perRequestUsd", label: "Dollars a request", unit: "usd", hint, isRequired: true },
    { name: "perRequestTokens", label: "Tokens a request", unit: "tokens" },
  ];
}
