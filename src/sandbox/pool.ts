import { EventEmitter, once } from "node:events";
import type { HoursLedger } from "../meter/hours.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { newId } from "../store/ids.ts";
import type { Engine, Launch } from "./engine.ts";
import { Sandbox } from "./sandbox.ts";

export type Want = Omit<Launch, "id"> & {
  projectId: string;
  audience: string;
  lane: "chat" | "run";
  /** The work that it is for: a turn's conversation, or the task whose check it runs. */
  conversationId?: string;
  taskId?: string;
};
export type Claim = { sandbox: Sandbox; release(): void };

/** Room for one sandbox, which serves one engine, project and audience for life. */
type Place = { serves: string; lane: Want["lane"] | null; sandbox: Promise<Sandbox>; idleTimer?: NodeJS.Timeout };

const allowanceCheckMs = 60_000;
const checksOfGrace = 5;

/** Keeps sandboxes within the engine's memory, hands them out one turn at a time, and removes idle ones. */
export class Pool {
  readonly #engines: { current(): Promise<Engine> };
  readonly #hours: HoursLedger;
  readonly #places = new Set<Place>();
  readonly #lifetimes = new Set<Promise<void>>();
  readonly #allowanceWatch: NodeJS.Timeout;
  #checksSinceSpent = 0;
  readonly #vacancies = new EventEmitter().setMaxListeners(0);

  constructor(engines: { current(): Promise<Engine> }, hours: HoursLedger) {
    this.#engines = engines;
    this.#hours = hours;
    this.#allowanceWatch = setInterval(() => this.#enforceAllowance(), allowanceCheckMs).unref();
  }

  async claim(want: Want): Promise<Claim> {
    for (;;) {
      const place = await this.#takePlace(want);
      const sandbox = await place.sandbox.catch((error) => {
        this.#vacate(place);
        throw error;
      });
      if (sandbox.alive) return { sandbox, release: () => this.#release(place, sandbox) };
      this.#vacate(place);
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#allowanceWatch);
    for (const place of this.#places) this.#vacate(place);
    await Promise.all(this.#lifetimes);
  }

  /** Once the allowance is spent, neither a long command nor a steady chat keeps a sandbox for five minutes more. */
  async #enforceAllowance(): Promise<void> {
    const isSpent =
      this.#places.size > 0 &&
      (await this.#hours.requireAllowance().then(
        () => false,
        (error) => error instanceof CadreError,
      ));
    this.#checksSinceSpent = isSpent ? this.#checksSinceSpent + 1 : 0;
    if (this.#checksSinceSpent >= checksOfGrace) for (const place of this.#places) this.#vacate(place);
  }

  async #takePlace(want: Want): Promise<Place> {
    const engine = await this.#engines.current();
    const serves = `${engine.kind} ${want.projectId} ${want.audience}`;
    const [poolShare, countedBytes] = [
      limits.pool.shareOfEngine,
      limits.sandbox.memoryBytes * limits.pool.shareCounted,
    ];
    // One place is held back for chat, and one run always fits.
    const capacity = Math.max(2, Math.floor(((await engine.memoryBytes()) * poolShare) / countedBytes));
    const giveUpAt = performance.now() + limits.window.ms;

    for (;;) {
      want.signal.throwIfAborted();
      const refusal = await this.#hours.requireAllowance().catch((error: Error) => error);
      const places = [...this.#places];
      const idle = places.filter(({ lane }) => lane === null);
      const admitted = want.lane === "chat" || places.filter(({ lane }) => lane === "run").length < capacity - 1;

      const warm = idle.find((place) => place.serves === serves);
      if (admitted && warm) {
        clearTimeout(warm.idleTimer);
        warm.lane = want.lane;
        return warm;
      }
      if (refusal) throw refusal;
      if (admitted && idle[0] && places.length >= capacity) this.#vacate(idle[0]);
      if (admitted && this.#places.size < capacity) return this.#open(engine, serves, want);

      if (performance.now() > giveUpAt)
        throw new CadreError(
          "sandbox_unavailable",
          "Every sandbox has been busy for hours. Stop another task, then try again.",
        );
      want.onProgress("Waiting for a free sandbox");
      await once(this.#vacancies, "vacancy", { signal: want.signal });
    }
  }

  #open(engine: Engine, serves: string, want: Want): Place {
    const id = newId();
    want.onProgress("Starting a sandbox");
    const place: Place = { serves, lane: want.lane, sandbox: Sandbox.start(engine, { ...want, id }) };
    this.#places.add(place);
    const lifetime = place.sandbox
      .then(async (sandbox) => {
        const stopCounting = this.#hours.count({ sandboxId: id, projectId: want.projectId, engine: engine.kind });
        await sandbox.gone;
        this.#vacate(place);
        await stopCounting();
      })
      // Whoever claimed it hears of a failure to start.
      .catch(() => {})
      .finally(() => this.#lifetimes.delete(lifetime));
    this.#lifetimes.add(lifetime);
    return place;
  }

  #release(place: Place, sandbox: Sandbox): void {
    place.lane = null;
    // The next claim waits for this, so that it never meets the last one's processes.
    place.sandbox = sandbox.call("reset", {}, { timeoutMs: 10_000 }).then(
      () => sandbox,
      () => sandbox.close().then(() => sandbox),
    );
    place.idleTimer = setTimeout(() => this.#vacate(place), limits.sandbox.idleMs).unref();
    this.#vacancies.emit("vacancy");
  }

  #vacate(place: Place): void {
    clearTimeout(place.idleTimer);
    if (!this.#places.delete(place)) return;
    place.sandbox.then(
      (sandbox) => sandbox.close(),
      () => {},
    );
    this.#vacancies.emit("vacancy");
  }
}
