import type { Tokens } from "../protocol/meter.ts";
import type { Reservation } from "../store/generated/client.ts";
import { insert } from "../store/insert.ts";
import type { Db, Tx } from "../store/store.ts";
import { dayOf, monthOf } from "./calendar.ts";
import { costOf, type Rates, uncached } from "./pricing.ts";

/** What a model call is charged to. */
export type Scopes = Pick<Reservation, "projectId" | "agentId" | "requestId" | "conversationId">;

type Bill = Scopes & {
  id: string;
  model: string;
  /** What `tokens` counts, if not tokens. */
  unit?: string | null;
  tokens: Tokens;
  rates: Rates;
  estimated: boolean;
};

/** Adds a ledger row, with its rates frozen, and the totals that budgets and charts read. */
export async function recordCharge(tx: Tx, { unit, tokens, rates, ...row }: Bill): Promise<void> {
  const cost = costOf(tokens, rates);
  const createdAt = new Date();
  const { input, cacheRead, cacheWrite, output } = unit ? uncached(0, 0) : tokens;
  await insert(tx.db, "Charge", {
    ...row,
    ...tokens,
    unit: unit ?? "tokens",
    rates: JSON.stringify(rates),
    costMicros: cost,
    createdAt,
  });
  await tx.db.$executeRaw`UPDATE "Request" SET "spentMicros" = "spentMicros" + ${cost} WHERE "id" = ${row.requestId}`;
  await tx.db.$executeRaw`
    WITH "scopes" ("scope") AS (VALUES ('org'), (${`project:${row.projectId}`}), (${`agent:${row.agentId}`})
      UNION ALL SELECT 'actor:' || p."id" FROM "Request" r JOIN "Person" p ON p."id" = r."actorId"
      WHERE r."id" = ${row.requestId} AND p."monthlyMicros" IS NOT NULL)
    INSERT INTO "DailyTotal" ("scope", "day", "costMicros", "estimatedMicros", "input", "cacheRead", "cacheWrite", "output")
    SELECT "scope", ${dayOf(createdAt)}, ${cost}, ${row.estimated ? cost : 0}, ${input}, ${cacheRead}, ${cacheWrite}, ${output}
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

export async function spendThisMonth(db: Db): Promise<{ costMicros: number; estimatedMicros: number; tokens: Tokens }> {
  const { _sum: sum } = await db.dailyTotal.aggregate({
    where: { scope: "org", day: { gt: monthOf(new Date()) } },
    _sum: { costMicros: true, estimatedMicros: true, input: true, cacheRead: true, cacheWrite: true, output: true },
  });
  return {
    costMicros: Number(sum.costMicros),
    estimatedMicros: Number(sum.estimatedMicros),
    tokens: {
      input: Number(sum.input),
      cacheRead: Number(sum.cacheRead),
      cacheWrite: Number(sum.cacheWrite),
      output: Number(sum.output),
    },
  };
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
