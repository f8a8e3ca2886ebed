import { Readable } from "node:stream";
import { setImmediate as nextTick } from "node:timers/promises";
import type { Actor } from "../protocol/access.ts";
import type { UsageRange } from "../protocol/meter.ts";
import { Prisma } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { addDays } from "./calendar.ts";
import type { Rates } from "./pricing.ts";
import { type Extent, extentOf } from "./usage.ts";

const batchSize = 1000;

const header = [
  ...["time", "day", "project", "agent", "task", "model", "unit", "input", "cache_read", "cache_write", "output"],
  ...["input_usd_per_million", "cache_read_usd_per_million", "cache_write_usd_per_million", "output_usd_per_million"],
  ...["cost_usd", "estimated"],
];

type Line = Record<"id" | "day" | "model" | "unit" | "rates", string> &
  Record<"project" | "agent" | "task", string | null> &
  Record<"input" | "cacheRead" | "cacheWrite" | "output" | "costMicros", bigint | number> & {
    createdAt: Date;
    estimated: boolean;
  };

const dollars = (micros: bigint | number): string => (Number(micros) / 1e6).toFixed(6);

function toRecord(line: Line): (string | null)[] {
  const buckets = ["input", "cacheRead", "cacheWrite", "output"] as const;
  const rates: Rates = JSON.parse(line.rates);
  return [
    ...[line.createdAt.toISOString(), line.day, line.project, line.agent, line.task, line.model, line.unit],
    ...buckets.map((bucket) => String(line[bucket])),
    ...buckets.map((bucket) => dollars(rates[bucket])),
    dollars(line.costMicros),
    String(Boolean(line.estimated)),
  ];
}

async function* recordsOf(db: Db, { from, to, projectId }: Extent): AsyncGenerator<(string | null)[]> {
  yield header;
  const isVisible = projectId ? Prisma.sql`c."projectId" IN (${Prisma.join(["", ...projectId.in])})` : Prisma.sql`true`;
  for (let day = from, after = ""; day <= to; ) {
    const lines = await db.$queryRaw<Line[]>`
      SELECT c.*, p."key" AS "project", a."handle" AS "agent", t."key" AS "task" FROM "Charge" c
      LEFT JOIN "Project" p ON p."id" = c."projectId" LEFT JOIN "Agent" a ON a."id" = c."agentId"
      LEFT JOIN "Run" r ON r."conversationId" = c."conversationId" LEFT JOIN "Task" t ON t."id" = r."taskId"
      WHERE c."day" = ${day} AND c."id" > ${after} AND ${isVisible} ORDER BY c."id" LIMIT ${batchSize}`;
    yield* lines.map(toRecord);
    [day, after] = lines.length === batchSize ? [day, (lines.at(-1) as Line).id] : [addDays(day, 1), ""];
    await nextTick();
  }
}

/** The ledger itself, a line for each call. A name that a spreadsheet would take for a formula is kept as text. */
export async function exportLedger(
  store: Store,
  actor: Actor,
  range: UsageRange,
): Promise<{ name: string; csv: Readable }> {
  const extent = await extentOf(store, actor, range);
  const { stringify } = await import("csv-stringify");
  const csv = Readable.from(recordsOf(store.read, extent)).compose(stringify({ bom: true, escape_formulas: true }));
  return { name: `cadre-usage-${extent.from}-to-${extent.to}.csv`, csv };
}
