import { type Json, Malformed } from "./wire.ts";

type Span = { tag: string; from: number; to: number; href?: string };

/** `live` holds what a client would turn into a ping. */
export type Parsed = { text: string; bold: string[]; code: string[]; links: string[]; live: string[] };

const tags = /^(b|strong|i|em|u|ins|s|strike|del|a|code|pre|blockquote|tg-spoiler)$/;
const named: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"' };
const mentions = /(?<![\p{L}\p{N}_])@\w{2,32}(?![\p{L}\p{N}_])/gu;
const botCommands = /(?<![\p{L}\p{N}_/<>])\/\w{1,64}(@\w{3,32})?(?![\p{L}\p{N}_/<>])/gu;

const isCode = ({ tag }: Span): boolean => tag === "code" || tag === "pre";
const refuse = (reason: string): Malformed => new Malformed(`can't parse entities: ${reason}`);

const decode = (html: string): string =>
  html.replace(
    /&(?:(lt|gt|amp|quot)|#(\d+));/g,
    (_, name, number) => named[name] ?? String.fromCodePoint(Number(number)),
  );

function parseHtml(html: string): { text: string; spans: Span[] } {
  const spans: Span[] = [];
  const open: Span[] = [];
  let text = "";
  for (const [piece, closing, tag, attributes = ""] of html.matchAll(
    /<(\/?)([\w-]+)((?: [\w-]+="[^"]*")*)>|[^<]+|</g,
  )) {
    if (!tag) {
      if (/[<>]|&(?!(lt|gt|amp|quot|#\d+);)/.test(piece)) throw refuse("unescaped character");
      text += decode(piece);
    } else if (closing) {
      const span = open.pop();
      if (span?.tag !== tag) throw refuse(`Unmatched end tag "${tag}"`);
      span.to = text.length;
    } else {
      if (!tags.test(tag)) throw refuse(`Unsupported start tag "${tag}"`);
      const href = /href="([^"]*)"/.exec(attributes)?.[1];
      const span = { tag, from: text.length, to: text.length, href: href && decode(href) };
      const namesLanguage = tag === "code" && open.at(-1)?.tag === "pre";
      const clashes = (outer: Span): boolean =>
        outer.tag === tag || isCode(outer) || (isCode(span) && outer.tag !== "blockquote");
      if (!namesLanguage && open.some(clashes)) throw refuse(`"${tag}" cannot be nested here`);
      open.push(span);
      if (!namesLanguage) spans.push(span);
    }
  }
  if (open.length > 0) throw refuse("Can't find end tag");
  // Telegram silently drops the rest.
  return { text, spans: spans.slice(0, 100) };
}

export function parseText({ text: source = "", parse_mode: mode }: Json): Parsed {
  if (mode && mode !== "HTML") throw new Malformed("unsupported parse_mode");
  if (!source.isWellFormed()) throw new Malformed("text must be encoded in UTF-8");
  if (Buffer.byteLength(source) > 32_768) throw new Malformed("text is too long");
  const { text, spans } = mode ? parseHtml(source) : { text: source as string, spans: [] };
  if (text.length > 4096) throw new Malformed("message is too long");

  const wordsOf = ({ from, to }: Span): string => text.slice(from, to);
  const links = spans.flatMap(({ href }) => href ?? []);
  const pings = [...text.matchAll(mentions)].filter(
    ({ index, 0: name }) => !spans.some((span) => isCode(span) && span.from < index + name.length && span.to > index),
  );
  return {
    text,
    bold: spans.filter(({ tag }) => tag === "b" || tag === "strong").map(wordsOf),
    code: spans.filter(isCode).map(wordsOf),
    links,
    live: [...pings.map(([name]) => name), ...links.filter((href) => href.startsWith("tg:"))],
  };
}

/** The entities that Telegram finds in what a person types. */
export function entitiesIn(text: string): Json[] {
  const find = (type: string, pattern: RegExp): Json[] =>
    [...text.matchAll(pattern)].map((match) => ({ type, offset: match.index, length: match[0].length }));
  return [...find("mention", mentions), ...find("bot_command", botCommands)].sort((a, b) => a.offset - b.offset);
}
