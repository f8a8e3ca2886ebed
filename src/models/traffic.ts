import type { PlannedCall } from "../meter/meter.ts";
import type { Provider } from "../protocol/models.ts";

type Lane = PlannedCall["lane"];

/** Past this, a provider that was slowed counts as recovered. */
const fullSpeed = 64;

/** The calls to one provider: how many may be under way, and who goes next. */
class Gate {
  atOnce = Number.POSITIVE_INFINITY;
  /** Halved by a rate limit, and raised by one for each call that then gets through. */
  #pace = Number.POSITIVE_INFINITY;
  #underWay = 0;
  #hold: { until: number; timer: NodeJS.Timeout } | undefined;
  readonly #waiting: Record<Lane, Set<() => void>> = { chat: new Set(), run: new Set() };

  get #isOpen(): boolean {
    return !this.#hold && this.#underWay < Math.min(this.atOnce, this.#pace);
  }

  async enter(lane: Lane, signal: AbortSignal, onWait: () => void): Promise<void> {
    signal.throwIfAborted();
    this.#admit();
    if (this.#isOpen) return void this.#underWay++;
    onWait();
    await new Promise<void>((resolve, reject) => {
      const giveUp = (): void => {
        this.#waiting[lane].delete(go);
        reject(signal.reason);
      };
      const go = (): void => {
        signal.removeEventListener("abort", giveUp);
        resolve();
      };
      signal.addEventListener("abort", giveUp, { once: true });
      this.#waiting[lane].add(go);
    });
  }

  leave(holdMs: number | undefined): void {
    if (holdMs === undefined) this.#pace = this.#pace >= fullSpeed ? Number.POSITIVE_INFINITY : this.#pace + 1;
    else this.#slowDown(holdMs);
    this.#underWay--;
    this.#admit();
  }

  #slowDown(holdMs: number): void {
    this.#pace = Math.max(1, Math.floor(Math.min(this.#pace, this.#underWay) / 2));
    const until = performance.now() + holdMs;
    if (this.#hold && this.#hold.until >= until) return;
    clearTimeout(this.#hold?.timer);
    const timer = setTimeout(() => {
      this.#hold = undefined;
      this.#admit();
    }, holdMs).unref();
    this.#hold = { until, timer };
  }

  #admit(): void {
    for (const line of [this.#waiting.chat, this.#waiting.run]) {
      for (const go of line) {
        if (!this.#isOpen) return;
        line.delete(go);
        this.#underWay++;
        go();
      }
    }
  }
}

export type Passage = {
  provider: Pick<Provider, "id" | "callsAtOnce">;
  lane: Lane;
  signal: AbortSignal;
  onWait(): void;
};

/** A provider's limits are shared by all who call it, so they wait together, and chat goes first. */
export class Traffic {
  readonly #gates = new Map<string, Gate>();

  /** Runs `call` when it may go. `holdAfter` says for how long its outcome closes the provider to everyone, if at all. */
  async pass<T>(passage: Passage, call: () => Promise<T>, holdAfter: (outcome: T) => number | undefined): Promise<T> {
    const { provider, lane, signal, onWait } = passage;
    const gate = this.#gates.get(provider.id) ?? new Gate();
    this.#gates.set(provider.id, gate);
    gate.atOnce = provider.callsAtOnce ?? Number.POSITIVE_INFINITY;
    await gate.enter(lane, signal, onWait);
    let holdMs: number | undefined;
    try {
      const outcome = await call();
      holdMs = holdAfter(outcome);
      return outcome;
    } finally {
      gate.leave(holdMs);
    }
  }
}
