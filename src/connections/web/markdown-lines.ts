/** `main` is what a page marks as its content, `around` its menus, footer and hidden parts, and `plain` the rest. */
export type Zone = "main" | "plain" | "around";

/** A list item or a quotation: what its first line begins with, and what the others do. */
type Indent = { first: string; rest: string; isBegun: boolean };

/** Past this, nesting is no longer shown, or a page could multiply its own size. */
const mostIndents = 8;

/** Markdown, written a line at a time and sorted by zone. */
export class MarkdownLines {
  chars = 0;
  zone: Zone = "plain";
  readonly #written: Record<Zone, string[]> = { main: [], plain: [], around: [] };
  readonly #indents: Indent[] = [];
  /** The line so far, the marks that will open with its next words, and whether a space comes before those. */
  #line = "";
  #opening = "";
  #isSpaced = false;
  #wantsGap = false;

  get lineLength(): number {
    return this.#line.length;
  }

  textOf(zone: Zone): string {
    return this.#written[zone].join("").trim();
  }

  /** White space collapses, as in a browser. */
  words(text: string): void {
    const words = text.trim();
    if (text && words[0] !== text[0]) this.#isSpaced = true;
    if (!words) return;
    this.#line += `${this.#isSpaced && this.#line ? " " : ""}${this.#opening}${words.replace(/\s+/g, " ")}`;
    this.chars += this.#opening.length + words.length;
    this.#opening = "";
    this.#isSpaced = words.at(-1) !== text.at(-1);
  }

  /** Puts the next words between two marks, until what it returns is called. With no words there are no marks. */
  mark(opening: string, closing: string): () => void {
    this.#opening += opening;
    return () => {
      if (this.#opening) this.#opening = this.#opening.slice(0, -opening.length);
      else if (this.#line) {
        this.#line += closing;
        this.chars += closing.length;
      }
    };
  }

  indent(first: string, rest: string): () => void {
    this.endLine();
    this.#indents.push({ first, rest, isBegun: false });
    return () => {
      this.endLine();
      this.#indents.pop();
    };
  }

  endLine(): void {
    if (this.#line) this.verbatim(this.#line);
    this.#line = "";
  }

  endParagraph(): void {
    this.endLine();
    this.#wantsGap = true;
  }

  verbatim(line: string): void {
    const indents = this.#indents.slice(0, mostIndents);
    const margin = indents.map(({ first, rest, isBegun }) => (isBegun ? rest : first)).join("");
    const gap = this.#wantsGap
      ? `${indents
          .map(({ rest, isBegun }) => (isBegun ? rest : ""))
          .join("")
          .trimEnd()}\n`
      : "";
    for (const indent of indents) indent.isBegun = true;
    this.#written[this.zone].push(`${gap}${margin}${line}\n`);
    this.chars += gap.length + margin.length + 1;
    this.#wantsGap = false;
  }
}
