/** Text that every database and provider accepts: no zero bytes and no half characters. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\uFFFD");
}

/** Keeps the head and the tail of a long text, at most `maxBytes` in all, and says what is missing between. */
export function clip(text: string, maxBytes: number): string {
  const size = Buffer.byteLength(text);
  if (size <= maxBytes) return text;
  const bytes = Buffer.from(text);
  const roomForMark = 48;
  const half = Math.max(0, Math.floor((maxBytes - roomForMark) / 2));
  const head = bytes.toString("utf8", 0, half).replace(/\uFFFD$/, "");
  const tail = bytes.toString("utf8", size - half).replace(/^\uFFFD+/, "");
  return `${head}\n[… ${size - 2 * half} bytes left out …]\n${tail}`;
}

/** Markdown as one line of plain words. */
export function oneLine(text: string, mostChars: number): string {
  const plain = text
    .slice(0, 8 * mostChars)
    .replace(/^ *(```.*|#{1,6} |> ?|[-*+] )/gm, "")
    .replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/\*\*|~~|`/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const characters = [...plain];
  return characters.length > mostChars
    ? `${characters
        .slice(0, mostChars - 1)
        .join("")
        .trimEnd()}…`
    : plain.toWellFormed();
}
