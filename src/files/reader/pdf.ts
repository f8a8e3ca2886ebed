import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { getDocumentProxy } from "unpdf";
import type { ReaderJob, Reading } from "../reading.ts";
import { boundInflation } from "./pdf-inflation.ts";
import { layOut, type Piece, slanted } from "./pdf-layout.ts";
import { TextOutput } from "./text-output.ts";
import { damaged, encrypted, Unreadable } from "./unreadable.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

/** A scanner's stamp or a page number is about this much text, on a page of at least this many bytes. */
const scanPage = { chars: 60, bytes: 20_000 };

export function readPdf(job: ReaderJob): Promise<Reading> {
  return Promise.race([boundInflation(job.size), readPages(job)]);
}

async function readPages(job: ReaderJob): Promise<Reading> {
  const bytes = await readFile(job.original);
  const isCutOff = !bytes.subarray(-4096).includes("%%EOF");
  const pdf = await getDocumentProxy(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), {
    cMapUrl: fileURLToPath(new URL("./cmaps/", import.meta.url)),
    cMapPacked: true,
    standardFontDataUrl: undefined,
    verbosity: 0,
  }).catch((error: Error) => {
    throw error.name === "PasswordException" ? encrypted() : error;
  });

  const output = new TextOutput(job);
  const [textless, broken]: [number[], number[]] = [[], []];
  let chars = 0;
  for (let number = 1; number <= pdf.numPages; number++) {
    const text = await pdf
      .getPage(number)
      .then(textOf)
      .catch(() => undefined);
    if (!text) (text === undefined ? broken : textless).push(number);
    chars += text?.length ?? 0;
    output.write(`${number > 1 ? "\n" : ""}[Page ${number} of ${pdf.numPages}]\n${text ? `${text}\n` : ""}`);
  }

  if (chars === 0 && (isCutOff || textless.length === 0)) throw damaged();
  if (chars === 0) {
    throw new Unreadable(
      "it has no text, so it is a scan or blank. Run text recognition (OCR) on it, or attach its pages as images.",
    );
  }
  const pagesRead = pdf.numPages - textless.length - broken.length;
  return output.end(
    textless.length > 0 && `There is no text on ${pages(textless)}: scanned, pictures or blank.`,
    broken.length > 0 && `Damage kept ${pages(broken)} from being read.`,
    isCutOff && "The file seems cut off, so its end may be missing.",
    chars < scanPage.chars * pagesRead &&
      job.size > scanPage.bytes * pdf.numPages &&
      "It has very little text for its size, and may be a scan.",
  );
}

async function textOf(page: Page): Promise<string> {
  const viewport = page.getViewport({ scale: 1 });
  const at = (x: number, y: number): [number, number] => viewport.convertToViewportPoint(x, y) as [number, number];
  const pieces: Piece[] = [];
  for (const item of (await page.getTextContent()).items) {
    if (!("str" in item) || !item.str.trim()) continue;
    const [alongX, alongY, upX, upY, originX, originY] = item.transform;
    const [x, y] = at(originX, originY);
    const [aheadX, aheadY] = at(originX + alongX, originY + alongY);
    const direction = Math.abs(aheadY - y) < 0.2 * (aheadX - x) ? item.dir : slanted;
    pieces.push({ text: item.str, x, y, width: item.width, size: Math.hypot(upX, upY), direction });
  }

  // What was typed into a form is not part of the page's text.
  for (const { fieldValue, checkBox, radioButton, exportValue, buttonValue, rect } of await page.getAnnotations()) {
    const ticked = fieldValue === (exportValue ?? buttonValue) ? "[x]" : "[ ]";
    const text = checkBox || radioButton ? ticked : [fieldValue ?? []].flat().join(", ");
    const [x, y] = at(rect[0], Math.max(rect[1] + 3, rect[3] - 14));
    if (text.trim()) pieces.push({ text, x, y, width: 5 * text.length, size: 12, direction: "ltr" });
  }
  page.cleanup();
  return layOut(pieces, viewport.width);
}

/** Such as "pages 3-5, 9". */
function pages(numbers: number[]): string {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  const ranges = starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`));
  return `${numbers.length > 1 ? "pages" : "page"} ${ranges.slice(0, 20).join(", ")}${ranges.length > 20 ? " and others" : ""}`;
}
