import { isDeepStrictEqual } from "node:util";
import type { HoursLedger } from "../meter/hours.ts";
import { limits } from "../protocol/limits.ts";
import { newId } from "../store/ids.ts";
import { countedFor, type Lane } from "./admission.ts";
import type { Engine, Setup, Waiting } from "./engine.ts";
import { Sandbox } from "./sandbox.ts";
import type { Spec } from "./specs.ts";

export type Want = Waiting & {
  projectId: string;
  audience: string;
  lane: Lane;
  /** The work that it is for: a turn's conversation, or the task whose check it runs. */
  conversationId?: string;
  taskId?: string;
  /** A new sandbox starts from this set-up's cached result, if there is one. */
  wantedSetup?: Setup;
  /** Its person may not see the project's files, which a sandbox that stands by holds. */
  isOutsider?: boolean;
};

/** What decides which sandboxes would do. */
export type Need = Pick<Want, "projectId" | "audience" | "lane" | "conversationId" | "wantedSetup" | "isOutsider">;

export type PlaceOptions = {
  engine: Engine;
  hours: HoursLedger;
  spec: Spec;
  /** Who it is opened for. Without one it stands by, and `warmUp` readies it. */
  holder?: Want;
  wantedSetup?: Setup;
  warmUp?(sandbox: Sandbox): Promise<void>;
  /** Called once, as soon as its room is free. */
  onEnd(): void;
};

/** It was ended before it was up, which is no fault of its engine. */
export class EndedEarly extends Error {}

const resetTimeoutMs = 10_000;

/** The memory that the pool sets aside for a sandbox. */
export const shareOf = (engine: Engine, spec: Spec): number =>
  countedFor((engine.images ? spec.limits : limits.sandbox).memoryBytes);

/** One sandbox in the pool, from its admission to its removal. It serves one project, and the audience of its first holder. */
export class Place {
  readonly id = newId();
  readonly startedAt = new Date();
  readonly engine: Engine;
  readonly spec: Spec;
  readonly countedBytes: number;
  /** Resolves when nothing of it is left and its time is in the ledger. */
  readonly lifetime: Promise<void>;
  sandbox: Promise<Sandbox>;
  holder: Want | undefined;
  lastHolder: Want | undefined;
  /** The set-up whose result it holds. */
  setup: Setup | undefined;
  isUp = false;
  claims = 0;
  idleSince = performance.now();
  readonly #onEnd: () => void;
  readonly #startedFor: Setup | undefined;
  readonly #ending = new AbortController();
  #image: string | undefined;
  #isRetired = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor({ engine, hours, spec, holder, wantedSetup, warmUp, onEnd }: PlaceOptions) {
    this.engine = engine;
    this.spec = spec;
    this.countedBytes = shareOf(engine, spec);
    this.holder = this.lastHolder = holder;
    this.#onEnd = onEnd;
    this.#startedFor = wantedSetup;
    const started = this.#start(wantedSetup).catch((error) => {
      throw this.hasEnded ? new EndedEarly() : error;
    });
    this.lifetime = started
      .then(async (sandbox) => {
        const stopCounting = hours.count({ sandboxId: this.id, projectId: spec.projectId, engine: engine.kind });
        await sandbox.gone;
        this.end();
        await stopCounting();
        await engine.images?.sandboxEnded();
      })
      // Whoever holds it hears of a failure to start.
      .catch(() => this.end());
    this.sandbox = started.then(async (sandbox) => {
      if (this.hasEnded) void sandbox.close();
      else this.#ending.signal.addEventListener("abort", () => void sandbox.close());
      await warmUp?.(sandbox).catch(() => sandbox.close());
      this.isUp = true;
      if (!this.holder) this.#idle();
      return sandbox;
    });
    this.sandbox.catch(() => {});
  }

  get hasEnded(): boolean {
    return this.#ending.signal.aborted;
  }

  /** One that stands by holds nobody's files yet, so any chat or thread that wants its set-up may have it. */
  isFreeFor(engine: Engine, { projectId, audience, lane, wantedSetup, isOutsider }: Need): boolean {
    const isTheirs = this.lastHolder
      ? this.lastHolder.audience === audience
      : lane !== "run" && !isOutsider && isDeepStrictEqual(this.#startedFor, wantedSetup);
    const isCurrent = !this.#isRetired && this.engine.kind === engine.kind && this.spec.projectId === projectId;
    return !this.holder && isTheirs && isCurrent;
  }

  take(holder: Want): void {
    clearTimeout(this.#idleTimer);
    this.holder = this.lastHolder = holder;
    if (!this.isUp) holder.onProgress("Starting a sandbox");
  }

  release(): void {
    this.holder = undefined;
    if (this.#isRetired) this.end();
    if (this.hasEnded || !this.isUp) return;
    this.#idle();
    // A service's sandbox holds nothing but its server, which is kept for the next call.
    if (this.lastHolder?.lane === "service") return;
    // The next claim waits for this, so that it never meets the last one's processes.
    this.sandbox = this.sandbox.then(async (sandbox) => {
      await sandbox.call("reset", {}, { timeoutMs: resetTimeoutMs }).catch(() => sandbox.close());
      return sandbox;
    });
  }

  /** Caches its files as the result of `setup`. */
  async keep(setup: Setup): Promise<void> {
    if (!this.engine.images || this.#isRetired) return;
    this.holder?.onProgress("Saving the set-up for next time");
    await this.engine.images.keepSetup(this.id, this.#image, this.spec, setup);
  }

  /** It serves nobody after its present holder. */
  retire(): void {
    this.#isRetired = true;
    if (!this.holder) this.end();
  }

  end(): void {
    if (this.hasEnded) return;
    clearTimeout(this.#idleTimer);
    this.#ending.abort();
    this.#onEnd();
  }

  #idle(): void {
    this.idleSince = performance.now();
    if (!this.hasEnded) this.#idleTimer = setTimeout(() => this.end(), limits.sandbox.idleMs).unref();
  }

  async #start(setup: Setup | undefined): Promise<Sandbox> {
    const onProgress = (activity: string): void => this.holder?.onProgress(activity);
    const waiting = { signal: this.#ending.signal, onProgress };
    onProgress("Starting a sandbox");
    const prepared = await this.engine.images?.prepare(this.spec, setup, waiting);
    this.#image = prepared?.image;
    if (prepared?.isSetUp) this.setup = setup;
    waiting.signal.throwIfAborted();
    return Sandbox.start(this.engine, { ...waiting, id: this.id, image: this.#image, limits: this.spec.limits });
  }
}
