// It streams and builds no tree, so any page costs time in step with its size and never holds up the hub.
import { Parser } from "htmlparser2";
import { webLimits } from "../../protocol/web.ts";
import { MarkdownLines, type Zone } from "./markdown-lines.ts";

/** `around` holds menus, footer and hidden parts. `isCut` says that the page went on past a limit. */
export type Converted = { title: string; text: string; around: string; links: string[]; isCut: boolean };

type Attributes = Record<string, string | undefined>;
type Undo = (() => void) | undefined;

const setOf = (names: string): Set<string> => new Set(names.split(" "));
const unread = setOf("script style template svg canvas iframe object select textarea datalist audio video");
const paragraphs = setOf("p dl figure details fieldset address section article header form caption");
const ownLines = setOf("div dt dd figcaption summary legend center");
const asides = setOf("nav navigation aside complementary footer contentinfo banner dialog search noscript");
const marks: Record<string, string> = { b: "**", strong: "**", i: "*", em: "*", s: "~~", del: "~~", code: "`" };

/** A cell or a link with more in it than this holds a layout, whose blocks get their own lines again. */
const longestInlineChars = 500;
const longestAddress = 2000;
const longestDescription = 5000;
const mostCodeLines = 30_000;
const mostColumns = 100;

/** A page as Markdown with whole addresses. What the page marks as its content comes first. */
export async function convertHtml(pieces: AsyncIterable<string>, url: URL): Promise<Converted> {
  const page = new PageWriter(url);
  const parser = new Parser({
    onopentag: (name, attributes) => page.open(name, attributes),
    onclosetag: () => page.close(),
    ontext: (text) => page.text(text),
  });
  for await (const piece of pieces) {
    parser.write(piece);
    if (page.isCut) break;
  }
  parser.end();
  return page.finish();
}

class PageWriter {
  isCut = false;
  readonly #out = new MarkdownLines();
  readonly #open: Undo[] = [];
  readonly #links = new Set<string>();
  /** Each open list's next number, which a bulleted one lacks, and each open table's progress. */
  readonly #lists: { next?: number }[] = [];
  readonly #tables: { rows: number; cells: number }[] = [];
  /** How many open elements hide their text, keep it on one line, or are cells or code. */
  readonly #within = { unread: 0, oneLine: 0, cell: 0, code: 0 };
  #base: URL;
  /** An address costs time even where it adds no words. */
  #addressChars = 0;
  #title: string | undefined;
  /** Set inside the title and preformatted text, which are taken as they are. */
  #taken: { text: string; language?: string } | undefined;

  constructor(url: URL) {
    this.#base = url;
  }

