import { type Block, plainOf, type Run } from "../markdown/blocks.ts";
import type { Dialect } from "../markdown/split.ts";

const limit = 4096;
const mostEntities = 100;
const mostMarkupBytes = 32_768;

// Telegram finds these by itself in the visible text, across styles, so a sign that ends a run may begin one.
const mentionSign = /(?<![\p{L}\p{N}_])@(?=\w|$)/gu;
const liveWord = /((?<![\p{L}\p{N}_])@(?:\w+|$)|(?<![\p{L}\p{N}_/<>])\/\w+(?:@\w+)?(?![\p{L}\p{N}_/<>]))/u;

const escapeHtml = (text: string): string =>
  text.toWellFormed().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Where code is not to be had, an unseen word joiner keeps a name from being a mention. */
const breakMentions = (text: string): string => text.toWellFormed().replace(mentionSign, "@\u2060");

const wrap = (tag: string, html: string): string => html && `<${tag}>${html}</${tag}>`;
const wrapIf = (isOn: true | undefined, tag: string, html: string): string => (isOn ? wrap(tag, html) : html);

const styled = (text: string, { bold, italic, strike }: Run): string =>
  wrapIf(bold, "b", wrapIf(italic, "i", wrapIf(strike, "s", escapeHtml(text))));

/** Code can be neither in a link nor in a style. */
function formatRun(run: Run): string {
  if (run.href)
    return `<a href="${escapeHtml(run.href).replaceAll('"', "&quot;")}">${styled(breakMentions(run.text), run)}</a>`;
  if (run.tappable) return escapeHtml(run.text);
  if (run.code) return wrap("code", escapeHtml(run.text));
  return run.text
    .split(liveWord)
    .map((piece, index) => (index % 2 ? wrap("code", piece) : styled(piece, run)))
    .join("");
}

/** Telegram has no mail links, but it recognises an address that is written out. */
function spellOutMail(run: Run, index: number, runs: Run[]): Run {
  if (!run.href?.startsWith("mailto:")) return run;
  const isLast = runs[index + 1]?.href !== run.href;
  const text = isLast ? plainOf([{ text: run.text, href: run.href.slice("mailto:".length) }]) : run.text;
  return { ...run, text, href: undefined };
}

function format(block: Block): string {
  if (block.kind === "code") {
    const code = escapeHtml(block.text);
    return wrap("pre", block.language ? `<code class="language-${block.language}">${code}</code>` : code);
  }
  const runs = block.runs.map(spellOutMail).map((run) => formatRun(block.heading ? { ...run, bold: true } : run));
  return wrapIf(block.quote, "blockquote", block.prefix + runs.join(""));
}

/** The fullest of three budgets. Entities past the hundredth are dropped, which would wake a mention kept in code. */
function measure(html: string): number {
  const visible = html.replace(/<[^>]*>/g, "").replace(/&\w+;/g, "&").length;
  const entities = html.split("</").length - 1;
  return Math.max(visible, (entities / mostEntities) * limit, (Buffer.byteLength(html) / mostMarkupBytes) * limit);
}

const command = (name: string): Run => ({ text: `/${name}`, tappable: true });

export const dialect: Dialect = { format, command, escapePlain: breakMentions, limit, measure };
