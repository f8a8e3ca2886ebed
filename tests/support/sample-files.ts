// Small files of each kind, built from their parts.
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { zipSync } from "fflate";
import sharp from "sharp";
import type { Api } from "./api.ts";

export function postFile(api: Api, name: string, bytes: Uint8Array | string, type = "") {
  const body = new FormData();
  body.set("file", new Blob([bytes], { type }), name);
  return fetch(`${api.url}/api/files`, { method: "POST", headers: api.headers, body });
}

/** Returns the stored file, and throws if it is refused. */
export async function upload(api: Api, name: string, bytes: Uint8Array | string, type = "") {
  const response = await postFile(api, name, bytes, type);
  if (response.status !== 201) throw new Error(`The upload answered ${response.status}: ${await response.text()}`);
  return response.json();
}

// PDF

/** Draws Latin text, in points from the bottom left. */
export const pdfText = (text: string, x = 72, y = 720) =>
  `BT /Latin 10 Tf ${x} ${y} Td (${text.replace(/[()\\]/g, "\\$&")}) Tj ET\n`;
/** Draws Japanese text through a standard character map, with no font in the file. */
export const pdfJapanese = (text: string) =>
  `BT /Japanese 10 Tf 72 720 Td <${Buffer.from(text, "utf16le").swap16().toString("hex")}> Tj ET\n`;
export const pdfScan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n";

const fonts = `/Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>
  /Japanese << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [<<
    /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3
    /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >>
    /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >>`;

/** Each page is its drawing commands, or those already deflated. `page` and `trailer` add to those dictionaries. */
export function pdf(pages: (string | Buffer)[], { page = "", trailer = "" } = {}) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${3 + 2 * index} 0 R`).join(" ")}]
      /MediaBox [0 0 612 792] /Resources << /Font << ${fonts} >> >> >>`,
    ...pages.flatMap((commands, index) => {
      const packed = typeof commands === "string" ? deflateSync(Buffer.from(commands, "latin1")) : commands;
      return [
        `<< /Type /Page /Parent 2 0 R /Contents ${4 + 2 * index} 0 R ${page} >>`,
        `<< /Length ${packed.length} /Filter /FlateDecode >>\nstream\n${packed.toString("latin1")}\nendstream`,
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + end, "latin1");
}

/** A page for each text, of up to 55 lines. */
export const textPdf = (...pages: string[]) =>
  pdf(
    pages.map((text) =>
      text
        .split("\n")
        .map((line, index) => pdfText(line, 72, 720 - 12 * index))
        .join(""),
    ),
  );

export const scannedPdf = () => pdf([pdfScan, pdfScan]);

/** Its password check is one that the empty password fails. */
export function encryptedPdf() {
  const check = createHash("sha256").update("password").digest("hex");
  const trailer = `/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${check}> /U <${check}> >>`;
  return pdf([pdfText("Hidden")], { trailer });
}

// Word and Excel

const schemas = "http://schemas.openxmlformats.org";
const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export const zip = (parts: Record<string, string | Uint8Array>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, part]) => [path, Buffer.from(part)]))));

/** Takes `[id, type, target]` for each. */
const relations = (list: string[][]) =>
  `<Relationships xmlns="${schemas}/package/2006/relationships">${list
    .map(
      ([id, type, to]) =>
        `<Relationship Id="${id}" Type="${schemas}/officeDocument/2006/relationships/${type}" Target="${to}"/>`,
    )
    .join("")}</Relationships>`;

const packageOf = (main: string, type: string) => ({
  "[Content_Types].xml": `<Types xmlns="${schemas}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override PartName="/${main}" ContentType="application/vnd.openxmlformats-officedocument.${type}.main+xml"/></Types>`,
  "_rels/.rels": relations([["main", "officeDocument", main]]),
});

export const wordRun = (text: string) => `<w:r><w:t xml:space="preserve">${escaped(text)}</w:t></w:r>`;
export const wordParagraph = (text: string, settings = "") => `<w:p><w:pPr>${settings}</w:pPr>${wordRun(text)}</w:p>`;

