import { setImmediate as yieldToOthers } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { live, toEntry } from "../chat/entries.ts";
import { readSummary } from "../knowledge/summary.ts";
import type { Entry } from "../protocol/chat.ts";
import type { Attachment } from "../protocol/files.ts";
import type { Conversation, Entry as EntryRow } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import type { Step } from "./step.ts";

/** `chars` is roughly what it takes in a prompt. `frames` are images that are shown with it and never stored. */
export type Logged = Entry & { step?: Step; chars: number; frames?: Attachment[] };

/** The summary in force, and the entries after those that it covers, oldest first. Any up to `leftOutTo` may be missing, for size. */
export type History = { summary?: Entry; entries: Logged[]; leftOutTo: number };

export const hasGap = ({ summary, leftOutTo }: History): boolean => leftOutTo > (summary?.covers ?? 0);

/** Well over what the largest prompt holds, so that the prompt, not this, decides where history is cut. */
const keptChars = 1_500_000;
/** A bound on what one compaction may cost. Anything older is left to search. */
const backlogChars = 4 * keptChars;
const pageSize = 200;
const entryOverhead = 100;

const toLogged = (row: EntryRow): Logged => ({
  ...toEntry(row),
  step: row.step ? JSON.parse(row.step) : undefined,
  chars:
    row.type === "summary"
      ? 0
      : Buffer.byteLength(row.step ?? row.text) +
        Math.max(0, row.step ? 0 : row.fields.length - entryOverhead) +
        entryOverhead,
});

export const charsOf = (entries: Logged[]): number => entries.reduce((sum, { chars }) => sum + chars, 0);

/** A message from a person, or from an agent that passes work on. An agent's own replies have a status. */
export const isIncoming = ({ type, status }: Entry): boolean => type === "message" && !status;

/** The recent end of each busy conversation's log. Between restores a log only grows, so a step reads just what is new. */
export class Histories {
  readonly #db: Db;
  readonly #cache = new LRUCache<string, History>({
    maxSize: 8 * keptChars,
    sizeCalculation: ({ entries }) => charsOf(entries) + 1,
  });

  constructor(db: Db) {
    this.#db = db;
  }

  /** A run's brief and the messages that were last delivered are there even when the summary covers them. */
  async load({ id: conversationId, kind, summarySeq, epoch }: Conversation): Promise<History> {
    const key = `${conversationId} ${epoch}`;
    const known = this.#cache.get(key) ?? {
      summary: summarySeq ? await readSummary(this.#db, conversationId) : undefined,
      entries: [],
      leftOutTo: 0,
    };
    const fresh = await this.#readAfter(conversationId, known.entries.at(-1)?.seq ?? known.summary?.covers ?? 0);
    const summary = fresh.findLast(({ type }) => type === "summary") ?? known.summary;
    const all = [...known.entries, ...fresh];
    const askingTurn = all.findLast(isIncoming)?.turnId;

    let room = keptChars;
    let { leftOutTo } = known;
    const entries = all
      .reverse()
      .filter((entry) => {
        const fits = room > 0 && entry.seq > (summary?.covers ?? 0);
        room -= entry.chars;
        if (fits && room <= 0) leftOutTo = Math.max(leftOutTo, entry.seq - 1);
        return fits || (askingTurn && entry.turnId === askingTurn && isIncoming(entry));
      })
      .reverse();
    const history = { summary, entries, leftOutTo };
    this.#cache.set(key, history);

    if (kind !== "run" || entries[0]?.seq === 1) return history;
    const brief = await this.#db.entry.findUniqueOrThrow({ where: { conversationId_seq: { conversationId, seq: 1 } } });
    return { ...history, entries: [toLogged(brief), ...entries] };
  }

  /** `loaded`, with whatever before it no summary covers and the cache was too small for. */
  async withBacklog(conversationId: string, { summary }: History, loaded: Logged[]): Promise<Logged[]> {
    const [covers, last] = [summary?.covers ?? 0, loaded.at(-1)?.seq ?? 0];
    return loaded.length === last - covers ? loaded : this.#readAfter(conversationId, covers, last + 1, backlogChars);
  }

  async #readAfter(conversationId: string, after: number, before?: number, mostChars = keptChars): Promise<Logged[]> {
    const fresh: Logged[] = [];
    for (let more = true, chars = 0; more && chars < mostChars; ) {
      const seq = { gt: after, lt: fresh[0]?.seq ?? before };
      const rows = await this.#db.entry.findMany({
        where: { conversationId, seq, ...live },
        orderBy: { seq: "desc" },
        take: pageSize,
      });
      const page = rows.reverse().map(toLogged);
      fresh.unshift(...page);
      chars += charsOf(page);
      more = rows.length === pageSize;
      if (more) await yieldToOthers();
    }
    return fresh;
  }
}

/** The messages that a turn answers. In a room, a later agent's turn answers those that began an earlier one. */
export function askedOf(entries: Logged[], turnId: string | undefined, isRun: boolean): Logged[] {
  const incoming = entries.filter(isIncoming);
  const own = incoming.some((entry) => entry.turnId === turnId)
    ? turnId
    : incoming.findLast((entry) => entry.turnId)?.turnId;
  return incoming.filter((entry) => (own && entry.turnId === own) || (isRun && entry.seq === 1));
}
