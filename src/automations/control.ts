import type { KeyContext } from "../chat/keys.ts";
import type { Origin } from "../chat/messages.ts";
import { stopWork } from "../chat/stopping.ts";
import { requireUnpaused, writeLimits } from "../meter/budget.ts";
import { nextHop } from "../meter/requests.ts";
import { projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { AutomationChange, Firing } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Automation } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { addFiring, pauseAutomation, underWay } from "./firings.ts";
import { presentFirings } from "./read.ts";
import { announceAutomation, noSuchAutomation, requireAuthor, requireAuthority, requireAutomation } from "./rows.ts";
import { setMonthlyUsd } from "./save.ts";
import { timesOf } from "./schedule.ts";
import { dropSecret, issueSecret } from "./secrets.ts";

/** A write on the row as it stands by then. */
async function writeOn<T>(
  store: Store,
  actor: Actor,
  id: string,
  work: (tx: Tx, automation: Automation) => Promise<T>,
  once?: string,
): Promise<T> {
  await requireAutomation(store, actor, id);
  return store.write(
    async (tx) => {
      const automation = await tx.db.automation.findUnique({ where: { id } });
      if (!automation) throw noSuchAutomation();
      announceAutomation(tx, automation);
      return work(tx, automation);
    },
    { once },
  );
}

/** A schedule goes on from now. A single time that passed meanwhile is due at once, unless it has had its run. */
async function resume(tx: Tx, { id, cron, at, timeZone }: Automation): Promise<void> {
  const hasRun = at && (await tx.db.firing.count({ where: { automationId: id, key: at.toISOString() } })) > 0;
  const [nextRunAt] = cron ? await timesOf({ cron, timeZone }, { after: new Date(), most: 1 }) : hasRun ? [] : [at];
  await tx.db.automation.updateMany({
    where: { id },
    data: { isPaused: false, pauseNote: null, owesNote: false, failures: 0, nextRunAt },
  });
}

/** A run that is under way when it is paused goes on to its end. */
export function changeAutomation(
  store: Store,
  actor: Actor,
  id: string,
  { paused, monthlyUsd }: AutomationChange,
): Promise<void> {
  return writeOn(store, actor, id, async (tx, automation) => {
    if (monthlyUsd !== undefined) await setMonthlyUsd(tx, actor, id, monthlyUsd);
    if (paused === undefined || paused === automation.isPaused) return;
    if (paused) return pauseAutomation(tx, automation);
    requireAuthor(actor, automation);
    await resume(tx, automation);
  });
}

/** It works while the automation is paused too. Asking again while one waits is asking for that one. */
export async function runNow(store: Store, actor: Actor, id: string, origin?: Origin): Promise<Firing> {
  await requireUnpaused(store);
  const project = await projectById(store, (await requireAutomation(store, actor, id)).projectId);
  const fire = async (tx: Tx, automation: Automation): Promise<Firing> => {
    requireAuthor(actor, automation);
    await requireAuthority(tx.db, actor, project);
    const row =
      (await tx.db.firing.findFirst({ where: { automationId: id, status: "waiting", source: "person" } })) ??
      (await addFiring(tx, automation, { source: "person", cause: origin && nextHop(origin.cause) }));
    return (await presentFirings(tx.db, [row]))[0] as Firing;
  };
  return writeOn(store, actor, id, fire, origin?.callId);
}

export function rotateWebhook({ store, vault }: KeyContext, actor: Actor, id: string): Promise<void> {
  return writeOn(store, actor, id, (tx, automation) => {
    requireAuthor(actor, automation);
    if (!automation.secretHash) throw new CadreError("conflict", "This automation has no webhook.");
    return issueSecret(tx, vault, id);
  });
}

async function forget(tx: Tx, vault: Vault, id: string): Promise<void> {
  await dropSecret(tx, vault, id);
  await writeLimits(tx, `automation:${id}`, { monthlyUsd: null });
  await tx.db.automation.deleteMany({ where: { id } });
}

/** Its run is stopped, and its threads stay. */
export function deleteAutomation({ store, vault }: KeyContext, actor: Actor, id: string): Promise<void> {
  return writeOn(store, actor, id, async (tx) => {
    const firing = await tx.db.firing.findFirst({ where: { automationId: id, ...underWay } });
    if (firing?.conversationId) await stopWork(tx, firing.conversationId);
    await forget(tx, vault, id);
  });
}

/** Those of a project that is going for good. */
export async function forgetAutomations({ store, vault }: KeyContext, projectId: string): Promise<void> {
  for (const { id } of await store.read.automation.findMany({ where: { projectId }, select: { id: true } }))
    await store.write((tx) => forget(tx, vault, id));
}
