import { setImmediate as yieldToOthers } from "node:timers/promises";
import { encodingByMark } from "../../protocol/byte-order-mark.ts";

const sliceBytes = 16 * 1024;

function known(label?: string): string | undefined {
  try {
    return label && new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

function isUtf8SoFar(bytes: Buffer): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes.subarray(0, 2 ** 20), { stream: true });
    return true;
  } catch {
    return false;
  }
}

/** As a browser decides: by the byte order mark, the header, the page's own word, and last by its bytes. */
export function encodingOf(body: Buffer, contentType = ""): string {
  const own = /<(?:meta[^>]{0,200}charset|\?xml[^>]{0,200}encoding)\s*=\s*["']?([\w:-]+)/i;
  return (
    encodingByMark(body) ??
    known(/charset\s*=\s*["']?([\w:-]+)/i.exec(contentType)?.[1]) ??
    // What could be read as ASCII is not UTF-16, whatever it says.
    known(own.exec(body.toString("latin1", 0, 4096))?.[1])?.replace(/^utf-16.*/, "utf-8") ??
    (isUtf8SoFar(body) ? "utf-8" : "windows-1252")
  );
}

/** A body's text in small pieces, between which the rest of the hub gets its turn. */
export async function* piecesOf(body: Buffer, contentType?: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encodingOf(body, contentType));
  for (let at = 0; at < body.length; at += sliceBytes) {
    yield decoder.decode(body.subarray(at, at + sliceBytes), { stream: true });
    await yieldToOthers();
  }
}

/** It stops soon after `mostChars`. */
export async function textOf(body: Buffer, contentType: string | undefined, mostChars: number): Promise<string> {
  let text = "";
  for await (const piece of piecesOf(body, contentType)) {
    text += piece;
    if (text.length > mostChars) break;
  }
  return text.replace(/\r\n?/g, "\n");
}
