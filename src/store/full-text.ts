import { scopeMark, unspacedScripts } from "./full-text-schema.ts";
import type { Searchable } from "./generated/client.ts";
import type { Db } from "./store.ts";

// Asking the full-text index. With its schema, this is all of search that is particular to SQLite.

/** Words that must stand side by side: `WEB-12` is two, and so is `東京`. The last may be the start of a longer one. */
export type Phrase = string[];

/** A part of the index. `reader` is a person's id, or `channel`; without one, the messages that a project shares. */
export type Scope =
  | { kind: "task" | "document" | "comment"; projectId: string }
  | { kind: "message"; projectId: string; reader?: string }
  | { kind: "log"; conversationId: string };

export type Match = Pick<Searchable, "sourceId" | "seq">;

const most = { phrases: 12, wordsInPhrase: 32, completions: 200 };

const wordPattern = new RegExp(
  `(?=[\\p{L}\\p{N}])(?:[${unspacedScripts}]|(?:(?![${unspacedScripts}])[\\p{L}\\p{N}\\p{M}])+)`,
  "gu",
);

/** Only letters and digits are kept of a query, so that nothing in it is ever syntax. */
export function phrasesOf(query: string): Phrase[] {
  return [...new Set(query.normalize("NFC").split(/[\s、。，]+/))]
    .map((part) => (part.match(wordPattern) ?? []).slice(0, most.wordsInPhrase))
    .filter((phrase) => phrase.length > 0)
    .slice(0, most.phrases);
}

/** One character would be the start of too much. */
export const isPrefix = (word: string): boolean => [...word].length > 1;

export const withoutAccents = (word: string): string => word.normalize("NFD").replace(/[\u0300-\u036f]/g, "");

/** As the tokenizer folds a word: only Latin letters lose their accents. */
const asIndexed = (word: string): string =>
  word
    .toLowerCase()
    .normalize("NFD")
    .replace(/(?<=[a-z])[\u0300-\u036f]+/g, "")
    .normalize("NFC")
    .replaceAll("ς", "σ");

/**
 * FTS5 reads every use of every word that a prefix stands for before it answers, but whole words only as far as it
 * must. So a prefix is spelt out when it has few endings. One of two or three characters has an index of its own.
 */
async function completionsOf(db: Db, word: string): Promise<string[] | undefined> {
  const prefix = asIndexed(word);
  if (!/^[\p{L}\p{N}]{4,}$/u.test(prefix)) return undefined;
  const end = `${prefix}\u{10ffff}`;
  const rows = await db.$queryRaw<{ word: string }[]>`
    WITH RECURSIVE found(word) AS (
      SELECT ${prefix} UNION ALL
      SELECT (SELECT term FROM "SearchWords" WHERE term >= word || '0' AND term <= ${end} LIMIT 1)
      FROM found WHERE word IS NOT NULL LIMIT ${most.completions + 2})
    SELECT word FROM found WHERE word IS NOT NULL`;
  return rows.length > most.completions ? undefined : rows.map((row) => row.word);
}

async function patternOf(db: Db, phrase: Phrase): Promise<string> {
  const last = phrase.at(-1) ?? "";
  const endings = isPrefix(last) ? await completionsOf(db, last) : [last];
  if (!endings) return `"${phrase.join(" ")}"*`;
  return `(${endings.map((ending) => `"${[...phrase.slice(0, -1), ending].join(" ")}"`).join(" OR ")})`;
}

function wordFor(scope: Scope): string {
  const ids =
    scope.kind === "log" ? scope.conversationId : `${("reader" in scope && scope.reader) || ""}${scope.projectId}`;
  return `"${scopeMark}${scope.kind}${ids.replaceAll("-", "")}"`;
}

type Search = { scopes: Scope[]; patterns: string[]; limit: number; inTitles?: boolean };

/** What has every pattern, newest first. The scopes are part of the query, so nothing outside them is ever a match. */
export async function findMatches(db: Db, { scopes, patterns, limit, inTitles }: Search): Promise<Match[]> {
  if (scopes.length === 0 || patterns.length === 0) return [];
  const query = `scopes:(${scopes.map(wordFor).join(" OR ")}) AND {title${inTitles ? "" : " body"}}:(${patterns.join(" AND ")})`;
  const rows = await db.$queryRaw<{ sourceId: string; seq: number | bigint }[]>`
    SELECT s."sourceId", s."seq" FROM "SearchIndex" CROSS JOIN "Searchable" s ON s."id" = "SearchIndex".rowid
    WHERE "SearchIndex" MATCH ${query} ORDER BY "SearchIndex".rowid DESC LIMIT ${limit}`;
  return rows.map(({ sourceId, seq }) => ({ sourceId, seq: Number(seq) }));
}

/** What the index is asked for each phrase. They serve for any number of `findMatches`. */
export const patternsOf = (db: Db, phrases: Phrase[]): Promise<string[]> =>
  Promise.all(phrases.map((phrase) => patternOf(db, phrase)));
