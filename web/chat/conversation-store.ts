import { useSyncExternalStore } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import { ApiError, api } from "../api/client.ts";
import { socket } from "../api/socket.ts";
import { readStored, writeStoredJson } from "../ui/use-stored.ts";
import { applyFrame, type ConversationState, type Outgoing, type Pending, withoutShown } from "./conversation-state.ts";
import { toAbout } from "./topic.ts";

/** The first page is small, so that a long conversation opens as fast as a new one. */
const pageSizes = { first: 40, earlier: 100, most: 499 };
const resendMs = 1000;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** It asks for one more than it gives, which tells whether the log goes further back. */
export async function fetchBefore(
  id: string,
  before: number | undefined,
  size: number,
): Promise<{ items: Entry[]; earlier?: Entry }> {
  const path = `/conversations/${id}/entries?limit=${size + 1}${before ? `&before=${before}` : ""}`;
  const { items } = await api<List<Entry>>("GET", path);
  return { items: items.slice(-size), earlier: items.at(-size - 1) };
}

/** One conversation as this browser knows it: a view of the log, plus the messages that are still the person's own. */
export class ConversationStore {
  readonly id: string;
  state: ConversationState;
  readonly #listeners = new Set<() => void>();
  readonly #unsentPrefix: string;
  #unfollow: (() => void) | undefined;
  #sending: Promise<void> = Promise.resolve();
  #redraw: number | undefined;

