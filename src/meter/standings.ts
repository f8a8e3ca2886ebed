import type { Budget, Limits, Period } from "../protocol/meter.ts";
import { Prisma } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import type { Standing } from "./admission.ts";
import { startOf } from "./calendar.ts";

/** One limit of one budget. Without a period it is a request's, which never starts afresh. */
export type Ceiling = Pick<Standing, "unit" | "limit"> & { scope: string; period?: Period };

export type Measured = Ceiling & Standing;

const periods = { month: "monthly", week: "weekly", day: "daily" } as const;

function pair(scope: string, usd: number | undefined, tokens: number | undefined, period?: Period): Ceiling[] {
  return [
    ...(usd === undefined ? [] : [{ scope, period, unit: "usd" as const, limit: Math.round(usd * 1e6) }]),
    ...(tokens === undefined ? [] : [{ scope, period, unit: "tokens" as const, limit: tokens }]),
  ];
}

/** The longest period first: when several are spent, it is the one that waiting will not mend. */
export function ceilingsOf(scope: string, limits: Limits = {}): Ceiling[] {
  return Object.entries(periods).flatMap(([period, each]) =>
    pair(scope, limits[`${each}Usd`], limits[`${each}Tokens`], period as Period),
  );
}

export const requestCeilings = (requestId: string, budget: Budget): Ceiling[] =>
  pair(`request:${requestId}`, budget.perRequestUsd, budget.perRequestTokens);

export const splitScope = (scope: string): [kind: string, id: string] => scope.split(":") as [string, string];

const { sql, raw } = Prisma;

/** The scopes of a call in flight that only its request names. */
const byRequest: Record<string, string> = { actor: `"actorId"`, automation: `"automationId"`, request: `"rootId"` };

function sumsFor({ scope, period, unit }: Ceiling, day: string): Prisma.Sql {
  const [kind, id] = splitScope(scope);
  const inUsd = unit === "usd";
  const spent = period
    ? sql`SELECT SUM(${raw(inUsd ? `"costMicros"` : `"input" + "cacheRead" + "cacheWrite" + "output"`)}) FROM "DailyTotal"
        WHERE "scope" = ${scope} AND "day" >= ${startOf(period, day)}`
    : sql`SELECT ${raw(inUsd ? `"spentMicros"` : `"spentTokens"`)} FROM "Request" WHERE "id" = ${id}`;
  const ofRequest = byRequest[kind];
  const whose =
    kind === "org"
      ? sql`true`
      : ofRequest
        ? sql`${id} IN ("requestId", (SELECT ${raw(ofRequest)} FROM "Request" WHERE "id" = "requestId"))`
        : sql`${raw(`"${kind}Id"`)} = ${id}`;
  const amount = raw(inUsd ? `"micros"` : `CASE WHEN "unit" IS NULL THEN "inputTokens" + "outputTokens" ELSE 0 END`);
  return sql`SELECT (${spent}) AS "spent", (SELECT SUM(${amount}) FROM "Reservation" WHERE ${whose}) AS "held"`;
}

/** A call has at most this many ceilings, so that each reply waits for one statement only. */
const inOneStatement = 32;

/** Reads at most a month of daily totals for each, however long the ledger is. */
export async function measure(db: Db, ceilings: Ceiling[], day: string): Promise<Measured[]> {
  const measured: Measured[] = [];
  for (let at = 0; at < ceilings.length; at += inOneStatement) {
    const batch = ceilings.slice(at, at + inOneStatement);
    const selects = batch.map((ceiling) => sumsFor(ceiling, day));
    const sums = await db.$queryRaw<Record<"spent" | "held", bigint | null>[]>(Prisma.join(selects, " UNION ALL "));
    measured.push(
      ...batch.map((ceiling, index) => ({
        ...ceiling,
        spent: Number(sums[index]?.spent),
        held: Number(sums[index]?.held),
      })),
    );
  }
  return measured;
}
