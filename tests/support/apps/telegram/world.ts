import type { Place, Shown, Trouble } from "../fake-app.ts";
import { type Entry, Updates } from "./updates.ts";
import type { Json, Refusal } from "./wire.ts";

export const bot = { id: 7_000_000_001, is_bot: true, first_name: "Cadre", username: "cadre_test_bot" };
export const token = `${bot.id}:AAFakeTelegramSecret_0123456789abcd`;

/** `topics` holds each topic's root message. */
export type Room = { chat: Json; topics: Map<string, Json>; hasBot: boolean; movedTo?: number };

/** `source` is the request as it came, and `keys` has every button that the message ever had, by label. */
export type Posted = { shown: Shown; source: string; keys: Map<string, string> };

export const keyOf = ({ id, topicId }: Place): string => `${id}/${topicId ?? ""}`;
export const nowSeconds = (): number => Math.floor(Date.now() / 1000);

/** What the Bot API and the driver share. */
export class World {
  readonly updates = new Updates();
  readonly rooms = new Map<string, Room>();
  readonly posted = new Map<string, Posted>();
  readonly showings: { key: string; text: string; at: number }[] = [];
  readonly typings = new Map<string, number>();
  readonly blocked = new Set<string>();
  readonly files = new Map<string, { data: Uint8Array; size: number }>();
  readonly taps = new Map<string, { entry: Entry; answer(text?: string): void }>();
  readonly watchers = new Set<() => void>();

  troubles: Trouble[] = [];
  violations: string[] = [];
  limitsRate = true;
  isRevoked = false;
  hasPrivacyMode = false;
  hasWebhook = false;
  breaksDownloads = false;
  downloadsWaitFor: Promise<unknown> = Promise.resolve();
  /** Every request so far. */
  readonly calls: { method: string; params: Json }[] = [];
  /** Methods that answer 404. */
  readonly unknownMethods = new Set<string>();
  /** Each is the answer to the next call of its method. */
  readonly refusals: { method: string; refusal: Refusal }[] = [];

  #lastId = 1000;

  nextId(): number {
    return ++this.#lastId;
  }

  /** Wakes `until`, once the change in progress is whole. */
  changed(): void {
    queueMicrotask(() => {
      for (const watcher of [...this.watchers]) watcher();
    });
  }
}
