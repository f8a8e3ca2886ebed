import { decodeHTMLStrict } from "entities";
import { Lexer, type MarkedToken, type Token } from "marked";

export type Reading = { text: string; bold: string[]; code: string[]; links: string[] };
export type Button = { label: string; value: string; actionId: string };
export type Args = Record<string, string | undefined>;

/** An `ok: false` answer. With `isMalformed` it is the bridge's own fault. */
export class Refusal extends Error {
  readonly isMalformed: boolean;

  constructor(code: string, isMalformed = false) {
    super(code);
    this.isMalformed = isMalformed;
  }
}

export const encode = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
export const decode = (text: string): string =>
  text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

export const pingsIn = (text: string): string[] => text.match(/<(@\w+|!(channel|here|everyone|subteam))[^>]*>/g) ?? [];

function readMarkdown(markdown: string, into: Reading): string {
  const visible = (text: string): string => text.replaceAll("\u200b", "").replaceAll("\u00a0", " ");
  const keep = (list: string[], text: string): string => {
    list.push(text);
    return text;
  };
  const read = (tokens: Token[] = [], gap = ""): string =>
    (tokens as MarkedToken[])
      .filter(({ type }) => type !== "space")
      .map((token): string => {
        switch (token.type) {
          case "strong":
            return keep(into.bold, read(token.tokens));
          case "code":
          case "codespan":
            return keep(into.code, visible(token.text));
          case "link":
          case "image":
            into.links.push(token.href);
            return read(token.tokens);
          case "blockquote":
            return read(token.tokens, "\n\n");
          case "list":
            return token.items.map((item) => `• ${read(item.tokens, "\n")}`).join("\n");
          case "br":
            return "\n";
          case "escape":
            return token.text;
          case "html":
          case "def":
            return "";
          default:
            return "tokens" in token && token.tokens ? read(token.tokens) : visible(decodeHTMLStrict(token.raw));
        }
      })
      .join(gap);
  return read(Lexer.lex(markdown, { gfm: true, breaks: true }), "\n\n");
}

/** What a post or an edit shows, as Slack would parse it. */
export function readMessage(args: Args): Reading & { buttons: Button[]; pings: string[]; isFormatted: boolean } {
  const check = (holds: unknown, code: string): void => {
    if (!holds) throw new Refusal(code, true);
  };
  check(!(args.markdown_text && (args.text || args.blocks)), "markdown_text_conflict");
  const blocks = args.markdown_text
    ? [{ type: "markdown", text: args.markdown_text }]
    : JSON.parse(args.blocks ?? "[]");
  check(blocks.length > 0 || args.text, "no_text");
  check(blocks.length <= 50, "invalid_blocks");
  check(Buffer.byteLength(args.text ?? "") <= 4000, "msg_too_long");

  const reading: Reading = { text: "", bold: [], code: [], links: [] };
  const [texts, buttons, pings]: [string[], Button[], string[]] = [[], [], pingsIn(args.text ?? "")];
  let markdownLength = 0;
  for (const block of blocks) {
    if (block.type === "markdown") {
      markdownLength += block.text.length;
      check(block.text.trim(), "invalid_blocks");
      check(markdownLength <= 12_000, "msg_blocks_too_long");
      pings.push(...pingsIn(block.text));
      texts.push(readMarkdown(block.text, reading));
    } else if (block.type === "rich_text") {
      for (const { type, text } of block.elements.flatMap((section) => section.elements)) {
        check(type === "text" && text, "invalid_blocks");
        check(text.length <= 12_000, "msg_blocks_too_long");
        texts.push(text);
      }
    } else {
      check(block.type === "actions" && block.elements.length > 0 && block.elements.length <= 25, "invalid_blocks");
      for (const { text, value, action_id: actionId } of block.elements) {
        check(text.type === "plain_text" && text.text && text.text.length <= 75, "invalid_blocks");
        check(text.text.isWellFormed() && value.length <= 2000 && actionId.length <= 255, "invalid_blocks");
        check(!buttons.some((button) => button.actionId === actionId), "invalid_blocks");
        buttons.push({ label: text.text, value, actionId });
      }
    }
  }
  const text = blocks.length > 0 ? texts.join("\n") : decode(args.text ?? "");
  return { ...reading, text, buttons, pings, isFormatted: markdownLength > 0 };
}
