import type { PlannedCall } from "../meter/meter.ts";
import type { Provider } from "../protocol/models.ts";

type Lane = PlannedCall["lane"];

/** Past this, a provider that was slowed counts as recovered. */
const fullSpeed = 64;

type Waiter = { go(): void; hearOfHold(holdMs: number): void };

/** The calls to one provider: how many may be under way, and who goes next. */
class Gate {
  atOnce = Number.POSITIVE_INFINITY;
  /** Halved by a rate limit, and raised by one for each call that then gets through. */
  #pace = Number.POSITIVE_INFINITY;
  #underWay = 0;
  #hold: { until: number; timer: NodeJS.Timeout } | undefined;
  readonly #waiting: Record<Lane, Set<Waiter>> = { chat: new Set(), run: new Set() };

  get #isOpen(): boolean {
    return !this.#hold && this.#underWay < Math.min(this.atOnce, this.#pace);
  }

  async enter({ lane, signal, onWait, impatience }: Passage): Promise<void> {
    signal.throwIfAborted();
    this.#admit();
    if (this.#isOpen) return void this.#underWay++;
    await new Promise<void>((resolve, reject) => {
      const leaveLine = (): void => {
        this.#waiting[lane].delete(waiter);
        signal.removeEventListener("abort", giveUp);
      };
      const giveUp = (): void => {
        leaveLine();
        reject(signal.reason);
      };
      const waiter: Waiter = {
        go() {
          leaveLine();
          resolve();
        },
        hearOfHold(holdMs) {
          if (!impatience || holdMs <= impatience.longestHoldMs) return;
          leaveLine();
          reject(impatience.failure(holdMs));
        },
      };
      signal.addEventListener("abort", giveUp, { once: true });
      this.#waiting[lane].add(waiter);
      onWait();
      if (this.#hold) waiter.hearOfHold(this.#hold.until - performance.now());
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
    for (const waiter of [...this.#waiting.chat, ...this.#waiting.run]) waiter.hearOfHold(holdMs);
  }

  #admit(): void {
    for (const line of [this.#waiting.chat, this.#waiting.run]) {
      for (const waiter of line) {
        if (!this.#isOpen) return;
        this.#underWay++;
        waiter.go();
      }
    }
  }
}

export type Passage = {
  provider: Pick<Provider, "id" | "callsAtOnce">;
  lane: Lane;
  signal: AbortSignal;
  onWait(): void;
  /** For a caller with somewhere else to go, which fails at once when the provider is closed for longer. */
  impatience?: { longestHoldMs: number; failure(holdMs: number): Error };
};

/** A provider's limits are shared by all who call it, so they wait together, and chat goes first. */
export class Traffic {
  readonly #gates = new Map<string, Gate>();

  /** Runs `call` when it may go. `holdAfter` says for how long its outcome closes the provider to everyone, if at all. */
  async pass<T>(passage: Passage, call: () => Promise<T>, holdAfter: (outcome: T) => number | undefined): Promise<T> {
    const { provider } = passage;
    const gate = this.#gates.get(provider.id) ?? new Gate();
    this.#gates.set(provider.id, gate);
    gate.atOnce = provider.callsAtOnce ?? Number.POSITIVE_INFINITY;
    await gate.enter(passage);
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
