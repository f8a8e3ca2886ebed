import { CadreError } from "../protocol/errors.ts";
import type { Db } from "../store/store.ts";
import { nextStartOf } from "./calendar.ts";
import { formatDollars } from "./pricing.ts";
import { type Ceiling, type Measured, splitScope } from "./standings.ts";

/** How the one refusal begins that everyone in a channel may read. */
export const channelsOwn = "This channel's";

/** `owner` is a possessive, or "The" for the org. */
export function nameOf(owner: string, { period, unit }: Ceiling): string {
  const budget = unit === "usd" ? "budget" : "token budget";
  if (!period) return `The ${budget} for one request`;
  return `${owner} ${{ day: "daily", week: "weekly", month: "monthly" }[period]} ${budget}`;
}

export async function ownerOf(db: Db, scope: string): Promise<string> {
  const [kind, id] = splitScope(scope);
  if (kind === "project") return `${(await db.project.findUnique({ where: { id } }))?.key}'s`;
  if (kind === "actor") return `${(await db.person.findUnique({ where: { id } }))?.name}'s`;
  if (kind === "automation") return "The automation's";
  if (kind !== "agent") return "The";
  const agent = await db.agent.findUnique({ where: { id }, include: { project: true } });
  return `${agent?.project.key}/${agent?.handle}'s`;
}

export function figuresOf({ unit, spent, limit }: Measured): string {
  if (unit === "usd") return `${formatDollars(spent)} of ${formatDollars(limit)} is spent`;
  return `${spent.toLocaleString("en-US")} of ${limit.toLocaleString("en-US")} tokens are used`;
}

export async function budgetSpent(db: Db, standing: Measured, day: string): Promise<CadreError> {
  const { scope, period } = standing;
  const isChannels = scope.startsWith("actor:");
  const name = nameOf(isChannels ? channelsOwn : await ownerOf(db, scope), standing);
  const where = scope.startsWith("automation:") ? "on the automation's page" : "in Settings → Budget";
  const remedy = period
    ? `It starts afresh on ${nextStartOf(period, day)}, and an admin can raise it ${where}.`
    : "A new message or Resume begins another, and an admin can raise it in Settings → Budget.";
  return new CadreError(
    "budget_spent",
    `${name} has no room for another model call: ${figuresOf(standing)}. ${remedy}`,
  );
}
