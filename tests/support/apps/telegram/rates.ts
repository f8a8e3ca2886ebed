import { Refusal } from "./wire.ts";

const slowDown = (seconds: number): Refusal =>
  new Refusal(429, `Too Many Requests: retry after ${seconds}`, { retry_after: seconds });

/** One budget for sends and edits: 30 a second in all, 20 a minute in a group, 1 a second in private, each with a burst. */
export class Rates {
  readonly #buckets = new Map<string, { left: number; at: number }>();
  readonly #pausedUntil = new Map<string, number>();

  spend(chatId: string): void {
    const budgets = [
      { name: "all", burst: 30, perSecond: 30 },
      { name: chatId, burst: 20, perSecond: Number(chatId) > 0 ? 1 : 1 / 3 },
    ];
    const at = performance.now();
    const levels = budgets.map(({ name, burst, perSecond }) => {
      const before = this.#buckets.get(name) ?? { left: burst, at };
      const left = Math.min(burst, before.left + ((at - before.at) / 1000) * perSecond);
      if (left < 1) throw slowDown(Math.ceil((1 - left) / perSecond));
      return { name, left };
    });
    for (const { name, left } of levels) this.#buckets.set(name, { left: left - 1, at });
  }

  pause(chatId: string, seconds: number): Refusal {
    this.#pausedUntil.set(chatId, performance.now() + seconds * 1000);
    return slowDown(seconds);
  }

  /** The refusal for a call that comes before a pause is over. Timers may fire a hair early. */
  tooSoon(chatId: string): Refusal | undefined {
    const leftMs = (this.#pausedUntil.get(chatId) ?? 0) - performance.now();
    return leftMs > 10 ? slowDown(Math.ceil(leftMs / 1000)) : undefined;
  }
}
