import { extname } from "node:path/posix";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";

const partBytes = 255;
/** The joiners U+200C and U+200D stay, since Persian and emoji are spelt with them. */
const unseen = /[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}\u200b\ufeff]/gu;

/** Makes a claimed name safe to show, and to use as a relative path. */
export function safeName(claimed: string): string {
  const parts = maskKeys(claimed.replace(unseen, "").normalize())
    .replace(/^[a-z]:[\\/]/i, "")
    .split(/[\\/]/)
    .map((part) => shorten(part.trim()))
    .filter((part) => !/^\.*$/.test(part))
    // Git would take the folder around it for a repository, and obey its settings.
    .map((part) => part.replace(/^\.(git)$/i, "_$1"));

  let name = parts.pop() ?? "file";
  for (const folder of parts.reverse()) {
    if (Buffer.byteLength(`${folder}/${name}`) > limits.attachment.nameBytes) break;
    name = `${folder}/${name}`;
  }
  return name;
}

function shorten(part: string): string {
  if (Buffer.byteLength(part) <= partBytes) return part;
  const extension = extname(part).length <= 16 ? extname(part) : "";
  const { read } = new TextEncoder().encodeInto(part, new Uint8Array(partBytes - Buffer.byteLength(extension)));
  return part.slice(0, read) + extension;
}
