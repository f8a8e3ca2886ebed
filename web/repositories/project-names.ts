/** A key that no project has: the initials of several words, or the start of one. */
export function keyFor(name: string, taken: string[]): string {
  const words =
    name
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toUpperCase()
      .match(/[A-Z][A-Z0-9]*/g) ?? [];
  const stem =
    words.length > 1
      ? words
          .map((word) => word.charAt(0))
          .join("")
          .slice(0, 4)
      : (words[0]?.slice(0, 3) ?? "");
  if (stem.length < 2) return "";
  let key = stem;
  for (let number = 2; key === "HQ" || taken.includes(key); number++) key = `${stem}${number}`;
  return key;
}

/** The repository's own name, from its address or its path. Nothing before the host counts, since a token may be there. */
export function nameIn(place: string): string {
  const path = place
    .trim()
    .replace(/^\w+:\/\/[^/]*|^[^/]*@[^/:]*:?/, "")
    .replace(/[?#].*|\/(-|tree|blob|pull)\/.*/, "");
  return (
    path
      .replace(/\/?\.git\/?$|\/+$/, "")
      .split("/")
      .at(-1) ?? ""
  ).slice(0, 80);
}
