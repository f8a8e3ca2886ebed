import { maskKeys } from "../protocol/keys.ts";

/** More than any key takes, so that a line which never ends is not held back for ever. */
const mostHeldChars = 24_000;

/** Masks output as it streams. A key may be split between pieces, so text is passed on by whole lines and whole key blocks. */
export function maskingLines(show: (text: string) => void): (piece: string) => void {
  let held = "";
  return (piece) => {
    held += piece;
    let end = Math.max(held.lastIndexOf("\n"), held.lastIndexOf("\r")) + 1;
    const begun = held.lastIndexOf("-----BEGIN ", end);
    if (begun >= 0 && held.lastIndexOf("-----END ", end - 1) < begun) end = Math.min(end, begun);
    if (held.length - end > mostHeldChars) end = held.length;
    // People are shown only the end of a flood, so no more than that is worth masking.
    if (end > 0) show(maskKeys(held.slice(Math.max(0, end - 4 * mostHeldChars), end)));
    held = held.slice(end);
  };
}
