import { currentActor } from "../../access/people.ts";
import { projectRights } from "../../access/rights.ts";
import { projectById } from "../../org/directory.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { HubEvent, Resource } from "../../protocol/events.ts";
import { focusLimits } from "../../protocol/focus-limits.ts";
import { type Watch as RowWatch, watchRows } from "../../store/watch.ts";
import { closeRound, executes, type FocusRow, hold, relay, sourceOf, withThread } from "./rounds.ts";
import { requireStanding } from "./standing.ts";
import type { FocusTiming, Watch, WatchContext } from "./watch.ts";

export type { FocusTiming };

export const defaultFocusTiming: FocusTiming = { secondMs: 1000, shareLostMs: focusLimits.share.lostMs };

/** A change to one of these may take away what a focus needs. */
const grounds: Resource[] = ["budget", "hours", "project", "person", "provider"];

/** Keeps a watch going for each focus that is not on hold, and sums up their rounds. With none, it does nothing. */
export class Watches {
  readonly #ctx: WatchContext;
  /** By thread. */
  readonly #watches = new Map<string, Watch>();
  readonly #frames = new Map<string, { turnId: string; frame: Buffer }>();
  #threads = new Set<string>();
  #rows: RowWatch | undefined;
  #stopped = Promise.resolve();
  #waiting: (() => void)[] = [];

  constructor(ctx: WatchContext) {
    this.#ctx = ctx;
  }

  start(): Promise<void> {
    this.#rows = watchRows(
      this.#ctx,
      (event) => this.#hear(event),
      () => this.#look(),
    );
    return this.caughtUp();
  }

  /** Resolves once the watches agree with the rows as they stand now. */
  async caughtUp(): Promise<void> {
    if (!this.#rows) return;
    this.#rows.wake();
    await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  of(threadId: string): Watch | undefined {
    return this.#watches.get(threadId);
  }

  /** The picture that a round is about, for as long as that round lasts. */
  frameOf({ conversationId, id }: { conversationId: string; id: string }): Buffer | undefined {
    const held = this.#frames.get(conversationId);
    return held?.turnId === id ? held.frame : undefined;
  }

  async close(): Promise<void> {
    const rows = this.#rows;
    this.#rows = undefined;
    await rows?.stop();
    for (const resolve of this.#waiting.splice(0)) resolve();
    await Promise.all([this.#stopped, ...[...this.#watches.values()].map((watch) => watch.stop())]);
  }

  #hear(event: HubEvent): boolean {
    for (const watch of this.#watches.values()) watch.hear(event);
    if (event.type === "turn.changed") return this.#threads.has(event.conversationId);
    if (event.type !== "changed") return false;
    if (event.resource === "conversation") return this.#threads.has(event.id);
    return event.resource === "focus" || (this.#watches.size > 0 && grounds.includes(event.resource));
  }

  async #look(): Promise<void> {
    const waiting = this.#waiting.splice(0);
    try {
      const where = { conversation: { isHidden: false } };
      const rows = await this.#ctx.store.read.focus.findMany({ where, include: withThread });
      this.#threads = new Set(rows.map(({ conversationId }) => conversationId));
      for (const [id, watch] of this.#watches) {
        if (rows.some(({ requestId, heldFor }) => requestId === watch.row.requestId && !heldFor)) continue;
        this.#watches.delete(id);
        // It may be in the middle of a long checkout, which the others should not wait for.
        this.#stopped = Promise.all([this.#stopped, watch.stop()]).then(() => {});
      }
      for (const id of this.#frames.keys()) if (!this.#threads.has(id)) this.#frames.delete(id);
      for (const row of rows) {
        await this.#followRound(row);
        if (!row.heldFor) await this.#keepGoing(row);
      }
    } finally {
      for (const resolve of waiting) resolve();
    }
  }

  async #followRound(row: FocusRow): Promise<void> {
    const { store } = this.#ctx;
    const { turnId, conversationId, conversation } = row;
    if (!turnId || turnId === conversation.turnId) return;
    const card = conversation.cards.find((open) => open.turnId === turnId);
    if (card) {
      const asking = { text: `Round ${row.rounds} needs you.`, cardId: card.id };
      if (row.app) await store.write((tx) => relay(tx, row, asking), { once: `${card.id}:relay` });
    } else {
      this.#frames.delete(conversationId);
      await store.write((tx) => closeRound(tx, row));
    }
  }

  async #keepGoing(row: FocusRow): Promise<void> {
    const ctx = this.#ctx;
    const { conversationId, conversation: thread, actorId } = row;
    try {
      await requireStanding(ctx, thread, { actorId, source: sourceOf(row), executes: executes(row) });
    } catch (error) {
      if (!(error instanceof CadreError)) throw error;
      return ctx.store.write((tx) => hold(tx, row, error.message));
    }
    if (this.#watches.has(conversationId)) return;
    const { Watch } = await import("./watch.ts");
    const hasRights = await projectRights(ctx.store.read, await currentActor(ctx.store.read, actorId));
    const isOutsider = !hasRights(thread.projectId);
    const setup = isOutsider ? null : (await projectById(ctx.store, thread.projectId)).setup;
    const onFrame = (turnId: string, frame: Buffer): void => void this.#frames.set(conversationId, { turnId, frame });
    this.#watches.set(conversationId, new Watch(ctx, row, { isOutsider, setup, onFrame }));
  }
}
