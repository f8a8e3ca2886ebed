import { setImmediate as yieldToOthers } from "node:timers/promises";
import { readEntry } from "../chat/entries.ts";
import type { Entry } from "../protocol/chat.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";

const batchSize = 500;
const mostTerms = 12;

/** Case and accents do not count. Terms match inside words, which also serves scripts that have no spaces. */
const fold = (text: string): string =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

export const termsOf = (query: string): string[] =>
  [...new Set(fold(query).match(/[\p{L}\p{M}\p{N}]+/gu))].slice(0, mostTerms);

/** Longer terms say more, so a match of "launch" outweighs one of "we" and "the". */
export function scoreOf(text: string, terms: string[]): number {
  const folded = fold(text);
  return terms.reduce((score, term) => score + (folded.includes(term) ? term.length ** 2 : 0), 0);
}

/** The part of a text around its longest term. */
export function excerptOf(text: string, terms: string[], chars: number): string {
  const folded = fold(text);
  const longest = terms.filter((term) => folded.includes(term)).sort((a, b) => b.length - a.length)[0] ?? "";
  const at = Math.round((folded.indexOf(longest) * text.length) / Math.max(1, folded.length));
  const from = Math.max(0, Math.min(at - chars / 2, text.length - chars));
  return `${from > 0 ? "…" : ""}${text.slice(from, from + chars)}${from + chars < text.length ? "…" : ""}`.toWellFormed();
}

/**
 * The best matches among all that was said in one conversation, the newer first among equals.
 * It reads back through the log in small batches, and stops once it has enough that hold every term.
 */
export async function searchEntries(
  db: Db,
  { id, lastSeq }: Conversation,
  terms: string[],
  limit: number,
  signal: AbortSignal,
): Promise<Entry[]> {
  const perfect = scoreOf(terms.join(" "), terms);
  let best: { seq: number; score: number }[] = [];
  for (let upTo = lastSeq; upTo > 0 && best[limit - 1]?.score !== perfect; upTo -= batchSize) {
    const rows = await db.$queryRaw<{ seq: number | bigint; text: string }[]>`
      SELECT "seq", "text" FROM "Entry"
      WHERE "conversationId" = ${id} AND "seq" <= ${upTo} AND "seq" > ${upTo - batchSize} AND "type" IN ('message', 'receipt', 'card')`;
    const hits = rows
      .map(({ seq, text }) => ({ seq: Number(seq), score: scoreOf(text, terms) }))
      .filter(({ score }) => score > 0);
    best = [...best, ...hits].sort((a, b) => b.score - a.score || b.seq - a.seq).slice(0, limit);
    await yieldToOthers(undefined, { signal });
  }
  return (await Promise.all(best.map(({ seq }) => readEntry(db, id, seq)))).filter((entry) => entry !== undefined);
}
