import { encodingByMark } from "../protocol/byte-order-mark.ts";
import { CadreError } from "../protocol/errors.ts";

const notText = (why: string): CadreError =>
  new CadreError("invalid", `The body ${why}. Send JSON, a form or text, in UTF-8 and not compressed.`);

function decode(body: Buffer, contentType: string): string {
  const encoding = encodingByMark(body) ?? /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? "utf-8";
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Without `stream`, some versions of Node read Windows-1252 as Latin-1.
    return decoder.decode(body, { stream: true }) + decoder.decode();
  } catch {
    throw notText(`cannot be read as ${encoding.slice(0, 40)}`);
  }
}

const asLines = (fields: Iterable<[string, string | { name: string }]>): string =>
  Array.from(
    fields,
    ([name, value]) => `${name}: ${typeof value === "string" ? value : `(a file, ${value.name})`}`,
  ).join("\n");

/** What a webhook's body says. JSON and text stay as they were sent, and a form becomes a line for each field. */
export async function textOfBody(body: Buffer, contentType: string): Promise<string> {
  if (/^multipart\/form-data/i.test(contentType)) {
    const form = new Response(new Uint8Array(body), { headers: { "content-type": contentType } }).formData();
    return asLines(await form.catch(() => Promise.reject(notText("is not the form that it says it is"))));
  }
  const text = decode(body, contentType);
  if (text.includes("\0")) throw notText("is not text");
  // curl calls whatever it is given a form.
  const isForm = /^application\/x-www-form-urlencoded/i.test(contentType) && /^[^\s{["=]+=\S*$/.test(text);
  return isForm ? asLines(new URLSearchParams(text)) : text;
}
