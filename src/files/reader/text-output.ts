import { openSync, writeFileSync } from "node:fs";
import { findKeys, hiddenKey } from "../../protocol/keys.ts";
import { broken } from "../long-lines.ts";
import type { ReaderJob, Reading } from "../reading.ts";
import { requireModestGrowth } from "./unreadable.ts";

const batchChars = 1024 * 1024;
/** Held back from each batch. It is longer than any key, so one that starts before it is seen whole. */
const aheadChars = 32 * 1024;
/** Kept of what is already written, since a key can be known by the name before it. */
const behindChars = 512;

/** Where every reader's text goes: line ends are made "\n", keys are masked and long lines are broken. */
export class TextOutput {
  readonly #fd: number;
  readonly #originalSize: number;
  #written = 0;
  #behind = "";
  #unmasked = "";
  #openLine = "";
  #endedInReturn = false;

  constructor({ output, size }: ReaderJob) {
    this.#fd = openSync(output, "w", 0o600);
    this.#originalSize = size;
  }

  write(text: string): void {
    const rest = this.#endedInReturn && text.startsWith("\n") ? text.slice(1) : text;
    this.#endedInReturn = text.endsWith("\r");
    this.#unmasked += rest.replace(/\r\n?/g, "\n").replaceAll("\0", "\ufffd");
    if (this.#unmasked.length > batchChars) this.#writeLines(this.#takeMasked(aheadChars));
  }

  /** `notes` are the cautions that apply. */
  end(...notes: (string | false)[]): Reading {
    this.#writeLines(this.#takeMasked(0));
    if (this.#openLine) this.#writeLines("\n");
    const note = notes.filter(Boolean).join(" ");
    return { kind: "text", ...(note && { note }) };
  }

  #takeMasked(holdBack: number): string {
    const text = this.#behind + this.#unmasked;
    let from = this.#behind.length;
    let to = text.length - holdBack;
    let masked = "";
    for (const { index, value } of findKeys(text)) {
      const end = index + value.length;
      if (end <= from || index >= to) continue;
      masked += text.slice(from, index) + hiddenKey;
      from = end;
    }
    to = Math.max(to, from);
    this.#behind = text.slice(Math.max(0, to - behindChars), to);
    this.#unmasked = text.slice(to);
    return masked + text.slice(from, to);
  }

  #writeLines(text: string): void {
    const lines = (this.#openLine + text).split("\n").map(broken).join("\n");
    const end = lines.lastIndexOf("\n") + 1;
    this.#openLine = lines.slice(end);
    const bytes = Buffer.from(lines.slice(0, end));
    this.#written += bytes.length;
    requireModestGrowth(this.#originalSize, this.#written);
    writeFileSync(this.#fd, bytes);
  }
}

/** A table's row on one line. A break in a cell is spelt `\n`, which the masker reads as one. */
export function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\r\n?|\n/g, "\\n")).join(" | ")} |`;
}
