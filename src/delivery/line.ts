import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { agentAuthor } from "../chat/entries.ts";
import type { Live } from "../chat/live.ts";
import type { Files } from "../files/files.ts";
import type { CallContext } from "../models/call-model.ts";
import type { ProviderContext } from "../models/providers.ts";
import type { App, Bridge, Host, Link } from "../protocol/bridge.ts";
import type { HubEvent } from "../protocol/events.ts";
import type { Outbox } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { forwardSubagentCards, syncCards } from "./card-letters.ts";
import { placesToCatchUp } from "./catch-up.ts";
import { collect } from "./collect.ts";
import { Courier } from "./courier.ts";
import { staleEmails, syncDraftsIn, syncEmails } from "./email-letters.ts";
import { drainInbox, sweepInbox } from "./inbox.ts";
import { type Spot, spotAt, spotOf, toAddress } from "./places.ts";
import { press } from "./presses.ts";
import { Preview } from "./preview.ts";
import { type Modes, receive } from "./receive.ts";
import { endLostVisits } from "./visits.ts";

export type LineContext = ProviderContext & CallContext & { files: Files; live: Live; publicUrl?: string };

type Watcher = { report(link: Link): void; noteError(text: string): void };

const longestBackOffMs = 60_000;

/** One app at work: its bridge, and the workers that drain its inbox and its outbox. Events only wake them; rows decide. */
export class Line {
  readonly ctx: LineContext;
  readonly store: Store;
  readonly files: Files;
  readonly live: Live;
  readonly log: Logger;
  readonly publicUrl?: string;
  readonly app: App;
  readonly bridge: Bridge;
  readonly modes: Modes;
  readonly signal: AbortSignal;
  readonly startedAt = new Date();
  /** How long a send that is under way gets to finish when the line is closed, since its outcome would be unknown. */
  readonly graceMs = 2000;
  readonly noteError: Watcher["noteError"];
  readonly #closing = new AbortController();
  readonly #work = new Set<Promise<unknown>>();
  readonly #couriers = new Map<string, Courier>();
  /** The chats whose inbox is being drained, and whether more has come meanwhile. */
  readonly #draining = new Map<string, boolean>();
  readonly #previews = new Map<string, Preview>();
  /** The threads that have been continued in this app. */
  readonly #threadIds = new Set<string>();
  /** The conversations that live in it. */
  readonly conversationIds = new Set<string>();
  /** Outbox rows whose last send may have arrived unanswered. */
  readonly unsure = new Set<string>();
  /** Until when the app has asked for quiet in a chat, its threads included, on the clock of `performance.now()`. */
  readonly pauses = new Map<string, number>();

  constructor(ctx: LineContext, app: App, bridge: Bridge, modes: Modes, watcher: Watcher) {
    this.ctx = ctx;
    ({ store: this.store, files: this.files, live: this.live, log: this.log, publicUrl: this.publicUrl } = ctx);
    this.app = app;
    this.bridge = bridge;
    this.modes = modes;
    this.signal = this.#closing.signal;
    this.noteError = watcher.noteError;
    setMaxListeners(0, this.signal);
    const host: Host = {
      receive: (events) => receive(this, events),
      press: (pressed) => press(this, pressed),
      places: () => placesToCatchUp(this),
      report: watcher.report,
      backOffMs: (failures) => this.backOffMs(failures),
    };
    this.#keep(this.#sweep().then(() => bridge.run(host, this.signal)));
  }

  /** How many replies are being shown as they grow. */
  get growing(): number {
    return this.#previews.size;
  }

  backOffMs(failures: number): number {
    return Math.min(longestBackOffMs, this.ctx.modelTiming.backOffMs * 2 ** failures) * (1 + Math.random() / 4);
  }

  pauseLeftMs({ chatId }: Spot): number {
    const leftMs = (this.pauses.get(chatId) ?? 0) - performance.now();
    if (leftMs <= 0) this.pauses.delete(chatId);
    return Math.max(0, leftMs);
  }

  /** It is only a courtesy, so nothing waits for it and nothing comes of its failure. */
  type(spot: Spot, messageId?: string): void {
    if (!this.pauseLeftMs(spot)) this.bridge.typing(toAddress(spot), messageId).catch(() => {});
  }

