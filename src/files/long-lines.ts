import { limits } from "../protocol/limits.ts";

const encoder = new TextEncoder();
const room = new Uint8Array(limits.attachment.lineBytes - "\n".length);

/** Breaks a line that is too long, after a space if one is near. */
export function broken(line: string): string {
  if (line.length * 3 <= room.length) return line;
  let done = "";
  for (let rest = line; ; ) {
    const { read } = encoder.encodeInto(rest.slice(0, room.length + 1), room);
    if (read === rest.length) return done + rest;
    const afterSpace = rest.lastIndexOf(" ", read - 1) + 1;
    const at = read - afterSpace < 200 ? afterSpace : read;
    done += `${rest.slice(0, at)}\n`;
    rest = rest.slice(at);
  }
}
