import { CadreError } from "../protocol/errors.ts";
import { clip } from "../store/text.ts";

/** Left free in a result for the note on how to read on. */
export const footerBytes = 120;

/** As many lines from `fromLine` as fit, and how to go on. It reads no further than it must. */
export async function pageOf(
  lines: Iterable<string> | AsyncIterable<string>,
  fromLine: number,
  maxBytes: number,
  total?: number,
): Promise<string> {
  const room = maxBytes - footerBytes;
  let page = "";
  let used = 0;
  let number = 0;
  for await (const line of lines) {
    if (++number < fromLine) continue;
    used += Buffer.byteLength(line);
    if (used > room && number > fromLine) {
      return `${clip(page, room)}\n[Lines ${fromLine}-${number - 1}${total ? ` of ${total}` : ""}. Go on with fromLine ${number}.]`;
    }
    page += line;
  }
  if (number > 0 && number < fromLine) throw new CadreError("invalid", `That file has only ${number} lines.`);
  return clip(page, room) || "(The file is empty.)";
}

/** A paragraph is one line, and may be longer than a small model's page. */
const lineOrPart = /[^\n]{0,500}\n|[^\n]{1,500}/gu;

export function pageOfProse(text: string, fromLine: number, maxBytes: number): Promise<string> {
  const lines = text.match(lineOrPart) ?? [];
  return pageOf(lines, fromLine, maxBytes, lines.length);
}