  open(name: string, attributes: Attributes): void {
    const { chars, depth } = webLimits.page;
    this.isCut ||= this.#open.length > depth || this.#out.chars > chars || this.#addressChars > 2 * chars;
    if (this.isCut || this.#within.unread > 0) return void this.#open.push(undefined);
    const leave = this.#taken ? undefined : this.#enterZone(name, attributes);
    const end = this.#taken ? this.#beginInCode(name, attributes) : this.#begin(name, attributes);
    this.#open.push(() => {
      end?.();
      leave?.();
    });
  }

  close(): void {
    this.#open.pop()?.();
  }

  text(text: string): void {
    this.isCut ||= this.#out.chars > webLimits.page.chars;
    if (this.isCut || this.#within.unread > 0) return;
    if (this.#taken) {
      this.#taken.text += text;
      this.#out.chars += text.length;
    } else this.#out.words(this.#within.cell > 0 ? text.replaceAll("|", "\\|") : text);
  }

  finish(): Converted {
    this.#out.endLine();
    const [main = "", plain = "", around = ""] = (["main", "plain", "around"] as const).map((zone) =>
      this.#out.textOf(zone),
    );
    const [text = "", ...rest] = [main, plain, around].filter(Boolean);
    const title = (this.#title ?? "").slice(0, 300).replace(/\s+/g, " ").trim();
    return { title, text, around: rest.join("\n\n"), links: [...this.#links], isCut: this.isCut };
  }

  #enterZone(name: string, { role = name, hidden, style = "" }: Attributes): Undo {
    const out = this.#out;
    const before = out.zone;
    const isAside = asides.has(role) || hidden !== undefined || /display:\s?none/.test(style);
    // Inside the content, a side note or a closed tab is content too.
    const staysMain = before === "main" && !role.startsWith("nav");
    const zone: Zone = role === "main" ? "main" : isAside && !staysMain ? "around" : before;
    if (zone === before || this.#within.oneLine > 0) return undefined;
    const moveTo = (next: Zone): void => {
      out.endParagraph();
      out.zone = next;
    };
    moveTo(zone);
    return () => moveTo(before);
  }

  #begin(name: string, attributes: Attributes): Undo {
    const out = this.#out;
    if (unread.has(name)) return this.#inside(["unread"]);
    if (/^h[1-6]$/.test(name)) return this.#heading(Number(name[1]));
    if (paragraphs.has(name) || ownLines.has(name) || asides.has(name)) return this.#block(!ownLines.has(name));
    const mark = Object.hasOwn(marks, name) && this.#within.code === 0 && marks[name];
    if (mark) return this.#inside(name === "code" ? ["code"] : [], out.mark(mark, mark));

    switch (name) {
      case "title":
        return this.#take((text) => {
          this.#title ??= text;
        });
      case "base":
        this.#base = this.#resolve(attributes.href) ?? this.#base;
        return undefined;
      case "meta":
        return this.#refresh(attributes);
      case "a":
        return this.#link(attributes.href);
      case "img":
        return this.#image(attributes);
      case "br":
      case "hr":
        return void this.#break(name === "hr");
      case "button":
      case "label":
        out.words(" ");
        return () => out.words(" ");
      case "sup":
        return out.mark("^", "");
      case "pre":
        return this.#take((text, language) => this.#fence(text, language));
      case "blockquote":
        return this.#block(true, this.#isOneLine ? undefined : () => out.indent("> ", "> "));
      case "ul":
      case "ol":
      case "menu":
        return this.#list(name === "ol" ? Number.parseInt(attributes.start ?? "", 10) || 1 : undefined);
      case "li":
        return this.#item();
      case "table":
        return this.#table();
      case "tr":
        return this.#row();
      case "td":
      case "th":
        return this.#cell(attributes);
    }
    return undefined;
  }

  #beginInCode(name: string, attributes: Attributes): Undo {
    if (unread.has(name) || name === "button") return this.#inside(["unread"]);
    if (name === "br") this.text("\n");
    if (this.#taken && name === "code")
      this.#taken.language = /\blang(?:uage)?-([\w+#-]{1,30})/.exec(attributes.class ?? "")?.[1];
    return undefined;
  }

  #inside(kinds: ("unread" | "oneLine" | "cell" | "code")[], then?: Undo): Undo {
    for (const kind of kinds) this.#within[kind]++;
    return () => {
      for (const kind of kinds) this.#within[kind]--;
      then?.();
    };
  }

  get #isOneLine(): boolean {
    return this.#within.oneLine > 0 && this.#out.lineLength < longestInlineChars;
  }

  #break(isParagraph: boolean): void {
    if (this.#isOneLine) this.#out.words(" ");
    else if (isParagraph && this.#lists.length === 0) this.#out.endParagraph();
    else this.#out.endLine();
  }

  #block(isParagraph: boolean, begin?: () => Undo): Undo {
    this.#break(isParagraph);
    const end = begin?.();
    return () => {
      end?.();
      this.#break(isParagraph);
    };
  }

  #heading(level: number): Undo {
    if (this.#within.oneLine > 0) return this.#block(true);
    return this.#block(true, () => this.#inside(["oneLine"], this.#out.mark(`${"#".repeat(level)} `, "")));
  }

  #take(use: (text: string, language?: string) => void): Undo {
    const taken: { text: string; language?: string } = { text: "" };
    this.#taken = taken;
    return () => {
      this.#taken = undefined;
      use(taken.text, taken.language);
    };
  }

  #fence(text: string, language = ""): void {
    const code = text.replace(/\r\n?/g, "\n").replace(/^\n/, "").trimEnd();
    if (!code) return;
    const fence = code.includes("```") ? "~~~~" : "```";
    this.#out.endParagraph();
    const lines = code.split("\n", mostCodeLines);
    this.isCut ||= lines.length === mostCodeLines;
    for (const line of [fence + language, ...lines, fence]) this.#out.verbatim(line);
    this.#out.endParagraph();
  }

  #resolve(href = ""): URL | undefined {
    const url = href.length < longestAddress && URL.canParse(href, this.#base.href) && new URL(href, this.#base);
    if (url) this.#addressChars += url.href.length;
    return url && /^(https?|mailto|tel):$/.test(url.protocol) && url.href.length < longestAddress ? url : undefined;
  }

  #link(href?: string): Undo {
    const url = href && !href.startsWith("#") ? this.#resolve(href) : undefined;
    if (!url) return undefined;
    if (url.protocol.startsWith("http") && this.#links.size < webLimits.page.links)
      this.#links.add(url.href.replace(/#.*/, ""));
    return this.#inside(["oneLine"], this.#out.mark("[", `](${inMarkdown(url)})`));
  }

  /** An image with no description is decoration. */
  #image({ alt = "", src }: Attributes): undefined {
    const url = src ? this.#resolve(src) : undefined;
    const end = url && this.#out.mark("![", `](${inMarkdown(url)})`);
    this.text(alt.slice(0, longestDescription).trim());
    end?.();
  }

  #refresh(attributes: Attributes): undefined {
    if (attributes["http-equiv"]?.toLowerCase() !== "refresh") return;
    const end = this.#link(/url=['"]?([^'"]+)/i.exec(attributes.content ?? "")?.[1]);
    if (end) this.text("This page sends its readers on");
    end?.();
  }

  #list(next?: number): Undo {
    return this.#block(true, () => {
      this.#lists.push({ next });
      return () => this.#lists.pop();
    });
  }

  #item(): Undo {
    if (this.#isOneLine) return this.#block(false);
    const list = this.#lists.at(-1);
    const bullet = list?.next === undefined ? "- " : `${list.next++}. `;
    return this.#out.indent(bullet, " ".repeat(bullet.length));
  }

  #table(): Undo {
    this.#out.endParagraph();
    this.#tables.push({ rows: 0, cells: 0 });
    return () => {
      this.#tables.pop();
      this.#out.endParagraph();
    };
  }

  #row(): Undo {
    const table = this.#tables.at(-1);
    if (!table) return this.#block(false);
    table.cells = 0;
    return () => {
      if (table.cells > 0) this.#out.words(" |");
      this.#out.endLine();
      if (table.cells > 0 && table.rows++ === 0)
        this.#out.verbatim(`|${" --- |".repeat(Math.min(table.cells, mostColumns))}`);
    };
  }

  #cell({ colspan = "" }: Attributes): Undo {
    const table = this.#tables.at(-1);
    const span = Math.min(Math.max(Number.parseInt(colspan, 10) || 1, 1), mostColumns);
    if (table) table.cells += span;
    this.#out.words(" | ");
    return this.#inside(["oneLine", "cell"], () => this.#out.words(" |".repeat(span - 1)));
  }
}

/** A bracket would end the link. */
export const inMarkdown = ({ href }: URL): string => href.replaceAll("(", "%28").replaceAll(")", "%29");
