import { isAdmin } from "../access/rights.ts";
import type { KeyContext } from "../chat/keys.ts";
import { today } from "../meter/calendar.ts";
import { ceilingsOf, measure } from "../meter/standings.ts";
import { projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Automation, AutomationFilter, AutomationSummary, Firing, FiringStatus } from "../protocol/automations.ts";
import type { List } from "../protocol/common.ts";
import type { Firing as FiringRow, Automation as Row } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { projectForThread } from "../threads/threads.ts";
import { definitionOf, outOfTrash, requireAuthor, requireAutomation } from "./rows.ts";
import { readSecret } from "./secrets.ts";

const pageSize = { automations: 100, firings: 30 };

async function toSummary(store: Store, row: Row, author: AutomationSummary["author"]): Promise<AutomationSummary> {
  const { steps: _, ...definition } = definitionOf(row, await projectById(store, row.projectId));
  return {
    ...definition,
    id: row.id,
    author,
    paused: row.isPaused,
    nextRunAt: row.nextRunAt?.toISOString(),
    lastRun: row.lastRunAt ? { status: row.lastStatus as FiringStatus, at: row.lastRunAt.toISOString() } : undefined,
  };
}

const named = { select: { id: true, name: true } };

/** Newest first: the actor's own, and for an admin everyone's, unless `onlyOwn`. */
export async function listAutomations(
  store: Store,
  actor: Actor,
  { project, cursor, onlyOwn }: AutomationFilter & { onlyOwn?: boolean },
): Promise<List<AutomationSummary>> {
  const rows = await store.read.automation.findMany({
    where: {
      projectId: project && (await projectForThread(store, actor, project)).id,
      authorId: isAdmin(actor) && !onlyOwn ? undefined : actor.id,
      id: { lt: cursor },
      ...outOfTrash,
    },
    include: { author: named },
    orderBy: { id: "desc" },
    take: pageSize.automations + 1,
  });
  const items = await Promise.all(rows.slice(0, pageSize.automations).map((row) => toSummary(store, row, row.author)));
  return { items, next: rows.length > items.length ? items.at(-1)?.id : undefined };
}

/** With `origin`, the hub's address as the caller knows it, the author is given the webhook's. */
export async function getAutomation(ctx: KeyContext, actor: Actor, id: string, origin?: string): Promise<Automation> {
  const { store } = ctx;
  const row = await requireAutomation(store, actor, id);
  const scope = `automation:${id}`;
  const budget = await store.read.budget.findUnique({ where: { scope } });
  const [month] = await measure(store.read, ceilingsOf(scope, JSON.parse(budget?.limits ?? "{}")), await today(store));
  const author = await store.read.person.findUniqueOrThrow({ where: { id: row.authorId }, ...named });
  const seen = {
    ...(await toSummary(store, row, author)),
    monthlyUsd: (month?.limit ?? 0) / 1e6,
    spentMicros: month?.spent ?? 0,
  };
  if (row.authorId !== actor.id) return seen;
  const secret = origin && (await readSecret(ctx, id));
  return {
    ...seen,
    steps: definitionOf(row, await projectById(store, row.projectId)).steps,
    pauseNote: row.pauseNote ?? undefined,
    webhookUrl: secret && `${origin}/hooks/${secret}`,
  };
}

export async function presentFirings(db: Db, rows: Omit<FiringRow, "outside" | "steps">[]): Promise<Firing[]> {
  const requests = await db.request.findMany({
    where: { id: { in: rows.flatMap(({ requestId }) => requestId ?? []) } },
  });
  return rows.map(({ id, source, status, skipped, ...row }) => ({
    ...{ id, source, status, skipped },
    dueAt: row.dueAt.toISOString(),
    startedAt: row.startedAt?.toISOString(),
    endedAt: row.endedAt?.toISOString(),
    note: row.note ?? undefined,
    costMicros: Number(requests.find((request) => request.id === row.requestId)?.spentMicros ?? 0),
    conversationId: row.conversationId ?? undefined,
    seq: row.seq ?? undefined,
  }));
}

/** Newest first. */
export async function listFirings(store: Store, actor: Actor, id: string, cursor?: string): Promise<List<Firing>> {
  requireAuthor(actor, await requireAutomation(store, actor, id));
  const rows = await store.read.firing.findMany({
    where: { automationId: id, id: { lt: cursor } },
    omit: { outside: true, steps: true },
    orderBy: { id: "desc" },
    take: pageSize.firings + 1,
  });
  const items = await presentFirings(store.read, rows.slice(0, pageSize.firings));
  return { items, next: rows.length > items.length ? items.at(-1)?.id : undefined };
}
