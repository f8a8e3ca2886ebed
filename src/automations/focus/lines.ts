import { hash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { maskKeys } from "../../protocol/keys.ts";

// Whether text has really changed, as pure functions.

const lineChars = 1000;
const binary = "[binary data]";
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const junk = /[\0-\x08\x0b-\x1f\x7f\uFFFD]/g;

const isJunk = (text: string): boolean => text.replace(junk, "").length < 0.8 * text.length;

/** What a carriage return writes over is gone, as in a terminal, unless it is trouble. */
const shownOf = (written: string): string[] =>
  written
    .split("\r")
    .filter(Boolean)
    .map((part) => part.slice(0, lineChars).toWellFormed())
    .filter((part, index, all) => index === all.length - 1 || isTrouble(part));

const isNotRepeat = (line: string, index: number, lines: string[]): boolean => line !== lines[index - 1];

/** The lines that a person would read, with keys masked. */
export function linesOf(output: string): string[] {
  // A log that is truncated under its writer begins with a hole of zeros.
  const text = maskKeys(stripVTControlCharacters(output).replace(/^\uFEFF|\0{4,}/g, ""));
  // Between two newlines that happen to be close, random bytes often pass for text.
  const shortest = isJunk(text.replaceAll("\r", "")) ? 16 : 0;
  return text
    .split("\n")
    .filter(isNotRepeat)
    .flatMap(shownOf)
    .filter((line) => line.trim())
    .map((line) => (isJunk(line) || line.length < shortest ? binary : line.replace(junk, "\uFFFD").trimEnd()))
    .filter(isNotRepeat);
}

const months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";
const units = "[nuµμm]?s|m|h|secs?|mins?|(?:milli)?seconds?|minutes?|hours?";
const passing = new RegExp(
  [
    String.raw`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
    String.raw`\b0x[0-9a-f]{8,16}\b`,
    String.raw`\b\d{4}[-/]\d\d[-/]\d\dT?`,
    String.raw`\b\d\d?/(?:\d\d?|${months})/\d{4}:?`,
    String.raw`\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:(?:${months}) +\d\d?|\d\d? (?:${months}))\b`,
    // The first digit is not after a name and a colon, as a line's number would be.
    String.raw`(?<!\d|[a-z]:)\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:z|[+-]\d\d:?\d\d| ?[ap]m\b)?`,
    String.raw`(?<![\w:])\d\d?:\d\d(?:\.\d+)?(?: ?[ap]m)?(?![\w:])`,
    // Seconds, or fractions of them, since 1970.
    String.raw`\b[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b`,
    String.raw`(?<![\w.])(?:\d+(?:\.\d+)? ?(?:${units}) ?)+(?!\w)`,
    String.raw`(?<=\b(?:duration|elapsed|took|uptime|response_?time|pid|node)(?:_?ms)?["':= ]{1,4})\d+(?:\.\d+)?`,
  ].join("|"),
  "gi",
);

/** A line without what differs each time that it is printed: dates, times, durations and ids. */
export const gistOf = (line: string): string =>
  line
    .replace(passing, " ")
    .replace(/[\s()]+/g, " ")
    .trim();

/** The same for results that differ only in that, or in the order of their lines, as those of parallel tests do. */
export const fingerprintOf = (lines: string[]): string =>
  hash("sha256", [...new Set(lines.map(gistOf))].sort().join("\n"));

export const isTrouble = (line: string): boolean =>
  /(?<!\b(?:0|no) )\b(?:\w{0,30}(?:error|exception)s?|fail(?:s|ed|ing|ures?)?|fatal|panic|traceback)\b/i.test(line);

const remembered = { lines: 10_000, ms: 60 * 60_000 };
/** Repeats that follow a new line are shown with it, as a stack trace should be. */
const contextLines = 12;
const keptChars = { newest: 5000, trouble: 2000 };

type Gathered = { count: number; kept: string[]; chars: number; trouble: string; dropped: number };

const nothing = (): Gathered => ({ count: 0, kept: [], chars: 0, trouble: "", dropped: 0 });
const keyOf = (line: string): string => hash("sha1", gistOf(line), "base64");

/** Gathers the lines of a stream that have not been seen within the hour. However much comes, it stays small. */
export class NewLines {
  /** When each was last seen, oldest first. */
  readonly #seenAt = new Map<string, number>();
  #lastTaken: string[] = [];
  #gathered = nothing();

  get count(): number {
    return this.#gathered.count;
  }

  /** Says whether any was new. */
  add(lines: string[], now: number): boolean {
    const before = this.count;
    let context = 0;
    for (const line of lines) {
      const isNew = this.#see(line, now);
      context = isNew ? contextLines + 1 : context - 1;
      if (isNew) this.#gathered.count++;
      if (context > 0) this.#keep(line);
    }
    return this.count > before;
  }

  take(): string {
    const { kept, trouble, dropped } = this.#gathered;
    this.dismiss();
    this.#lastTaken = [...trouble.split("\n"), ...kept];
    return `${trouble}${dropped > 0 ? `[… ${dropped} lines left out …]\n` : ""}${kept.join("\n")}`;
  }

  /** What has been gathered is no news, and still counts as seen. */
  dismiss(): void {
    this.#gathered = nothing();
  }

  /** After a fix, the same trouble again is news. */
  forgetLastTaken(): void {
    for (const line of this.#lastTaken.splice(0)) this.#seenAt.delete(keyOf(line));
  }

  #see(line: string, now: number): boolean {
    const key = keyOf(line);
    const seenAt = this.#seenAt.get(key);
    this.#seenAt.delete(key);
    this.#seenAt.set(key, now);
    if (this.#seenAt.size > 2 * remembered.lines)
      for (const oldest of [...this.#seenAt.keys()].slice(0, remembered.lines)) this.#seenAt.delete(oldest);
    return seenAt === undefined || now - seenAt > remembered.ms;
  }

  /** In a flood the oldest give way, except the first that look like trouble. */
  #keep(line: string): void {
    const gathered = this.#gathered;
    gathered.kept.push(line);
    gathered.chars += line.length + 1;
    while (gathered.chars > keptChars.newest) {
      const oldest = gathered.kept.shift() as string;
      gathered.chars -= oldest.length + 1;
      if (gathered.trouble.length < keptChars.trouble && isTrouble(oldest)) gathered.trouble += `${oldest}\n`;
      else gathered.dropped++;
    }
  }
}
