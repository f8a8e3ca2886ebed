import { decodeHTMLStrict } from "entities";
import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";

// Markdown as a flat list of blocks of styled text. No chat app nests much, and a flat list can be cut anywhere.

/** `text` is literal. `href` is always a well-formed http, https or mailto address. No Markdown makes a run `tappable`. */
export type Run = {
  text: string;
  bold?: true;
  italic?: true;
  strike?: true;
  code?: true;
  href?: string;
  tappable?: true;
};

/** `prefix` is a list item's indent and marker. A `tight` block follows the one before with no empty line. */
export type TextBlock = { kind: "text"; runs: Run[]; prefix: string; heading?: true; quote?: true; tight?: true };

/** `language` is a plain word, or empty. */
export type CodeBlock = { kind: "code"; text: string; language: string; tight?: true };

export type Block = TextBlock | CodeBlock;

type Style = Omit<Run, "text">;
type Nesting = { indent: string; quote?: true };

const longestLink = 1000;

function safeHref(href: string): string | undefined {
  const url = URL.parse(href);
  return url && /^(https?|mailto):$/.test(url.protocol) && url.href.length <= longestLink ? url.href : undefined;
}

function toRuns(tokens: Token[] = [], style: Style = {}): Run[] {
  return (tokens as MarkedToken[]).flatMap((token): Run[] => {
    switch (token.type) {
      case "strong":
        return toRuns(token.tokens, { ...style, bold: true });
      case "em":
        return toRuns(token.tokens, { ...style, italic: true });
      case "del":
        return toRuns(token.tokens, { ...style, strike: true });
      case "codespan":
        return [{ ...style, text: token.text, code: true }];
      case "link":
        // An address that was only written out stays as it was, angle brackets and all.
        if (!token.raw.startsWith("["))
          return [{ ...style, text: token.raw, href: token.raw.startsWith("<") ? undefined : safeHref(token.href) }];
        return toRuns(token.tokens, { ...style, href: safeHref(token.href) });
      case "image":
        return [{ ...style, text: token.text || token.href, href: safeHref(token.href) }];
      case "br":
        return [{ text: "\n" }];
      case "checkbox":
        return [{ text: token.checked ? "☑ " : "☐ " }];
      case "escape":
        return [{ ...style, text: token.text }];
      case "text":
        return token.tokens ? toRuns(token.tokens, style) : [{ ...style, text: decodeHTMLStrict(token.text) }];
      default:
        return [{ ...style, text: token.raw }];
    }
  });
}

/** A link's words, and its address unless they are it. */
export function plainOf(runs: Run[]): string {
  return runs
    .map(({ text, href }, index) =>
      href && href !== runs[index + 1]?.href && !href.includes(text) ? `${text} (${href})` : text,
    )
    .join("");
}

/** No app draws tables everywhere, and all keep a code block's columns. */
function tableText({ header, rows }: Tokens.Table): string {
  const cells = [header, ...rows].map((row) => row.map(({ tokens }) => plainOf(toRuns(tokens))));
  const widths = header.map((_, column) =>
    Math.min(
      40,
      cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
    ),
  );
  const lines = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join(" | ")
      .trimEnd(),
  );
  return lines.toSpliced(1, 0, widths.map((width) => "-".repeat(width)).join("-|-")).join("\n");
}

function listBlocks(list: Tokens.List, nesting: Nesting): Block[] {
  return list.items.flatMap((item, index) => {
    const marker =
      (list.ordered ? `${Number(list.start) + index}. ` : "• ") + (item.task ? (item.checked ? "☑ " : "☐ ") : "");
    const inner = toBlocks(
      item.tokens.filter(({ type }) => type !== "checkbox"),
      { ...nesting, indent: `${nesting.indent}  `.slice(0, 16) },
    );
    const [first] = inner;
    const opening: TextBlock =
      first?.kind === "text" ? first : { kind: "text", runs: [], prefix: "", quote: nesting.quote };
    const tight = index > 0 || nesting.indent ? (true as const) : undefined;
    return [{ ...opening, prefix: nesting.indent + marker, tight }, ...inner.filter((block) => block !== opening)];
  });
}

function toBlocks(tokens: Token[], nesting: Nesting): Block[] {
  const text = (runs: Run[], heading?: true): Block[] => [
    { kind: "text", runs: runs.filter((run) => run.text), prefix: nesting.indent, quote: nesting.quote, heading },
  ];
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case "space":
      case "def":
        return [];
      case "code":
        return token.text.trim()
          ? [{ kind: "code", text: token.text, language: /^[\w+#-]{1,20}(?=\s|$)/.exec(token.lang ?? "")?.[0] ?? "" }]
          : [];
      case "table":
        return [{ kind: "code", text: tableText(token), language: "" }];
      case "list":
        return listBlocks(token, nesting);
      case "blockquote":
        return toBlocks(token.tokens, { ...nesting, quote: true });
      case "heading":
        return text(toRuns(token.tokens), true);
      case "hr":
        return text([{ text: "———" }]);
      case "paragraph":
      case "text":
        return text(toRuns(token.tokens ?? [token]));
      default:
        return text([{ text: token.raw.trimEnd() }]);
    }
  });
}

/** A line that begins like HTML, as `<!channel>` does, would otherwise switch off the Markdown after it. */
class WithoutHtmlBlocks extends Tokenizer {
  override html(): undefined {
    return undefined;
  }
}

/** HTML stays text, an image becomes a link, and a link to anything but the web or mail becomes its words. */
export function parseMarkdown(markdown: string): Block[] {
  try {
    return toBlocks(Lexer.lex(markdown, { gfm: true, breaks: true, tokenizer: new WithoutHtmlBlocks() }), {
      indent: "",
    });
  } catch {
    // Nesting deep enough to exhaust the stack.
    return [{ kind: "text", runs: [{ text: markdown }], prefix: "" }];
  }
}