  /** Nothing more goes to a channel that has been left, or to an account that has been unlinked since it asked. */
  async mayDeliver({ conversationId }: Pick<Outbox, "conversationId">): Promise<boolean> {
    const db = this.store.read;
    const place = conversationId && (await db.place.findUnique({ where: { conversationId } }));
    if (!place) return true;
    const { app, actorId, externalId } = place;
    if (externalId) return (await db.identity.count({ where: { app, externalId, personId: actorId } })) > 0;
    return (await db.channel.count({ where: { id: actorId, status: "active" } })) > 0;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const preview of this.#previews.values()) preview.end();
    while (this.#work.size > 0) await Promise.allSettled(this.#work);
  }

  #keep(work: Promise<unknown>): void {
    const kept = work
      .catch((err) => this.signal.aborted || this.log.error({ err, app: this.app.name }, "a chat app's work failed"))
      .finally(() => this.#work.delete(kept));
    this.#work.add(kept);
  }

  /** Carries on whatever the last run left, and from then on follows the hub's events. */
  async #sweep(): Promise<void> {
    const { store, publicUrl } = this;
    const app = this.app.name;
    const unsubscribe = store.subscribe((event) => this.signal.aborted || this.#follow(event));
    this.signal.addEventListener("abort", unsubscribe);
    const places = await store.read.place.findMany({
      where: { app },
      include: { conversation: { select: { lastSeq: true, turnId: true, kind: true } } },
    });
    for (const { conversationId, conversation } of places)
      (conversation.kind === "thread" ? this.#threadIds : this.conversationIds).add(conversationId);
    await store.write(async (tx) => {
      for (const { conversationId, collectedSeq, conversation } of places)
        if (conversation.lastSeq > collectedSeq) await collect(tx, conversationId, publicUrl);
      await syncCards(tx);
      await forwardSubagentCards(tx, app, this.publicUrl);
      await syncEmails(tx, this, await staleEmails(tx.db, app));
      await endLostVisits(tx, { app });
      await sweepInbox(tx, app);
    });
    // Collecting may have moved a chat on to a thread that had no place before.
    for (const { continuesId } of await store.read.place.findMany({ where: { app, continuesId: { not: null } } }))
      this.#threadIds.add(continuesId as string);
    const owed = await store.read.outbox.groupBy({
      by: ["app", "chatId", "topicId", "threadId"],
      where: { status: "pending", app },
    });
    for (const spot of owed) this.#courierFor(spot);
    for (const { conversationId, conversation } of places)
      if (conversation.turnId) this.#keep(this.#preview(conversationId, conversation.turnId));
  }

  #follow(event: HubEvent): void {
    const { store } = this;
    const isOurs = (id: string): boolean => this.conversationIds.has(id) || this.#threadIds.has(id);
    if (event.type === "inbox.changed" && event.app === this.app.name) this.#drain(event.chatId);
    else if (event.type === "outbox.changed" && event.spot.app === this.app.name)
      this.#courierFor(event.spot).wake(true);
    else if (event.type === "turn.changed" && isOurs(event.conversationId)) {
      this.#previews.get(event.turnId)?.end();
      this.#previews.delete(event.turnId);
      if (event.status === "running") this.#keep(this.#preview(event.conversationId, event.turnId));
    } else if (event.type === "log.reset" && isOurs(event.conversationId)) {
      this.#keep(store.write((tx) => syncDraftsIn(tx, this, event.conversationId)));
    } else if (event.type === "changed" && event.resource === "email") {
      this.#keep(store.write((tx) => syncEmails(tx, this, [event.id])));
    } else if (event.type === "changed") {
      const mayHaveGone =
        event.resource === "project" || (event.resource === "conversation" && this.#threadIds.has(event.id));
      if (mayHaveGone && this.#threadIds.size > 0)
        this.#keep(store.write((tx) => endLostVisits(tx, { app: this.app.name })));
    } else if (event.type === "entry.appended") {
      const { conversationId, entry } = event;
      const { card, tool, suggestions, notice } = entry;
      if (notice?.threadId && isOurs(conversationId)) this.#threadIds.add(notice.threadId);
      if (card?.kind === "settled") this.#keep(store.write((tx) => syncCards(tx, card.id)));
      else if (isOurs(conversationId) && (!tool || suggestions))
        this.#keep(store.write((tx) => collect(tx, conversationId, this.publicUrl)));
      else if (card && this.#threadIds.size > 0)
        this.#keep(store.write((tx) => forwardSubagentCards(tx, this.app.name, this.publicUrl)));
    }
  }

  #drain(chatId: string): void {
    const isDraining = this.#draining.has(chatId);
    this.#draining.set(chatId, true);
    if (isDraining) return;
    const drain = async (): Promise<void> => {
      try {
        while (this.#draining.get(chatId) && !this.signal.aborted) {
          this.#draining.set(chatId, false);
          await drainInbox(this, chatId);
        }
      } finally {
        this.#draining.delete(chatId);
      }
    };
    this.#keep(drain());
  }

  #courierFor(spot: Spot): Courier {
    const key = JSON.stringify(spotOf(spot));
    const known = this.#couriers.get(key);
    if (known) return known;
    const courier = new Courier(this, spotOf(spot));
    this.#couriers.set(key, courier);
    this.#keep(courier.run(() => this.#couriers.delete(key)));
    return courier;
  }

  async #preview(conversationId: string, turnId: string): Promise<void> {
    const db = this.store.read;
    const { address, agentId } = await db.turn.findUniqueOrThrow({
      where: { id: turnId },
      select: { address: true, agentId: true },
    });
    if (!address) return;
    const spot = spotAt(await db.place.findUniqueOrThrow({ where: { conversationId } }), address);
    const author = agentAuthor(await db.agent.findUniqueOrThrow({ where: { id: agentId } }));
    const stage = this.live.current(conversationId);
    if (stage?.turnId !== turnId || this.#previews.has(turnId) || this.signal.aborted) return;
    this.#previews.set(turnId, new Preview(this, this.#courierFor(spot), { conversationId, spot, stage, author }));
  }
}
