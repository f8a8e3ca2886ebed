import { commands, type Part } from "../../src/protocol/bridge.ts";
import { type Block, parseMarkdown, plainOf, type Run } from "./blocks.ts";

/** How one app writes a block, and how much one of its messages holds. */
export type Dialect = {
  format(block: Block): string;
  /** Makes plain text safe to send, if it is not so already. */
  escapePlain?(text: string): string;
  /** One of the bot's commands as people use it there. By default, `/name` as code. */
  command?(name: string): Run;
  limit: number;
  /** The length of formatted text as the app counts it. By default, that of the string. */
  measure?(formatted: string): number;
};

const graphemes = new Intl.Segmenter();

function toPart(block: Block, { format, escapePlain = (text) => text }: Dialect): Part {
  const plain = block.kind === "code" ? block.text : `${block.quote ? "> " : ""}${block.prefix}${plainOf(block.runs)}`;
  return { formatted: format(block), plain: escapePlain(plain) };
}

const sizeOf = ({ formatted, plain }: Part, { measure }: Dialect): number =>
  Math.max(measure?.(formatted) ?? formatted.length, plain.length);

const textOf = (block: Block): string =>
  block.kind === "code" ? block.text : block.runs.map(({ text }) => text).join("");

function slice(block: Block, from: number, to: number): Block {
  if (block.kind === "code") return { ...block, text: block.text.slice(from, to) };
  let at = 0;
  const runs = block.runs.flatMap((run): Run[] => {
    const text = run.text.slice(Math.max(0, from - at), Math.max(0, to - at));
    at += run.text.length;
    return text ? [{ ...run, text }] : [];
  });
  return { ...block, runs, prefix: from > 0 ? "" : block.prefix };
}

/** The best place to cut at or before `most`: after a line, else a word, else a character, and not inside a link. */
function cutBefore(block: Block, most: number): number {
  const text = textOf(block);
  const afterLast = (mark: string): number => text.lastIndexOf(mark, most - 1) + 1;
  // A single character longer than a message is cut between its code points.
  const whole =
    graphemes.segment(text.slice(0, most + 2)).containing(most)?.index ||
    most + Number(!text.slice(0, most).isWellFormed()) * (most > 1 ? -1 : 1);
  const cut = [afterLast("\n"), afterLast(" ")].find((at) => at > most / 2) ?? whole;
  if (block.kind === "code") return cut;

  let [at, linkStart] = [0, 0];
  for (const [index, { text, href }] of block.runs.entries()) {
    if (href !== block.runs[index - 1]?.href) linkStart = at;
    at += text.length;
    if (at > cut) return (href && linkStart) || cut;
  }
  return cut;
}

/** A block as pieces that each fit a message. A code block's pieces are code blocks, so none is left open. */
function* piecesOf(whole: Block, dialect: Dialect): Generator<Block> {
  const fits = (block: Block): boolean => sizeOf(toPart(block, dialect), dialect) <= dialect.limit;
  const { length } = textOf(whole);
  for (let from = 0; ; ) {
    // No more than the limit can ever fit, so no more is looked at.
    const block = slice(whole, from, from + dialect.limit + 2);
    if (length - from <= dialect.limit && fits(block)) return yield block;
    let [most, tooMany] = [1, Math.min(length - from, dialect.limit + 1)];
    while (tooMany - most > 1) {
      const middle = (most + tooMany) >> 1;
      if (fits(slice(block, 0, middle))) most = middle;
      else tooMany = middle;
    }
    const cut = cutBefore(block, most);
    yield slice(block, 0, cut - Number(textOf(block)[cut - 1] === "\n"));
    from += cut;
    if (from >= length) return;
  }
}

function withCommands(block: Block, { command }: Dialect): Block {
  if (block.kind === "code" || !command) return block;
  const isCommand = ({ code, text }: Run): boolean =>
    Boolean(code) && text[0] === "/" && Object.hasOwn(commands, text.slice(1));
  return { ...block, runs: block.runs.map((run) => (isCommand(run) ? command(run.text.slice(1)) : run)) };
}

/** Parses Markdown once, and packs its blocks into as few of an app's messages as hold them. */
export function renderParts(markdown: string, dialect: Dialect, { isOwn } = { isOwn: false }): Part[] {
  const parts: Part[] = [];
  let used = 0;
  for (const whole of parseMarkdown(markdown)) {
    let isFirst = true;
    for (const block of piecesOf(isOwn ? withCommands(whole, dialect) : whole, dialect)) {
      const part = toPart(block, dialect);
      if (!part.plain.trim()) continue;
      const [last, size, gap] = [parts.at(-1), sizeOf(part, dialect), block.tight ? "\n" : "\n\n"];
      if (last && isFirst && used + gap.length + size <= dialect.limit) {
        last.formatted += gap + part.formatted;
        last.plain += gap + part.plain;
        used += gap.length + size;
      } else {
        parts.push(part);
        used = size;
      }
      isFirst = false;
    }
  }
  return parts;
}
