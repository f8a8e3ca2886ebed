import type { Cause } from "../meter/requests.ts";
import type { Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Automation, Firing, FiringStatus } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { announceAutomation } from "./rows.ts";

export const underWay = { status: { in: ["running", "asking"] as FiringStatus[] } };

export type Occasion = Pick<Firing, "source"> &
  Partial<Pick<Firing, "key" | "dueAt" | "skipped" | "isCatchUp">> & { outside?: Entry["outside"]; cause?: Cause };

function columnsOf(
  { id: automationId }: Automation,
  { outside, cause, key, dueAt = new Date(), ...rest }: Occasion,
): Pick<Firing, "id" | "automationId" | "key" | "dueAt" | "source"> {
  const id = newId();
  return { id, automationId, key: key ?? id, dueAt, ...rest };
}

/** Puts a run in line. */
export async function addFiring(tx: Tx, automation: Automation, occasion: Occasion): Promise<Firing> {
  const { waiting } = limits.automation;
  const isFull =
    occasion.source !== "schedule" &&
    (await tx.db.firing.count({ where: { automationId: automation.id, status: "waiting" } })) >= waiting;
  if (isFull) throw new CadreError("limit_reached", `${waiting} runs are already waiting, which is the limit.`);
  announceAutomation(tx, automation);
  const brought = { outside: JSON.stringify(occasion.outside), cause: JSON.stringify(occasion.cause) };
  return tx.db.firing.create({ data: { ...columnsOf(automation, occasion), ...brought, status: "waiting" } });
}

/** An occasion that gets no run still shows in the history. */
export async function skipFiring(tx: Tx, automation: Automation, occasion: Occasion, note: string): Promise<void> {
  announceAutomation(tx, automation);
  await tx.db.firing.createMany({
    data: { ...columnsOf(automation, occasion), status: "skipped", note, endedAt: new Date() },
  });
}

/** What a webhook or a task brought stays in line. A time of the schedule would be stale by the time it is resumed. */
export async function pauseAutomation(tx: Tx, automation: Automation, pauseNote?: string): Promise<void> {
  const { id } = automation;
  await tx.db.automation.updateMany({
    where: { id },
    data: { isPaused: true, nextRunAt: null, pauseNote, owesNote: Boolean(pauseNote) },
  });
  if (automation.cron)
    await tx.db.firing.updateMany({
      where: { automationId: id, status: "waiting", source: "schedule" },
      data: { status: "skipped", note: "It was paused.", endedAt: new Date() },
    });
  announceAutomation(tx, automation);
}

export type Verdict = { status: "done" | "quiet" | "failed" | "stopped"; note?: string };

/** Too many failures in a row pause it. A run that was stopped counts for nothing. */
export async function endFiring(tx: Tx, { id, automationId }: Firing, { status, note }: Verdict): Promise<void> {
  const endedAt = new Date();
  const { count } = await tx.db.firing.updateMany({
    where: { id, endedAt: null },
    data: { status, note: note && storable(note), endedAt, outside: null, steps: null },
  });
  if (count === 0) return;
  const failures = status === "stopped" ? undefined : status === "failed" ? { increment: 1 } : 0;
  const automation = await tx.db.automation.update({
    where: { id: automationId },
    data: { failures, lastStatus: status, lastRunAt: endedAt },
  });
  await tx.db.firing.deleteMany({
    where: { automationId, endedAt: { lt: new Date(+endedAt - limits.automation.keptMs) } },
  });
  announceAutomation(tx, automation);
  if (automation.failures >= limits.automation.failures && !automation.isPaused)
    await pauseAutomation(
      tx,
      automation,
      storable(`It failed ${automation.failures} times in a row. The last time: ${note}`),
    );
}
