import type { BudgetStanding } from "../protocol/meter.ts";
import type { Tx } from "../store/store.ts";
import { startOf } from "./calendar.ts";
import type { Measured } from "./standings.ts";
import { figuresOf, nameOf, ownerOf } from "./wording.ts";

const warnAt = 0.8;

/** `more` is what calls that are not settled yet might add. */
export const isNear = ({ period, spent, limit }: Measured, more = 0): boolean =>
  Boolean(period) && spent + more >= warnAt * limit;

type Level = Exclude<BudgetStanding["level"], "fine">;

/** A new period, or a new limit, can be warned of again. */
export function alertKey({ scope, period = "day", unit, limit }: Measured, level: Level, day: string): string {
  return [scope, period, startOf(period, day), unit, limit, level].join(" ");
}

/** Once for each limit and level. `conversationId` is where the refusal has been said in place. */
export async function raiseAlert(
  tx: Tx,
  standing: Measured,
  level: Level,
  day: string,
  conversationId?: string,
): Promise<void> {
  // Its author is told, by the run that is refused.
  if (standing.scope.startsWith("automation:")) return;
  const key = alertKey(standing, level, day);
  if (!standing.period || (await tx.db.budgetAlert.findUnique({ where: { key } }))) return;
  const name = nameOf(await ownerOf(tx.db, standing.scope), standing);
  const text =
    level === "near"
      ? `${name} has passed ${warnAt * 100}%: ${figuresOf(standing)}.`
      : `${name} has no room for another model call, so work under it is pausing: ${figuresOf(standing)}. Raise it in Settings → Budget, then press Resume all.`;
  await tx.db.budgetAlert.createMany({ data: { key, text, isSpent: level === "spent", conversationId } });
  tx.emit({ type: "changed", resource: "alert", id: "org" });
}
