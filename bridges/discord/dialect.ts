import type { Block, Run } from "../markdown/blocks.ts";
import type { Dialect } from "../markdown/split.ts";

/** A zero-width space, which parts marks that Discord would read as one. */
const gap = "\u200b";
const marks = [
  ["bold", "**"],
  ["italic", "*"],
  ["strike", "~~"],
] as const;

/** A backslash would become part of an address, so an address goes whole between angle brackets. */
export function escapeText(text: string): string {
  return text
    .split(/(https?:\/\/[^\s<>]*[^\s<>.,:;"')\]])/)
    .map((piece, index) =>
      index % 2 ? `<${piece}>` : piece.replace(/[\\*_~`|[\]]|<(?![\s\d])/g, "\\$&").replace(/^( *)([>#-])/gm, "$1\\$2"),
    )
    .join("");
}

function formatRun({ text, code }: Run): string {
  if (!code) return escapeText(text);
  return text.includes("`") ? `\`\` ${text.replace(/`(?=`)/g, `\`${gap}`)} \`\`` : `\`${text}\``;
}

/** Neighbours that agree on one property. */
function groupsOf(runs: Run[], property: keyof Run): Run[][] {
  const groups: Run[][] = [];
  for (const run of runs) {
    const last = groups.at(-1);
    if (last && last[0]?.[property] === run[property]) last.push(run);
    else groups.push([run]);
  }
  return groups;
}

const join = (pieces: string[]): string =>
  pieces
    .map((piece, index) => (/^[*~`]/.test(piece) && pieces[index - 1]?.at(-1) === piece[0] ? gap + piece : piece))
    .join("");

function formatLink(runs: Run[]): string {
  const href = runs[0]?.href;
  const words = join(runs.map(formatRun));
  if (!href) return words;
  const text = runs.map((run) => run.text).join("");
  const isAddress = URL.parse(text)?.href === href;
  // Discord masks no mail address, and no link whose words look like another address.
  if (href.startsWith("mailto:")) return href.includes(text) ? words : `${words} (${escapeText(href)})`;
  if (isAddress) return `<${href}>`;
  if (/https?:\/\/|\n/.test(text)) return `${words} (<${href}>)`;
  return `[${words}](<${href.replaceAll(")", "%29")}>)`;
}

function formatRuns(runs: Run[], depth = 0): string {
  const [style, mark] = marks[depth] ?? [];
  if (!style) return join(groupsOf(runs, "href").map(formatLink));
  return join(
    groupsOf(runs, style).map((group) => {
      const inner = formatRuns(group, depth + 1);
      const core = inner.trim();
      // A mark next to a space is no mark.
      return group[0]?.[style] && core ? inner.replace(core, () => mark + core + mark) : inner;
    }),
  );
}

function format(block: Block): string {
  // Three backticks end a code block wherever they stand, and nothing escapes them.
  if (block.kind === "code") return `\`\`\`${block.language}\n${block.text.replace(/`(?=``)/g, `\`${gap}`)}\n\`\`\``;
  const text = (block.heading && !block.prefix ? "### " : block.prefix) + formatRuns(block.runs);
  return block.quote ? text.replace(/^/gm, "> ") : text;
}

/** Discord reads every message as Markdown, so plain text is escaped too. */
export const dialect: Dialect = { format, escapePlain: escapeText, limit: 2000 };
