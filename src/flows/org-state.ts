import { requireAdmin } from "../access/rights.ts";
import { stopWork } from "../chat/stopping.ts";
import { orgPaused } from "../meter/budget.ts";
import { orgTimeZone } from "../meter/calendar.ts";
import type { Actor } from "../protocol/access.ts";
import type { OrgState } from "../protocol/meter.ts";
import type { Store } from "../store/store.ts";
import { pauseWithOrg } from "../tasks/org-pause.ts";

export async function getOrgState(store: Store): Promise<OrgState> {
  return { paused: await orgPaused.get(store), timeZone: await orgTimeZone.get(store) };
}

/** Pausing ends every step under way, as Stop does. */
export async function changeOrgState(
  store: Store,
  actor: Actor,
  { paused, timeZone }: Partial<OrgState>,
): Promise<OrgState> {
  requireAdmin(actor, "pause the org or change its time zone");
  await store.write(async (tx) => {
    if (timeZone) await orgTimeZone.set(tx, timeZone);
    if (paused !== undefined) await orgPaused.set(tx, paused);
    if (!paused) return;
    await pauseWithOrg(tx);
    const turns = await tx.db.turn.findMany({ where: { status: "running" }, select: { conversationId: true } });
    for (const { conversationId } of turns) await stopWork(tx, conversationId);
  });
  return getOrgState(store);
}
