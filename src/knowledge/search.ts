import { readEntry } from "../chat/entries.ts";
import type { Entry } from "../protocol/chat.ts";
import { findMatches, patternsOf, phrasesOf } from "../store/full-text.ts";
import type { Db } from "../store/store.ts";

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

/** A model may ask in a whole sentence, so after all its words the shorter are let go one by one, and each is tried alone. */
export async function triesFor(db: Db, query: string): Promise<string[][]> {
  const phrases = phrasesOf(query).sort((a, b) => b.join("").length - a.join("").length);
  const all = await patternsOf(db, phrases);
  return [...all.map((_, dropped) => all.slice(0, all.length - dropped)), ...all.slice(1).map((one) => [one])];
}

/** The best matches among all that was said in one conversation, the newer first among equals. */
export async function searchEntries(db: Db, conversationId: string, query: string, limit: number): Promise<Entry[]> {
  const seqs = new Set<number>();
  for (const [tried, patterns] of (await triesFor(db, query)).entries()) {
    const matches = await findMatches(db, { scopes: [{ kind: "log", conversationId }], patterns, limit });
    for (const { seq } of matches) seqs.add(seq);
    if (tried === 0 && matches.length === limit) break;
  }
  const terms = termsOf(query);
  return (await Promise.all([...seqs].map((seq) => readEntry(db, conversationId, seq))))
    .flatMap((entry) => (entry ? { entry, score: scoreOf(entry.text, terms) } : []))
    .sort((a, b) => b.score - a.score || b.entry.seq - a.entry.seq)
    .slice(0, limit)
    .map(({ entry }) => entry);
}
