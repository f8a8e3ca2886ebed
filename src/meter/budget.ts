import { requireAdmin } from "../access/rights.ts";
import { requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Budget, BudgetChange, Limits, LimitsChange } from "../protocol/meter.ts";
import { cachedUntilChange } from "../store/cache.ts";
import { definePreference } from "../store/preferences.ts";
import type { Store, Tx } from "../store/store.ts";

export const orgBudget = definePreference<Budget>("budget", "budget", limits.spend);

export const orgPaused = definePreference("paused", "budget", false);

export const pausedNote = "The whole org is paused. An admin can let it go on in Settings → Budget.";

export async function requireUnpaused(store: Store): Promise<void> {
  if (await orgPaused.get(store)) throw new CadreError("org_paused", pausedNote);
}

/** Every other budget, by its scope: `project:ID`, `agent:ID`, `automation:ID`, or `actor:ID` for a channel. */
export const scopedBudgets = cachedUntilChange("budget", async (db) => {
  const rows = await db.budget.findMany();
  return {
    byScope: new Map<string, Limits>(rows.map(({ scope, limits }) => [scope, JSON.parse(limits)])),
    /** Which of these applies to a call, only its request says. */
    hasByRequest: rows.some(({ scope }) => /^(actor|automation):/.test(scope)),
  };
});

function changed<T extends Limits>(before: T, change: LimitsChange): T {
  return Object.fromEntries(Object.entries({ ...before, ...change }).filter(([, value]) => value !== null)) as T;
}

export function setBudget(store: Store, actor: Actor, change: BudgetChange): Promise<Budget> {
  requireAdmin(actor, "change the budget");
  return store.write(async (tx) => {
    const budget = changed(await orgBudget.read(tx.db), change);
    await orgBudget.set(tx, budget);
    return budget;
  });
}

/** For callers that have checked the actor's rights. */
export async function writeLimits(tx: Tx, scope: string, change: LimitsChange): Promise<Limits> {
  const before = await tx.db.budget.findUnique({ where: { scope } });
  const after = changed<Limits>(JSON.parse(before?.limits ?? "{}"), change);
  await tx.db.budget.deleteMany({ where: { scope } });
  if (Object.keys(after).length > 0) await tx.db.budget.createMany({ data: { scope, limits: JSON.stringify(after) } });
  tx.emit({ type: "changed", resource: "budget", id: "org" });
  return after;
}

/** Those of a project that is about to go for good, and of its agents. */
export async function forgetBudgets(tx: Tx, projectId: string): Promise<void> {
  const agents = await tx.db.agent.findMany({ where: { projectId }, select: { id: true } });
  for (const scope of [`project:${projectId}`, ...agents.map(({ id }) => `agent:${id}`)]) {
    await tx.db.budget.deleteMany({ where: { scope } });
    await tx.db.budgetAlert.deleteMany({ where: { key: { gt: `${scope} `, lt: `${scope}!` } } });
  }
  tx.emit({ type: "changed", resource: "budget", id: "org" });
}

export type BudgetOwner = { key: string; handle?: string } | { channelId: string };

async function scopeOf(store: Store, actor: Actor, owner: BudgetOwner): Promise<string> {
  if ("channelId" in owner) {
    requireAdmin(actor, "see a channel's budget");
    if (await store.read.channel.findUnique({ where: { id: owner.channelId } })) return `actor:${owner.channelId}`;
    throw new CadreError("not_found", "There is no such channel.");
  }
  const { id, key, agents } = await requireProject(store, actor, owner.key);
  if (owner.handle === undefined) return `project:${id}`;
  const agent = agents.find(({ handle }) => handle === owner.handle);
  if (!agent) throw new CadreError("not_found", `${key} has no @${owner.handle}.`);
  return `agent:${agent.id}`;
}

export async function getLimits(store: Store, actor: Actor, owner: BudgetOwner): Promise<Limits> {
  const scope = await scopeOf(store, actor, owner);
  return (await scopedBudgets(store)).byScope.get(scope) ?? {};
}

export async function setLimits(store: Store, actor: Actor, owner: BudgetOwner, change: LimitsChange): Promise<Limits> {
  requireAdmin(actor, "change a budget");
  const scope = await scopeOf(store, actor, owner);
  return store.write((tx) => writeLimits(tx, scope, change));
}