  constructor(id: string) {
    this.id = id;
    this.#unsentPrefix = `outgoing:${id}:`;
    const unsent = Object.keys(localStorage)
      .filter((key) => key.startsWith(this.#unsentPrefix))
      .sort();
    const pending = unsent.map((key): Pending => JSON.parse(readStored(key)));
    this.state = { entries: null, error: null, live: null, queue: [], knowsQueue: false, pending };
    // One that the hub had stored before the page closed may lie too far back to be shown to us again.
    for (const message of pending) if (!message.error) this.#deliver(message, () => this.discard(message.clientId));
  }

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    if (this.#listeners.size === 1) void this.open();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      this.#stopFollowing();
      // Coming back draws no more than a first visit does.
      const { entries, earlier } = this.state;
      this.state = {
        ...this.state,
        entries: entries?.slice(-pageSizes.first) ?? null,
        earlier: entries?.at(-pageSizes.first - 1) ?? earlier,
      };
    };
  };

  async open(): Promise<void> {
    if (!this.state.entries) await this.loadOlder();
    if (this.#listeners.size === 0) return;
    if (!this.state.entries) {
      if (this.state.error instanceof ApiError && this.state.error.isOutage) setTimeout(() => this.open(), resendMs);
      return;
    }
    this.#unfollow ??= socket.follow(this.id, {
      lastSeq: () => this.state.entries?.at(-1)?.seq ?? 0,
      receive: (frame) => (frame.type === "reset" ? void this.#reload() : this.#set(applyFrame(this.state, frame))),
    });
  }

  /** With `goesOn`, it loads for as long as that holds of the next entry back, and the page is drawn once. */
  async loadOlder(goesOn?: (earlier: Entry) => boolean): Promise<void> {
    const before = this.state.entries?.[0]?.seq;
    const size = goesOn ? pageSizes.most : before ? pageSizes.earlier : pageSizes.first;
    try {
      let { items, earlier } = await fetchBefore(this.id, before, size);
      while (earlier && goesOn?.(earlier) && items.every(goesOn)) {
        const page = await fetchBefore(this.id, items[0]?.seq, size);
        [items, earlier] = [[...page.items, ...items], page.earlier];
      }
      // What lies beyond the entry that ended it was not asked for.
      const end = goesOn ? items.findLastIndex((entry) => !goesOn(entry)) : 0;
      if (end > 0) [items, earlier] = [items.slice(end), items[end - 1]];
      const { entries, pending } = this.state;
      if (entries?.[0]?.seq !== before) return;
      this.#set({
        entries: [...items, ...(entries ?? [])],
        earlier,
        error: null,
        pending: withoutShown(pending, items),
      });
    } catch (error) {
      this.#set({ error: error as Error });
    }
  }

  /** After a restore. The old log stays on show until the new one has come. */
  async #reload(): Promise<void> {
    this.#stopFollowing();
    try {
      const { items, earlier } = await fetchBefore(this.id, undefined, pageSizes.first);
      this.#set({ entries: items, earlier, live: null, pending: withoutShown(this.state.pending, items) });
    } catch {
      // The hub says again that this copy is out of date, once it can be reached.
      await sleep(resendMs);
    }
    this.#stopFollowing();
    await this.open();
  }

  #stopFollowing(): void {
    this.#unfollow?.();
    this.#unfollow = undefined;
  }

  /** It is kept in the browser until the hub has it, and sent again under the same id until then. */
  send(outgoing: Outgoing): void {
    const message = { clientId: `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`, ...outgoing };
    writeStoredJson(this.#unsentPrefix + message.clientId, message);
    this.#set({ pending: [...this.state.pending, message] });
    this.#deliver(message);
  }

  /** It shows as stopping at once. What was sent before it goes first, or Stop could overtake the turn that it is for. */
  async stop(): Promise<void> {
    const mark = (stopping: boolean): void => this.#set({ live: this.state.live && { ...this.state.live, stopping } });
    mark(true);
    await Promise.race([this.#sending, sleep(resendMs)]);
    await api("POST", `/conversations/${this.id}/stop`).catch((error) => {
      mark(false);
      throw error;
    });
  }

  discard(clientId: string): void {
    localStorage.removeItem(this.#unsentPrefix + clientId);
    this.#set({ pending: withoutShown(this.state.pending, [{ clientId }]) });
  }

  #deliver({ files, topic, ...body }: Pending, onStored?: () => void): void {
    const { clientId } = body;
    const mark = (change: Partial<Pending>): void =>
      this.#set({
        pending: this.state.pending.map((message) =>
          message.clientId === clientId ? { ...message, ...change } : message,
        ),
      });
    this.#sending = this.#sending.then(async () => {
      // It is gone from the storage once it is discarded, or once another tab has sent it.
      while (readStored(this.#unsentPrefix + clientId)) {
        try {
          await api("POST", `/conversations/${this.id}/messages`, {
            ...body,
            attachments: files?.map(({ id }) => id),
            about: topic && toAbout(topic),
          });
          localStorage.removeItem(this.#unsentPrefix + clientId);
          return onStored?.();
        } catch (error) {
          if (!readStored(this.#unsentPrefix + clientId)) break;
          if (error instanceof ApiError && !error.isOutage) {
            // It is the person's to edit now, and must not go out by itself on some later visit.
            writeStoredJson(this.#unsentPrefix + clientId, { ...body, files, topic, error: error.message });
            return mark({ error: error.message });
          }
          mark({ isRetrying: true });
          await sleep(resendMs);
        }
      }
      this.discard(clientId);
    });
  }

  /** However fast frames come, the page is drawn once for each of its own. */
  #set(change: Partial<ConversationState>): void {
    this.state = { ...this.state, ...change };
    this.#redraw ??= requestAnimationFrame(() => {
      this.#redraw = undefined;
      for (const listener of this.#listeners) listener();
    });
  }
}

const stores = new Map<string, ConversationStore>();

export function storeOf(id: string): ConversationStore {
  const store = stores.get(id) ?? new ConversationStore(id);
  stores.set(id, store);
  return store;
}

/** Sends what an earlier visit could not, whether or not its conversation is opened. */
export function sendLeftovers(): void {
  for (const [kind, id] of Object.keys(localStorage).map((key) => key.split(":")))
    if (kind === "outgoing" && id) storeOf(id);
}

/** Every view of a conversation shares one store, which outlives them so that coming back is instant. */
export function useConversation(id: string): [ConversationState, ConversationStore] {
  const store = storeOf(id);
  return [useSyncExternalStore(store.subscribe, () => store.state), store];
}
