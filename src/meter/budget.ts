import { requireAdmin } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Budget } from "../protocol/meter.ts";
import { definePreference } from "../store/preferences.ts";
import type { Db, Store } from "../store/store.ts";
import type { Standing } from "./admission.ts";
import { monthOf } from "./calendar.ts";
import { formatDollars, toMicros } from "./pricing.ts";

export const orgBudget = definePreference<Budget>("budget", "budget", limits.spend);

export function setBudget(store: Store, actor: Actor, change: Partial<Budget>): Promise<Budget> {
  requireAdmin(actor, "change the budget");
  return store.write(async (tx) => {
    const budget = { ...(await orgBudget.read(tx.db)), ...change };
    await orgBudget.set(tx, budget);
    return budget;
  });
}

type Sums = Record<
  "orgSpent" | "orgHeld" | "requestSpent" | "requestHeld" | "actorLimit" | "actorSpent" | "actorHeld",
  bigint | null
>;

/** Every budget that applies to a request's next call. One statement, since each reply waits for it. */
export async function standingsOf(db: Db, budget: Budget, requestId: string): Promise<Standing[]> {
  const month = monthOf(new Date());
  const [sums] = await db.$queryRaw<[Sums]>`SELECT
    (SELECT SUM("costMicros") FROM "DailyTotal" WHERE "scope" = 'org' AND "day" > ${month}) AS "orgSpent",
    (SELECT SUM("micros") FROM "Reservation") AS "orgHeld",
    r."spentMicros" AS "requestSpent",
    (SELECT SUM("micros") FROM "Reservation" WHERE "requestId" = r."id") AS "requestHeld",
    p."monthlyMicros" AS "actorLimit",
    (SELECT SUM("costMicros") FROM "DailyTotal" WHERE "scope" = 'actor:' || p."id" AND "day" > ${month}) AS "actorSpent",
    (SELECT SUM(h."micros") FROM "Reservation" h CROSS JOIN "Request" q WHERE q."id" = h."requestId" AND q."actorId" = p."id") AS "actorHeld"
    FROM (SELECT 1) AS "one" LEFT JOIN "Request" r ON r."id" = ${requestId}
    LEFT JOIN "Person" p ON p."id" = r."actorId" AND p."monthlyMicros" IS NOT NULL`;
  const own = {
    budget: "channel" as const,
    limit: Number(sums.actorLimit),
    spent: Number(sums.actorSpent),
    held: Number(sums.actorHeld),
  };
  return [
    ...(sums.actorLimit === null ? [] : [own]),
    { budget: "org", limit: toMicros(budget.monthlyUsd), spent: Number(sums.orgSpent), held: Number(sums.orgHeld) },
    {
      budget: "request",
      limit: toMicros(budget.perRequestUsd),
      spent: Number(sums.requestSpent),
      held: Number(sums.requestHeld),
    },
  ];
}

/** How the one refusal begins that everyone in a channel may read. */
export const channelBudgetSpent = "This channel's monthly budget has no room for another model call";

export function budgetSpent({ budget, limit, spent }: Standing): CadreError {
  const figures = `${formatDollars(spent)} of ${formatDollars(limit)} is spent`;
  const messages = {
    org: `The monthly budget has no room for another model call: ${figures}. Raise it in Settings → Budget, then send again to carry on.`,
    request: `The budget for one request has no room for another model call: ${figures}. Send again to carry on, or raise it in Settings → Budget.`,
    channel: `${channelBudgetSpent}: ${figures}. An admin can raise it in Settings → Chat.`,
  };
  return new CadreError("budget_spent", messages[budget]);
}
