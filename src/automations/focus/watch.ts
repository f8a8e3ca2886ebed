import { EventEmitter, once } from "node:events";
import type { Logger } from "pino";
import { CadreError } from "../../protocol/errors.ts";
import type { HubEvent } from "../../protocol/events.ts";
import { focusLimits } from "../../protocol/focus-limits.ts";
import type { CheckoutContext, CheckoutOptions } from "../../workspace/checkout.ts";
import { gapSecondsAfter, isRipe } from "./pace.ts";
import { Rerun } from "./rerun.ts";
import { beginRound, executes, type FocusRow, hold, isAtRest, reread, sourceOf } from "./rounds.ts";
import { Screen } from "./screen.ts";
import type { Sight, Source } from "./source.ts";
import { requireStanding, type StandingContext } from "./standing.ts";
import { Stream } from "./stream.ts";
import { Workbench } from "./workbench.ts";

/** `secondMs` is how long a second of its waits lasts. */
export type FocusTiming = { secondMs: number; shareLostMs: number };

export type WatchContext = CheckoutContext & StandingContext & { log: Logger; focusTiming: FocusTiming };

type Options = Pick<CheckoutOptions, "setup" | "isOutsider"> & { onFrame(turnId: string, frame: Buffer): void };

const mostLossesInARow = 3;
/** While its thread is busy an event wakes it. This is only so that a card left open cannot keep the sandbox. */
const busyWaitMs = 60_000;
const tooLong = `It has kept a sandbox for ${focusLimits.sandboxHours} hours. Resume allows as long again.`;

/** One focus at work: it looks at its source whenever the thread is at rest, and begins a round for each real change. */
export class Watch {
  readonly row: FocusRow;
  readonly source: Source;
  readonly bench: Workbench | undefined;
  readonly #ctx: WatchContext;
  readonly #onFrame: Options["onFrame"];
  readonly #stopping = new AbortController();
  readonly #alarm = new EventEmitter();
  readonly #watching: Promise<void>;
  looks = 0;
  #sight: Sight = "same";
  #looksChanged = 0;
  #nextLookAt = 0;
  #revision = 0;
  #activity = "";
  #shownNote: string | undefined;
  /** How many events have concerned the thread. One that comes while its row is read makes that stale. */
  #news = 0;

  constructor(ctx: WatchContext, row: FocusRow, { onFrame, ...files }: Options) {
    this.#ctx = ctx;
    this.row = row;
    this.#onFrame = onFrame;
    const source = sourceOf(row);
    if (source.kind === "screen") this.source = new Screen(ctx.focusTiming.shareLostMs);
    else {
      const { id: conversationId, projectId, audience, branch, checkpoint } = row.conversation;
      this.bench = new Workbench(ctx, {
        ...{ ...files, conversationId, projectId, audience, branch, checkpoint },
        signal: this.#stopping.signal,
        onProgress: (activity) => {
          this.#activity = activity;
          this.#showNote();
        },
      });
      const everySeconds = source.kind === "command" && source.everySeconds;
      this.source = everySeconds
        ? new Rerun(this.bench, { ...source, everySeconds }, row.fingerprint ?? undefined)
        : new Stream(this.bench, source);
    }
    this.#watching = this.#watch().catch((err) => ctx.log.error({ err }, "a focus could not be put on hold"));
  }

  get note(): string | undefined {
    return this.#activity || this.source.note;
  }

  hear(event: HubEvent): void {
    const { conversationId } = this.row;
    if (event.type === "changed") {
      if (event.resource === "files") this.bench?.noteFilesChanged();
      else if (event.id !== conversationId) return;
    } else if (event.type === "turn.changed" && event.conversationId === conversationId) {
      if (event.status === "running") this.bench?.giveWay();
      else this.bench?.takeBack();
    } else if (event.type !== "queue.changed" || event.conversationId !== conversationId) return;
    this.#news++;
    this.#alarm.emit("ring");
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    this.#alarm.emit("ring");
    this.bench?.clear();
    return this.#watching;
  }

