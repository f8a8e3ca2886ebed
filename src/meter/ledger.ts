import { groupBy } from "../protocol/grouping.ts";
import type { Spend, Tokens, TurnCost } from "../protocol/meter.ts";
import type { Reservation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { insert } from "../store/insert.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { monthOf, today } from "./calendar.ts";
import { costOf, type Rates, uncached } from "./pricing.ts";

/** What a model call is charged to. */
export type Scopes = Pick<Reservation, "projectId" | "agentId" | "requestId" | "conversationId"> & {
  turnId?: string | null;
};

type Bill = Scopes & {
  id: string;
  model: string;
  /** What `tokens` counts, if not tokens. */
  unit?: string | null;
  tokens: Tokens;
  rates: Rates;
  estimated: boolean;
  day: string;
};

/** Adds a ledger row, with its rates and its day frozen, and the totals that budgets and charts read. */
export async function recordCharge(tx: Tx, { unit, tokens, rates, ...row }: Bill): Promise<void> {
  const cost = costOf(tokens, rates);
  const { projectId, agentId, requestId, conversationId, model, day } = row;
  const { input, cacheRead, cacheWrite, output } = unit ? uncached(0, 0) : tokens;
  await insert(tx.db, "Charge", {
    ...row,
    ...tokens,
    unit: unit ?? "tokens",
    rates: JSON.stringify(rates),
    costMicros: cost,
    createdAt: new Date(),
  });
  await tx.db.$executeRaw`
    UPDATE "Request" SET "spentMicros" = "spentMicros" + ${cost},
      "spentTokens" = "spentTokens" + ${input + cacheRead + cacheWrite + output}
    WHERE "id" IN (${requestId}, (SELECT "rootId" FROM "Request" WHERE "id" = ${requestId}))`;
  await tx.db.$executeRaw`
    WITH "scopes" ("kind", "name", "projectId") AS (
      VALUES ('org', '', NULL), ('project', ${`:${projectId}`}, ${projectId}), ('agent', ${`:${agentId}`}, ${projectId}),
        ('model', ${`:${projectId}:${model}`}, ${projectId})
      UNION ALL SELECT 'actor', ':' || "actorId", NULL FROM "Request" WHERE "id" = ${requestId}
      UNION ALL SELECT 'automation', ':' || "automationId", NULL FROM "Request" WHERE "id" = ${requestId} AND "automationId" IS NOT NULL
      UNION ALL SELECT 'task', ':' || "taskId", ${projectId} FROM "Run" WHERE "conversationId" = ${conversationId})
    INSERT INTO "DailyTotal"
      ("scope", "kind", "projectId", "day", "costMicros", "estimatedMicros", "input", "cacheRead", "cacheWrite", "output")
    SELECT "kind" || "name", "kind", "projectId", ${day}, ${cost}, ${row.estimated ? cost : 0}, ${input}, ${cacheRead}, ${cacheWrite}, ${output}
    FROM "scopes" WHERE true
    ON CONFLICT ("scope", "day") DO UPDATE SET
      "costMicros" = "DailyTotal"."costMicros" + excluded."costMicros",
      "estimatedMicros" = "DailyTotal"."estimatedMicros" + excluded."estimatedMicros",
      "input" = "DailyTotal"."input" + excluded."input",
      "cacheRead" = "DailyTotal"."cacheRead" + excluded."cacheRead",
      "cacheWrite" = "DailyTotal"."cacheWrite" + excluded."cacheWrite",
      "output" = "DailyTotal"."output" + excluded."output"`;
  tx.emit({ type: "changed", resource: "usage", id: "org" });
}

/** A provider's fees get a row of their own, beside that of the call's tokens. */
export function recordSearches(
  tx: Tx,
  bill: Omit<Bill, "id" | "tokens" | "rates">,
  count: number,
  microsEach: number,
): Promise<void> {
  const rates = uncached(microsEach * 1e6, 0);
  return recordCharge(tx, { ...bill, id: newId(), unit: "searches", tokens: uncached(count, 0), rates });
}

export const allSums = {
  costMicros: true,
  estimatedMicros: true,
  input: true,
  cacheRead: true,
  cacheWrite: true,
  output: true,
} as const;

export type Sums = Partial<Record<keyof typeof allSums, bigint | number | null>>;

/** Adds the rows up. With `less`, takes those away. */
export function toSpend(rows: Sums[], less: Sums[] = []): Spend {
  const add = (some: Sums[], field: keyof Sums): number => some.reduce((sum, row) => sum + Number(row[field] ?? 0), 0);
  const of = (field: keyof Sums): number => add(rows, field) - add(less, field);
  return {
    costMicros: of("costMicros"),
    estimatedMicros: of("estimatedMicros"),
    tokens: { input: of("input"), cacheRead: of("cacheRead"), cacheWrite: of("cacheWrite"), output: of("output") },
  };
}

export async function spendThisMonth(store: Store): Promise<Spend> {
  const where = { scope: "org", day: { gt: monthOf(await today(store)) } };
  return toSpend([(await store.read.dailyTotal.aggregate({ where, _sum: allSums }))._sum]);
}

export async function costByConversation(db: Db, conversationIds: string[]): Promise<Map<string, number>> {
  if (conversationIds.length === 0) return new Map();
  const groups = await db.charge.groupBy({
    by: ["conversationId"],
    where: { conversationId: { in: conversationIds } },
    _sum: { costMicros: true },
  });
  return new Map(groups.map(({ conversationId, _sum }) => [conversationId, Number(_sum.costMicros)]));
}

/** Failed tries and compaction count too, towards the turn that caused them. */
export async function costOfTurns(db: Db, conversationId: string, turnIds: string[]): Promise<TurnCost[]> {
  const groups = await db.charge.groupBy({
    by: ["turnId", "estimated", "unit"],
    where: { conversationId, turnId: { in: turnIds } },
    _sum: { costMicros: true, input: true, cacheRead: true, cacheWrite: true, output: true },
  });
  return [...groupBy(groups, ({ turnId }) => turnId as string)].map(([turnId, own]) => {
    const sums = own.map(({ estimated, unit, _sum }) => ({
      ...(unit === "tokens" && _sum),
      costMicros: _sum.costMicros,
      estimatedMicros: estimated ? _sum.costMicros : 0,
    }));
    return { turnId, ...toSpend(sums) };
  });
}
