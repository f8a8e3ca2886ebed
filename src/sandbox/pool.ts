import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { HoursLedger } from "../meter/hours.ts";
import { CadreError } from "../protocol/errors.ts";
import type { HubEvent } from "../protocol/events.ts";
import { limits } from "../protocol/limits.ts";
import type { Prewarm } from "../protocol/sandbox.ts";
import { newId } from "../store/ids.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Store } from "../store/store.ts";
import { type Watch, watchRows } from "../store/watch.ts";
import { type Budget, budgetOf, fits, type Lane, lineUp, totalOf, waitingWords } from "./admission.ts";
import type { Engine } from "./engine.ts";
import { EndedEarly, type Need, Place, type PlaceOptions, shareOf, type Want } from "./place.ts";
import type { Sandbox } from "./sandbox.ts";
import { readSpecs } from "./specs.ts";
import { tasksBehind } from "./work.ts";

export type { Want };

export type Claim = {
  sandbox: Sandbox;
  memoryBytes: number;
  /** An earlier claim may have left files in it. */
  wasUsed: boolean;
  /** It already holds the result of the wanted set-up. */
  isSetUp: boolean;
  /** With `cache`, its files are also kept for later sandboxes, so they must be nothing but `main` and that result. */
  markSetUp(options: { cache: boolean }): Promise<void>;
  release(): void;
};

export type PoolContext = {
  store: Store;
  log: Logger;
  hours: HoursLedger;
  engines: { current(): Promise<Engine> };
  /** In place of a share of the engine's memory. */
  poolBytes?: number;
};

export type Waiter = {
  id: string;
  want: Want;
  since: Date;
  /** Set once it has been passed over. */
  ahead?: number;
  /** With no place, when the allowance is spent. */
  admit(place?: Place): void;
  refuse(error: unknown): void;
};

const allowanceCheckMs = 60_000;
const checksOfGrace = 5;
const normalPriority = 1;

const stopping = (): CadreError => new CadreError("sandbox_unavailable", "Cadre is stopping.");

/** Keeps sandboxes within the memory budget, and hands them out one turn at a time. */
export class Pool {
  readonly #ctx: PoolContext;
  readonly #places = new Set<Place>();
  readonly #lifetimes = new Set<Promise<void>>();
  /** Oldest first. */
  readonly #waiters = new Set<Waiter>();
  /** Projects, by when each last had a run admitted. */
  #served: string[] = [];
  readonly #admissions: Watch;
  readonly #allowanceWatch: NodeJS.Timeout;
  #checksSinceSpent = 0;
  #isClosed = false;

  constructor(ctx: PoolContext) {
    this.#ctx = ctx;
    const reordersLine = (event: HubEvent): boolean =>
      this.#waiters.size > 0 && event.type === "changed" && ["task", "sandbox", "budget"].includes(event.resource);
    this.#admissions = watchRows(ctx, reordersLine, () => this.#admit().catch((error) => this.#refuseAll(error)));
    this.#allowanceWatch = setInterval(() => this.#enforceAllowance(), allowanceCheckMs).unref();
  }

