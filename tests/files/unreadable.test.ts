import { crc32, deflateSync, gzipSync } from "node:zlib";
import { unzipSync, zipSync } from "fflate";
import { expect } from "vitest";
import { docx, encryptedPdf, pdf, png, scannedPdf, textPdf, wav, xlsx, xlsxOf, zip } from "../support/sample-files.ts";
import { deflatedSpaces, test } from "./support.ts";

const padded = (start: string) => Buffer.concat([Buffer.from(start, "latin1"), Buffer.alloc(600)]);
const half = (bytes: Buffer) => bytes.subarray(0, bytes.length / 2);
const oldOffice = (stream: string) =>
  Buffer.concat([padded("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), Buffer.from(`${stream}\0`, "utf16le")]);

/** Swaps a zip's part for 3 GiB of spaces, and declares its size as given. */
function zipBomb(archive: Buffer, part: string, declared: number) {
  const { [part]: _, ...others } = unzipSync(archive);
  const bytes = Buffer.from(zipSync({ ...others, [part]: [deflatedSpaces(3072), { level: 0 }] }));
  for (const method of [bytes.lastIndexOf("PK\x03\x04") + 8, bytes.lastIndexOf("PK\x01\x02") + 10]) {
    bytes.writeUInt16LE(8, method);
    bytes.writeUInt32LE(declared, method + 14);
  }
  return bytes;
}

/** zlib refuses the header 881c, which leaves the stream to PDF.js's own code. */
const pdfBomb = (header: string) => pdf([Buffer.concat([Buffer.from(header, "hex"), deflatedSpaces(4096)])]);

async function pixelBomb() {
  const bytes = await png();
  for (const at of [16, 20]) bytes.writeUInt32BE(60_000, at);
  bytes.writeUInt32BE(crc32(bytes.subarray(12, 29)), 29);
  return bytes;
}

const repeatedString = () =>
  xlsxOf(
    { A: '<row><c t="s"><v>0</v></c></row>'.repeat(100_000) },
    { strings: `<si><t>${"a ".repeat(16_000)}</t></si>` },
  );

test.for([
  ["an empty file", () => "", /is empty/],
  ["a scanned PDF", scannedPdf, /scan.*OCR/],
  ["an encrypted PDF", encryptedPdf, /password/],
  ["an encrypted Office file", () => oldOffice("EncryptedPackage"), /password/],
  ["an old Word file", () => oldOffice("WordDocument"), /\.doc format.*\.docx/],
  ["an old Excel file", () => oldOffice("Workbook"), /\.xls format.*\.xlsx/],
  ["a Word file with no text", () => docx(""), /no text/],
  ["a HEIC photo", () => padded("\0\0\0\x18ftypheic"), /HEIC.*JPEG/],
  ["a video", () => padded("\0\0\0\x14ftypqt  "), /video/],
  ["a recording of nothing", () => wav(0), /empty/],
  ["a zip", () => zip({ "a.txt": "a" }), /archive.*commands/],
  ["a gzip", () => gzipSync("a"), /archive.*commands/],
  ["a program", () => padded("\x7fELF"), /binary.*commands/],
  ["UTF-16 with no mark", () => Buffer.from("a,b\n1,2\n", "utf16le"), /save it as UTF-8/],
  ["half a PDF", () => half(textPdf("Hi")), /cut off/],
  ["half a Word file", () => half(docx("Hi")), /cut off/],
  ["half a PNG", async () => half(await png(900, 900)), /cut off/],
  ["a pixel bomb", pixelBomb, /60000 × 60000 pixels/],
  ["a zip bomb", () => zipBomb(zip({ a: "" }), "a", 3 * 2 ** 30), /unpacks to more than/],
  ["a Word bomb", () => zipBomb(docx(""), "word/document.xml", 3 * 2 ** 30), /unpacks to more than/],
  ["an Excel bomb that lies about its size", () => zipBomb(xlsx({ A: [] }), "xl/sharedStrings.xml", 900), /damaged/],
  ["an Excel file that shows one string for gigabytes", repeatedString, /unpacks to more than 32 MiB/],
  ["a PDF bomb", () => pdfBomb("789c"), /unpacks to more than.*its size/],
  ["a PDF bomb spread over pages", () => pdf(Array(300).fill(deflateSync(`%${" ".repeat(2 ** 24)}`))), /512 MiB/],
  ["a PDF bomb that only the memory cap stops", () => pdfBomb("881c"), /768 MiB of memory/],
])("%s is named for what it is", async ([, make, cause], { read }) => {
  const { kind, reason } = await read(await make());
  expect([kind, reason]).toEqual(["unreadable", expect.stringMatching(cause)]);
  expect(reason).toMatch(/^[a-z].*\.$/);
});