  async #watch(): Promise<void> {
    const { store, log } = this.#ctx;
    const { signal } = this.#stopping;
    for (let losses = 0; !signal.aborted; ) {
      const news = this.#news;
      try {
        const waitMs = await this.#step(news);
        if (waitMs > 0) losses = 0;
        if (waitMs > 0 && news === this.#news && !signal.aborted) await this.#sleep(waitMs);
      } catch (error) {
        if (signal.aborted || (error as Error).name === "AbortError") continue;
        const isKnown = error instanceof CadreError;
        if (isKnown && error.code === "conflict" && ++losses < mostLossesInARow) continue;
        if (!isKnown) log.error({ err: error }, "a focus failed");
        const reason = isKnown ? error.message : "Something went wrong inside Cadre; the hub's log has the cause.";
        await store.write((tx) => hold(tx, this.row, reason));
        break;
      }
    }
    this.bench?.clear();
  }

  async #sleep(ms: number): Promise<void> {
    const timer = setTimeout(() => this.#alarm.emit("ring"), ms);
    await once(this.#alarm, "ring");
    clearTimeout(timer);
  }

  /** Does what is due, and says how long it is until something else may be. */
  async #step(news: number): Promise<number> {
    const { store, focusTiming } = this.#ctx;
    const row = await reread(store.read, this.row);
    if (this.bench && row && Date.now() - Number(row.resumedAt) > focusLimits.sandboxHours * 3_600_000)
      if (!row.conversation.turnId) throw new CadreError("limit_reached", tooLong);
    if (!row || row.heldFor || !isAtRest(row)) return busyWaitMs;
    if (news !== this.#news) return 0;
    await this.bench?.follow(row.conversation.checkpoint);
    if (news !== this.#news || this.#stopping.signal.aborted) return 0;

    const revision = this.bench?.revision ?? 0;
    if (performance.now() >= this.#nextLookAt || revision !== this.#revision) {
      await this.#look();
      this.#revision = revision;
    }
    const untilLookMs = Math.max(1, this.#nextLookAt - performance.now());
    if (!isRipe(this.#sight, this.#looksChanged)) return untilLookMs;
    const untilRoundMs = Number(row.lastRoundAt) + gapSecondsAfter(row.busyRounds) * focusTiming.secondMs - Date.now();
    if (untilRoundMs > 0) return Math.min(untilRoundMs, untilLookMs);
    await this.#beginRound(row);
    return untilLookMs;
  }

  async #look(): Promise<void> {
    const { source } = this;
    this.#sight = await source.look();
    if (this.#sight === "over") throw new CadreError("invalid", source.note ?? "");
    this.looks++;
    this.#looksChanged = this.#sight === "same" ? 0 : this.#looksChanged + 1;
    this.#nextLookAt = performance.now() + source.everySeconds * this.#ctx.focusTiming.secondMs;
    this.#showNote();
  }

  async #beginRound(row: FocusRow): Promise<void> {
    const wanted = { actorId: row.actorId, source: sourceOf(row), executes: executes(row) };
    const { id: agentId } = await requireStanding(this.#ctx, row.conversation, wanted);
    const take: Source["take"] = () => {
      this.#sight = "same";
      this.#looksChanged = 0;
      return this.source.take();
    };
    await this.#ctx.store.write(async (tx) => {
      const begun = await beginRound(tx, row, { agentId, everySeconds: this.source.everySeconds, take });
      // Before the commit, which sets the turn going.
      if (begun?.frame) this.#onFrame(begun.turnId, begun.frame);
    });
  }

  #showNote(): void {
    if (this.note === this.#shownNote) return;
    this.#shownNote = this.note;
    const { id, audience } = this.row.conversation;
    this.#ctx.store.announce({ type: "changed", resource: "focus", id, audience });
  }
}
