import { open } from "node:fs/promises";

const headBytes = 64 * 1024;
const unknown = "application/octet-stream";

/** What a file is, by its first bytes. All text is `text/plain`, HTML and SVG too. */
export async function sniffMediaType(path: string): Promise<string> {
  const head = await readHead(path);
  const letters = head.toString("latin1");
  if (/^(\xef\xbb\xbf)?\s*%PDF-\d/.test(letters)) return "application/pdf";
  // Text is ruled on first, or a table that begins with "BMI" would have a bitmap's signature.
  if (looksLikeText(letters)) return "text/plain";

  const { fileTypeFromBuffer } = await import("file-type");
  // It throws where a format's structure runs past the head.
  const found = await fileTypeFromBuffer(head).catch(() => undefined);
  return found?.mime.split(";")[0] ?? (letters.startsWith("PK\x03\x04") ? "application/zip" : unknown);
}

async function readHead(path: string): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(headBytes), 0, headBytes, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** Either UTF-16 with its mark, or nearly free of the control bytes that make up a tenth of any binary. */
export function looksLikeText(letters: string): boolean {
  if (/^(\xff\xfe(?!\0\0)|\xfe\xff)/.test(letters)) return true;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is counted
  const controls = letters.match(/[\0-\x06\x0e-\x19]/g)?.length ?? 0;
  return controls <= 1 + letters.length / 200;
}
