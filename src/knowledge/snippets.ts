import type { Marked } from "../protocol/search.ts";
import { isPrefix, type Phrase, withoutAccents } from "../store/full-text.ts";
import { unspacedScripts } from "../store/full-text-schema.ts";

const chars = { before: 30, inAll: 180 };

const isUnspaced = new RegExp(`^[${unspacedScripts}]`, "u");
const wordCharacter = `(?![${unspacedScripts}])[\\p{L}\\p{N}]`;

/** A phrase holds only letters, digits and marks, so nothing in it needs escaping. */
function sourceOf(phrase: Phrase): string {
  const [first = "", last = ""] = [phrase[0], phrase.at(-1)];
  const words = phrase.map((word) => [...withoutAccents(word)].map((letter) => `${letter}\\p{M}*`).join(""));
  const start = isUnspaced.test(first) ? "" : `(?<!${wordCharacter}\\p{M}*)`;
  const end = isUnspaced.test(last) || isPrefix(last) ? "" : `(?!${wordCharacter})`;
  return start + words.join("[^\\p{L}\\p{N}\\p{M}]{0,8}") + end;
}

/** Finds in decomposed text what the index would match. Its one group is the match. */
export const finderOf = (phrases: Phrase[]): RegExp => new RegExp(`(${phrases.map(sourceOf).join("|")})`, "iu");

export function mark(text: string, finder: RegExp): Marked {
  return text
    .normalize("NFD")
    .split(finder)
    .map((piece, index) => ({ text: piece.normalize("NFC"), match: index % 2 === 1 || undefined }))
    .filter((piece) => piece.text);
}

/** One line from around the first match, without Markdown's signs. */
export function snippetOf(text: string, finder: RegExp): Marked {
  const whole = text.normalize("NFD");
  const at = Math.max(0, whole.search(finder));
  const earliest = Math.max(0, at - chars.before);
  const from = earliest && earliest + whole.slice(earliest, at).search(/\s/) + 1;
  const to = from + chars.inAll;
  const line = whole
    .slice(from, to)
    .replace(/^ *(#{1,6} |> ?|[-*+] )|\*\*|~~|`/gm, "")
    .replace(/\s+/g, " ")
    .trim();
  return mark(`${from > 0 ? "…" : ""}${line}${to < whole.length ? "…" : ""}`.toWellFormed(), finder);
}