/** From the XML of its body, and of other parts such as `styles` and `footnotes`. */
export function docxOf(body: string, parts: Record<string, string> = {}) {
  const root = (name: string, xml: string) =>
    `<w:${name} xmlns:w="${schemas}/wordprocessingml/2006/main">${xml}</w:${name}>`;
  return zip({
    ...packageOf("word/document.xml", "wordprocessingml.document"),
    "word/document.xml": root("document", `<w:body>${body}</w:body>`),
    "word/_rels/document.xml.rels": relations(Object.keys(parts).map((type) => [type, type, `${type}.xml`])),
    ...Object.fromEntries(
      Object.entries(parts).map(([type, xml]) => [`word/${type}.xml`, root(type === "header" ? "hdr" : type, xml)]),
    ),
  });
}

export const docx = (...paragraphs: string[]) => docxOf(paragraphs.map((text) => wordParagraph(text)).join(""));

/** From the XML of each sheet's rows. Style `n` is `formats[n - 1]`: a pattern, or the number of a built-in one. */
export function xlsxOf(sheets: Record<string, string>, { formats = [], strings = "", settings = "" } = {}) {
  const root = (name: string, xml: string) =>
    `<${name} xmlns="${schemas}/spreadsheetml/2006/main" xmlns:r="${schemas}/officeDocument/2006/relationships">${xml}</${name}>`;
  const names = Object.keys(sheets);
  const ids = formats.map((format, index) => (typeof format === "number" ? format : 164 + index));
  const patterns = formats.map((format, index) =>
    typeof format === "number" ? "" : `<numFmt numFmtId="${ids[index]}" formatCode='${escaped(format)}'/>`,
  );
  const listed = names.map((name, index) => `<sheet name="${escaped(name)}" sheetId="${index + 1}" r:id="s${index}"/>`);
  return zip({
    ...packageOf("xl/workbook.xml", "spreadsheetml.sheet"),
    "xl/workbook.xml": root("workbook", `<workbookPr ${settings}/><sheets>${listed.join("")}</sheets>`),
    "xl/_rels/workbook.xml.rels": relations([
      ["styles", "styles", "styles.xml"],
      ["strings", "sharedStrings", "/xl/sharedStrings.xml"],
      ...names.map((_, index) => [`s${index}`, "worksheet", `worksheets/sheet${index + 1}.xml`]),
    ]),
    "xl/styles.xml": root(
      "styleSheet",
      `<numFmts>${patterns.join("")}</numFmts><cellXfs>${[0, ...ids].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs>`,
    ),
    "xl/sharedStrings.xml": root("sst", strings),
    ...Object.fromEntries(
      names.map((name, index) => [
        `xl/worksheets/sheet${index + 1}.xml`,
        root("worksheet", `<sheetData>${sheets[name]}</sheetData>`),
      ]),
    ),
  });
}

/** From each sheet's rows of text and numbers. */
export function xlsx(sheets: Record<string, (string | number)[][]>) {
  const cell = (value: string | number) =>
    typeof value === "number" ? `<c><v>${value}</v></c>` : `<c t="inlineStr"><is><t>${escaped(value)}</t></is></c>`;
  const rowsOf = (rows) => rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
  return xlsxOf(Object.fromEntries(Object.entries(sheets).map(([name, rows]) => [name, rowsOf(rows)])));
}

// Pictures and sound

export const png = (width = 40, height = 30, background = "teal") =>
  sharp({ create: { width, height, channels: 3, background } })
    .png()
    .toBuffer();

/** Silence, at 8,000 samples a second. */
export function wav(seconds = 1) {
  const bytes = Buffer.alloc(44 + Math.round(8000 * seconds) * 2);
  bytes.write("RIFF....WAVEfmt ");
  bytes.write("data", 36);
  const words = {
    4: bytes.length - 8,
    16: 16,
    20: 0x1_0001,
    24: 8000,
    28: 16_000,
    32: 0x10_0002,
    40: bytes.length - 44,
  };
  for (const [at, value] of Object.entries(words)) bytes.writeUInt32LE(value, Number(at));
  return bytes;
}
