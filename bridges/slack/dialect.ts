import type { Block, Run } from "../markdown/blocks.ts";
import type { Dialect } from "../markdown/split.ts";

// Slack's `markdown` block takes standard Markdown, in which Slack's own <…> tokens are still live.

const zeroWidth = "\u200b";
const marks = { bold: "**", italic: "*", strike: "~~" };
const layers = ["bold", "italic", "strike", "href"] as const;

export const escapeEntities = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function escapeText(text: string): string {
  return text
    .replace(/[\\`*_~[\]]|!$/g, "\\$&")
    .replace(/&(?=#?\w+;)/g, "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}

/** An entity may show as written inside code, so a ping there is broken with a character that shows as nothing. */
const defuse = (code: string): string =>
  code.replace(/<(?=@|#[A-Z0-9]|!(?:channel|here|everyone|group|subteam|date))/gi, `<${zeroWidth}`);

function fenceFor(code: string, least: number): string {
  return "`".repeat((code.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));
}

function formatRun({ text, code }: Run): string {
  if (!code) return escapeText(text);
  const [fence, pad] = [fenceFor(text, 1), /^`|`$|^ .*\S.* $/.test(text) ? " " : ""];
  return fence + pad + defuse(text.replaceAll("\n", " ")) + pad + fence;
}

/** Markdown takes a mark for plain text if a space is inside it, or punctuation is inside and a letter outside. */
function emphasise(inner: string, mark: string, before: string, after: string): string {
  const core = inner.trim();
  if (!core) return inner;
  const [lead, trail] = [inner.slice(0, inner.indexOf(core)), inner.slice(inner.trimEnd().length)];
  const guard = (inside = "", outside = ""): string =>
    /[\p{P}\p{S}]/u.test(inside) && /[^\s\p{P}\p{S}]/u.test(outside) ? zeroWidth : "";
  const opening = mark + guard(core[0], (before + lead).at(-1));
  return lead + opening + core + guard(core.at(-1), (trail + after)[0]) + mark + trail;
}

/** Neighbours that share a style share its marks, one layer of style at a time. */
function formatRuns(runs: Run[], depth = 0): string {
  const layer = layers[depth];
  if (!layer) return runs.map(formatRun).join("");
  let formatted = "";
  for (let from = 0, to = 0; from < runs.length; from = to) {
    const style = runs[from]?.[layer];
    while (to < runs.length && runs[to]?.[layer] === style) to++;
    const inner = formatRuns(runs.slice(from, to), depth + 1);
    if (!style) formatted += inner;
    else if (layer !== "href") formatted += emphasise(inner, marks[layer], formatted.slice(-1), runs[to]?.text ?? "");
    else formatted += `[${inner}](${String(style).replace(/[()<>\\ `]/g, percentEncoded)})`;
  }
  return formatted;
}

const percentEncoded = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

/** Keeps a line from opening a heading, a list, a table or an indented code block. */
const escapeLine = (line: string): string =>
  line
    .replace(/^[ \t]+/, (indent) => "\u00a0".repeat(indent.length))
    .replace(/^[#+=|:-]/, "\\$&")
    .replace(/^(\d+)([.)])(?=\s|$)/, "$1\\$2");

function format(block: Block): string {
  if (block.kind === "code") {
    const fence = fenceFor(block.text, 3);
    return `${fence}${block.language}\n${defuse(block.text)}\n${fence}`;
  }
  // Slack makes a block of each real heading, and refuses a message that comes to more than 50.
  const runs = block.heading ? block.runs.map((run): Run => ({ ...run, bold: true })) : block.runs;
  const lines = (block.prefix + formatRuns(runs)).split("\n");
  return lines.map((line) => (block.quote ? "> " : "") + escapeLine(line)).join("\n");
}

const command = (name: string): Run => ({ text: `/cadre ${name}`, code: true });

/** Plain text needs no escaping, since it is sent as rich text, where every character is literal. */
export const dialect: Dialect = { format, command, limit: 12_000 };
