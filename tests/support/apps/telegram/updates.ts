import type { ServerResponse } from "node:http";
import { type Json, Refusal } from "./wire.ts";

/** With `isForced` it is handed over once more, whatever the offset. */
export type Entry = { update: Json; expiresAt: number; handedAt?: number; isConfirmed?: boolean; isForced?: boolean };

type Poll = { response: ServerResponse; look(): void; fail(refusal: Refusal): void };

export const conflict = (): Refusal =>
  new Refusal(409, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running");

/** The queue behind `getUpdates`. */
export class Updates {
  losesAcknowledgements = false;
  /** The long poll that is waiting now. */
  poll?: Poll;
  #waiting: Entry[] = [];
  #nextId = 700_000;
  #allowed: string[] = [];

  push(kind: string, body: Json): Entry {
    const keptMs = kind === "callback_query" ? 150_000 : 86_400_000;
    const entry = { update: { update_id: this.#nextId++, [kind]: body }, expiresAt: Date.now() + keptMs };
    if (this.#allowed.length === 0 || this.#allowed.includes(kind)) this.#add(entry);
    return entry;
  }

  again(entry: Entry): void {
    Object.assign(entry, { isForced: true, isConfirmed: false });
    this.#waiting = this.#waiting.filter((other) => other !== entry);
    this.#add(entry);
    this.#waiting.sort((a, b) => a.update.update_id - b.update.update_id);
  }

  /** Drops all that waits, as a day's downtime does. */
  expire(): void {
    this.#waiting = [];
  }

  cut(): void {
    this.poll?.response.destroy();
    this.poll = undefined;
    for (const entry of this.#waiting) if (entry.handedAt) entry.isForced = true;
  }

  get({ offset = 0, limit = 100, timeout = 0, allowed_updates }: Json, response: ServerResponse): Promise<Json[]> {
    this.poll?.fail(conflict());
    this.#allowed = allowed_updates ?? this.#allowed;
    const isDue = ({ update, isForced }: Entry): boolean => Boolean(isForced) || update.update_id >= offset;
    if (!this.losesAcknowledgements) for (const entry of this.#waiting) entry.isConfirmed = !isDue(entry);
    this.#waiting = this.#waiting.filter(({ isConfirmed, expiresAt }) => !isConfirmed && expiresAt > Date.now());

    return new Promise((resolve, reject) => {
      const end = (): void => {
        clearTimeout(timer);
        if (this.poll === poll) this.poll = undefined;
      };
      const look = (isLast = false): void => {
        const batch = this.#waiting.filter(isDue).slice(0, Math.min(limit, 100));
        if (batch.length === 0 && !isLast) return;
        end();
        for (const entry of batch) Object.assign(entry, { handedAt: Date.now(), isForced: false });
        resolve(batch.map(({ update }) => update));
      };
      const fail = (refusal: Refusal): void => {
        end();
        reject(refusal);
      };
      const poll = { response, look, fail };
      const timer = setTimeout(() => look(true), timeout * 1000);
      response.once("close", end);
      this.poll = poll;
      look(timeout === 0);
    });
  }

  #add(entry: Entry): void {
    this.#waiting.push(entry);
    // What one driver call stages arrives as one batch.
    queueMicrotask(() => this.poll?.look());
  }
}
