import type { Logger } from "pino";
import { requireAdmin } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Hours } from "../protocol/meter.ts";
import { cachedUntilChange } from "../store/cache.ts";
import { definePreference } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";
import { dayIn, monthOf, orgTimeZone, today } from "./calendar.ts";

/** A crash loses at most this much of a sandbox's time. */
const tickMs = 2000;

export const hoursAllowance = definePreference<Hours>("hours", "budget", {
  monthlyHours: limits.containerHours.monthly,
});

export async function setHours(store: Store, actor: Actor, hours: Hours): Promise<Hours> {
  requireAdmin(actor, "change the hours allowance");
  await store.write((tx) => hoursAllowance.set(tx, hours));
  return hours;
}

/** Milliseconds, by month: this one, and those on either side, which it may be in another time zone or a moment later. */
const recorded = cachedUntilChange("hours", async (db) => {
  const month = { gte: monthOf(dayIn("UTC", Date.now() - 86_400_000)) };
  const groups = await db.sandboxTime.groupBy({ by: ["month"], where: { month }, _sum: { millis: true } });
  return new Map(groups.map(({ month, _sum }) => [month, Number(_sum.millis)]));
});

type Life = { sandboxId: string; projectId: string; engine: string; countedTo: number };

/** The ledger of sandbox lifetimes. It adds up short ticks, so a crash, a sleep or a new month needs no repair. */
export class HoursLedger {
  readonly #store: Store;
  readonly #log: Logger;
  readonly #lives = new Set<Life>();
  #recording: Promise<void> = Promise.resolve();

  constructor(store: Store, log: Logger) {
    this.#store = store;
    this.#log = log;
  }

  /** Starts counting a sandbox, and returns the way to stop. */
  count(sandbox: Omit<Life, "countedTo">): () => Promise<void> {
    const life = { ...sandbox, countedTo: performance.now() };
    const timer = setInterval(() => this.#record(life), tickMs).unref();
    this.#lives.add(life);
    return async () => {
      clearInterval(timer);
      if (this.#lives.delete(life)) await this.#record(life);
    };
  }

  /** Includes the sandboxes that are still up. */
  async secondsThisMonth(): Promise<number> {
    await this.#recording;
    const live = [...this.#lives].reduce((sum, life) => sum + uncounted(life), 0);
    const millis = (await recorded(this.#store)).get(monthOf(await today(this.#store))) ?? 0;
    return Math.round(millis + live) / 1000;
  }

  async isSpent(): Promise<boolean> {
    const { monthlyHours } = await hoursAllowance.get(this.#store);
    return (await this.secondsThisMonth()) >= monthlyHours * 3600;
  }

  async requireAllowance(): Promise<void> {
    if (!(await this.isSpent())) return;
    const { monthlyHours } = await hoursAllowance.get(this.#store);
    throw new CadreError(
      "hours_spent",
      `This month's allowance of ${monthlyHours} container hours is spent. Raise it in Settings → Hours to carry on.`,
    );
  }

  #record(life: Life): Promise<void> {
    const { sandboxId, projectId, engine } = life;
    const millis = Math.round(uncounted(life));
    const endedAt = Date.now();
    life.countedTo = performance.now();
    this.#recording = this.#store
      .write(async (tx) => {
        for (const [month, part] of splitByMonth(await orgTimeZone.get(this.#store), endedAt - millis, endedAt)) {
          await tx.db.sandboxTime.upsert({
            where: { month_sandboxId: { month, sandboxId } },
            create: { month, sandboxId, projectId, engine, millis: part },
            update: { millis: { increment: part } },
          });
        }
        tx.emit({ type: "changed", resource: "hours", id: "org" });
      })
      .catch((err) => this.#log.error({ err }, "could not record a sandbox's time"));
    return this.#recording;
  }
}

/** Every time zone's midnight falls on a quarter of an hour, and a tick is far shorter than that. */
function splitByMonth(timeZone: string, from: number, to: number): [month: string, millis: number][] {
  const [first, last] = [monthOf(dayIn(timeZone, from)), monthOf(dayIn(timeZone, to))];
  if (first === last) return [[last, to - from]];
  const sinceMidnight = to % 900_000;
  return [
    [first, to - from - sinceMidnight],
    [last, sinceMidnight],
  ];
}

/** A gap of many ticks means that the machine slept, and the sandbox with it. A shorter one, that the hub was busy. */
function uncounted({ countedTo }: Life): number {
  const gapMs = performance.now() - countedTo;
  return gapMs > 15 * tickMs ? tickMs : gapMs;
}
