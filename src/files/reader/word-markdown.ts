import type { Relation } from "./office-package.ts";
import { tableRow } from "./text-output.ts";
import type { Numbering } from "./word-numbering.ts";
import { child, descendants, type Element, isOn, setting } from "./xml.ts";

/** Settings, tracked deletions and pronunciation guides. */
const unshown = new Set(["pPr", "rPr", "sdtPr", "del", "moveFrom", "rt"]);
const characters: Record<string, string> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
const notePrefixes: Record<string, string> = { footnoteReference: "", endnoteReference: "e", commentReference: "c" };
/** Word's own limit. */
const mostColumns = 63;

/** Turns Word's paragraphs and tables into Markdown, in the order of the document. */
export class WordMarkdown {
  /** The label of each note referred to so far, by kind (`footnote`, `endnote` or `comment`) and id. */
  readonly noteLabels = new Map<string, string>();
  hasPictures = false;
  /** Those of the part being read. */
  relations: Relation[] = [];
  readonly #styles: Map<string | undefined, Element>;
  readonly #numbering: Numbering;
  readonly #noteCounts: Record<string, number> = {};

  constructor(styles: Element[], numbering: Numbering) {
    this.#styles = new Map(styles.map((style) => [style.attributes.styleId, style]));
    this.#numbering = numbering;
  }

  /** Any element that is, or holds, paragraphs and tables. */
  blocks(element: Element): string {
    if (element.name === "p") return this.#paragraph(element);
    if (element.name === "tbl") return this.#table(element);
    return element.children
      .map((each) => this.blocks(each))
      .filter(Boolean)
      .join("\n");
  }

  #paragraph(paragraph: Element): string {
    const text = this.#inline(paragraph).trim();
    const own = child(paragraph, "pPr");
    if (!text && child(child(own, "rPr"), "del")) return "";
    const styles = this.#lineage(setting(own, "pStyle"));
    const layers = [own, ...styles.map((style) => child(style, "pPr"))];
    const listSetting = (name: string): string | undefined =>
      layers.map((layer) => setting(child(layer, "numPr"), name)).find(Boolean);
    const depth = Math.min(8, Number(listSetting("ilvl") ?? 0));
    const marker = this.#numbering.next(listSetting("numId"), depth);
    if (!text) return "";

    const line = marker ? `${marker} ${text}` : text;
    // A style's id is in the author's language, but the names of Word's own are always stored in English.
    const heading = styles.map((style) => /^(?:heading (\d)|title)$/i.exec(setting(style, "name") ?? "")).find(Boolean);
    if (heading) return `${"#".repeat(Number(heading[1] ?? 1))} ${line}`;
    return marker ? "  ".repeat(Math.max(0, depth)) + line : line;
  }

  /** A style, then those that it is based on. */
  #lineage(id: string | undefined): Element[] {
    const styles: Element[] = [];
    for (let style = id && this.#styles.get(id); style && !styles.includes(style); ) {
      styles.push(style);
      style = this.#styles.get(setting(style, "basedOn") ?? "");
    }
    return styles;
  }

  #inline(element: Element): string {
    const { name, attributes } = element;
    if (name === "t") return element.text;
    if (unshown.has(name)) return "";
    if (name === "txbxContent") return `\n${this.blocks(element)}\n`;
    if (Object.hasOwn(notePrefixes, name)) return this.#refer(name, attributes.id);
    if (Object.hasOwn(characters, name)) return characters[name] ?? "";
    if (name === "blip" || name === "imagedata" || name === "chart") {
      this.hasPictures = true;
      return "[picture]";
    }

    const text = element.children.map((each) => this.#inline(each)).join("");
    if (name === "r") return styled(text, child(element, "rPr"));
    const link = name === "hyperlink" && this.relations.find(({ id }) => id === attributes.id)?.target;
    return link && link !== text ? `[${text}](${link})` : text;
  }

  #refer(reference: string, id: string | undefined): string {
    const count = (this.#noteCounts[reference] ?? 0) + 1;
    this.#noteCounts[reference] = count;
    const label = `[^${notePrefixes[reference]}${count}]`;
    this.noteLabels.set(`${reference.replace("Reference", "")} ${id}`, label);
    return label;
  }

  #table(table: Element): string {
    const empty = (count = 0): string[] => Array.from({ length: Math.min(count, mostColumns) }, () => "");
    const rows = descendants(table, "tr")
      .filter((row) => !child(child(row, "trPr"), "del"))
      .map((row) => [
        ...empty(Number(setting(child(row, "trPr"), "gridBefore"))),
        ...descendants(row, "tc").flatMap((cell) => [
          this.blocks(cell),
          ...empty(Number(setting(child(cell, "tcPr"), "gridSpan")) - 1),
        ]),
      ]);
    return rows.map(tableRow).join("\n");
  }
}

/** Only the styles that change what a run means. */
function styled(text: string, style: Element | undefined): string {
  const strike = child(style, "strike") ?? child(style, "dstrike");
  if (strike && isOn(strike.attributes.val ?? "1") && text.trim()) return `~~${text}~~`;
  return setting(style, "vertAlign") === "superscript" && /^-?\d+$/.test(text) ? `^${text}` : text;
}
