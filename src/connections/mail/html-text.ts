import { setImmediate as yieldToOthers } from "node:timers/promises";
import { Parser } from "htmlparser2";

const unseen = /^(title|script|style|template)$/;
const hiding = /display\s*:\s*none|visibility\s*:\s*hidden/i;
const paragraph = /^(p|h[1-6]|table|ul|ol|blockquote|pre|hr)$/;
const line = /^(div|tr|li|dt|dd|section|article|header|footer)$/;

const chunkChars = 8192;
/** The parser's time grows with the square of the depth. */
const mostDepth = 2000;

/** What a reader of an HTML message would see, with each link's address. Mail is laid out in tables, so no markup is kept. */
export async function textOfHtml(html: string): Promise<string> {
  const pieces: string[] = [];
  const open: { isHidden: boolean; isPre: boolean; href?: string; from: number }[] = [];
  let breaks = 0;
  const write = (text: string): void => {
    pieces.push("\n".repeat(breaks) + text);
    breaks = 0;
  };
  const part = (name: string): void => {
    breaks = Math.max(breaks, paragraph.test(name) ? 2 : Number(line.test(name)));
  };

  const parser = new Parser({
    onopentag(name, { style = "", hidden, href, alt }) {
      const parent = open.at(-1);
      const isHidden = parent?.isHidden || unseen.test(name) || hidden !== undefined || hiding.test(style);
      const link = name === "a" && /^(https?|mailto):/i.test(href ?? "") ? href : undefined;
      open.push({ isHidden, isPre: parent?.isPre || name === "pre", href: link, from: pieces.length });
      if (isHidden) return;
      part(name);
      if (name === "br") breaks = Math.min(2, breaks + 1);
      else if (name === "li") write("- ");
      else if (name === "img" && alt?.trim()) write(`[${alt.trim()}]`);
      else if ((name === "td" || name === "th") && breaks === 0) write("\t");
    },
    ontext(text) {
      const { isHidden, isPre } = open.at(-1) ?? {};
      const words = isPre ? text : text.replace(/\s+/g, " ");
      if (isHidden || (breaks > 0 && !words.trim())) return;
      write(breaks > 0 && !isPre ? words.trimStart() : words);
    },
    onclosetag(name) {
      const { isHidden, href, from } = open.pop() ?? {};
      if (isHidden) return;
      if (href && pieces.length !== from && pieces.at(-1)?.trim() !== href) pieces.push(` (${href})`);
      part(name);
    },
  });
  for (let at = 0; at < html.length && open.length <= mostDepth; at += chunkChars) {
    parser.write(html.slice(at, at + chunkChars));
    await yieldToOthers();
  }
  const rest = open.length > mostDepth ? "\n[The rest is nested too deeply to read.]" : "";
  parser.end();
  return pieces.join("").trim() + rest;
}