  get places(): Place[] {
    return [...this.#places];
  }

  /** Those who have been passed over, in their order. */
  get line(): Waiter[] {
    return [...this.#waiters]
      .filter(({ ahead }) => ahead !== undefined)
      .sort((a, b) => (a.ahead ?? 0) - (b.ahead ?? 0));
  }

  async budget(): Promise<Budget> {
    const engineBytes = await (await this.#ctx.engines.current()).memoryBytes();
    return budgetOf(this.#ctx.poolBytes ?? engineBytes * limits.pool.shareOfEngine);
  }

  async claim(want: Want): Promise<Claim> {
    for (;;) {
      const place = await this.#waitForPlace(want);
      if (!place) {
        await this.#ctx.hours.requireAllowance();
        continue;
      }
      const sandbox = await unlessAborted(place.sandbox, want.signal).catch((error) => {
        if (want.signal.aborted) this.#release(place);
        if (!(error instanceof EndedEarly)) throw error;
      });
      if (sandbox?.alive) return this.#claimOn(place, sandbox, want);
      place.end();
    }
  }

  /** Starts a sandbox that would meet this need, if none does and that takes nothing from anyone. It does not wait for it. */
  async prewarm(need: Need, warmUp?: PlaceOptions["warmUp"]): Promise<Prewarm> {
    const { projectId, conversationId, wantedSetup } = need;
    const { engines, hours, store } = this.#ctx;
    const [engine, budget, isSpent] = await Promise.all([engines.current(), this.budget(), hours.isSpent()]);
    const spec = (await readSpecs(store))(projectId);
    const isHeldForIt = ({ holder }: Place): boolean =>
      Boolean(conversationId && holder?.conversationId === conversationId);
    if (this.places.some((place) => place.isFreeFor(engine, need) || isHeldForIt(place)))
      return { started: false, reason: "has_one" };
    if (isSpent) return { started: false, reason: "hours_spent" };
    if (this.#isClosed || totalOf(this.places) + shareOf(engine, spec) > budget.budgetBytes)
      return { started: false, reason: "pool_full" };
    this.#open({ engine, spec, wantedSetup, warmUp });
    return { started: true };
  }

  /** A project's idle sandboxes go now, and the others when their work lets go of them. */
  retire(projectId: string): void {
    for (const place of this.#places) if (place.spec.projectId === projectId) place.retire();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#allowanceWatch);
    await this.#admissions.stop();
    this.#refuseAll(stopping());
    for (const place of this.#places) place.end();
    await Promise.all(this.#lifetimes);
  }

  #waitForPlace(want: Want): Promise<Place | undefined> {
    const { signal } = want;
    signal.throwIfAborted();
    if (this.#isClosed) throw stopping();
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiters.delete(waiter);
        if (waiter.ahead !== undefined) this.#announceLine();
        clearTimeout(deadline);
        signal.removeEventListener("abort", abandon);
      };
      const waiter: Waiter = {
        id: newId(),
        want,
        since: new Date(),
        admit(place) {
          leave();
          resolve(place);
        },
        refuse: (error) => {
          leave();
          reject(error);
          this.#admissions.wake();
        },
      };
      const abandon = (): void => waiter.refuse(signal.reason);
      const tooLong = "Every sandbox has been busy for hours. Stop another task, then try again.";
      const deadline = setTimeout(
        () => waiter.refuse(new CadreError("sandbox_unavailable", tooLong)),
        limits.pool.waitMs,
      ).unref();
      signal.addEventListener("abort", abandon);
      this.#waiters.add(waiter);
      this.#admissions.wake();
    });
  }

  /** Goes down the line once. All that it reads comes first, so that nothing changes between a decision and its effect. */
  async #admit(): Promise<void> {
    if (this.#waiters.size === 0) return;
    const { engines, hours, store } = this.#ctx;
    const asked = [...this.#waiters];
    const runs = asked.map(({ want }) => want).filter(({ lane }) => lane === "run");
    const [engine, budget, isSpent, tasks] = await Promise.all([
      engines.current(),
      this.budget(),
      hours.isSpent(),
      tasksBehind(store.read, runs.length > 1 ? runs : []),
    ]);
    const specOf = await readSpecs(store);

    const askers = asked
      .filter((waiter) => this.#waiters.has(waiter))
      .map((waiter) => ({ ...waiter.want, waiter, priority: tasks(waiter.want)?.priority ?? normalPriority }));
    const running = this.#atWork().flatMap(({ lane, projectId }) => (lane === "run" ? projectId : []));
    let ahead = 0;
    for (const { waiter, lane, projectId } of lineUp(askers, { running, served: this.#served })) {
      const { want } = waiter;
      const spec = specOf(projectId);
      const warm = this.places.find((place) => place.isFreeFor(engine, want));
      const atWork = this.#atWork();
      // Nobody slips past one who waits, or a large sandbox would never start.
      const isNext = ahead === 0 || !atWork.some((other) => other.lane === lane);
      const hasRoom = isNext && fits({ lane, countedBytes: shareOf(engine, spec) }, atWork, budget);

      if (isSpent && !warm) waiter.admit();
      else if (hasRoom || (warm && (lane === "chat" || lane === "service"))) {
        warm?.take(want);
        waiter.admit(warm ?? this.#open({ engine, spec, holder: want, wantedSetup: want.wantedSetup }));
        if (!warm) this.#makeRoom(budget);
        if (lane === "run") this.#served = [...this.#served.filter((id) => id !== projectId), projectId];
      } else if (lane === "service") {
        waiter.refuse(
          new CadreError("limit_reached", "No sandbox is free while another service is at work. Try again."),
        );
      } else {
        this.#passOver(waiter, ahead++);
      }
    }
  }

  #passOver(waiter: Waiter, ahead: number): void {
    if (waiter.ahead === ahead) return;
    waiter.ahead = ahead;
    waiter.want.onProgress(waitingWords(ahead));
    this.#announceLine();
  }

  #announceLine(): void {
    this.#ctx.store.announce({ type: "changed", resource: "pool", id: "line" });
  }

  #refuseAll(error: unknown): void {
    for (const waiter of this.#waiters) waiter.refuse(error);
  }

  #atWork(): { lane: Lane; projectId: string; countedBytes: number }[] {
    return this.places.flatMap(({ holder, countedBytes }) => (holder ? { ...holder, countedBytes } : []));
  }

  /** Idle sandboxes give way, the longest idle first. */
  #makeRoom({ budgetBytes }: Budget): void {
    const idle = this.places.filter(({ holder }) => !holder).sort((a, b) => a.idleSince - b.idleSince);
    for (const place of idle) if (totalOf(this.places) > budgetBytes) place.end();
  }

  #open(options: Omit<PlaceOptions, "hours" | "onEnd">): Place {
    const place: Place = new Place({
      ...options,
      hours: this.#ctx.hours,
      onEnd: () => {
        this.#places.delete(place);
        this.#admissions.wake();
      },
    });
    this.#places.add(place);
    this.#lifetimes.add(place.lifetime);
    void place.lifetime.then(() => this.#lifetimes.delete(place.lifetime));
    return place;
  }

  #claimOn(place: Place, sandbox: Sandbox, { wantedSetup, signal }: Want): Claim {
    let isHeld = true;
    const isSetUp = isDeepStrictEqual(place.setup, wantedSetup);
    // Another set-up is about to run over the one that it holds, and may fail halfway.
    if (wantedSetup && !isSetUp) place.setup = undefined;
    return {
      sandbox,
      memoryBytes: place.spec.limits.memoryBytes,
      wasUsed: place.claims++ > 0,
      isSetUp,
      async markSetUp({ cache }) {
        place.setup = wantedSetup;
        if (cache && wantedSetup) await unlessAborted(place.keep(wantedSetup), signal);
      },
      release: () => {
        if (isHeld) this.#release(place);
        isHeld = false;
      },
    };
  }

  #release(place: Place): void {
    place.release();
    this.#admissions.wake();
  }

  /** Once the allowance is spent, neither a long command nor a steady chat keeps a sandbox for five minutes more. */
  async #enforceAllowance(): Promise<void> {
    const isSpent = this.#places.size > 0 && (await this.#ctx.hours.isSpent().catch(() => false));
    this.#checksSinceSpent = isSpent ? this.#checksSinceSpent + 1 : 0;
    if (isSpent) this.#admissions.wake();
    if (this.#checksSinceSpent >= checksOfGrace) for (const place of this.#places) place.end();
  }
}
