// Finds known values in text, in the spellings that programs commonly give them.

export type Known = { name: string; value: string };

type Match = { name: string; from: number; to: number };

const hex = (mark: string, digits: number): string => mark.charCodeAt(0).toString(16).padStart(digits, "0");

/** Inside a longer text a value may begin at any of three offsets. The characters that it shares with its neighbours are left out. */
function inBase64(bytes: Buffer): string[] {
  const whole = bytes.toString("base64");
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const wrapped = (inner[0] as string).replace(/.{76}(?=.)/g, "$&\n");
  return [whole, wrapped, ...inner].flatMap((text) => [
    text,
    text.replaceAll("+", "-").replaceAll("/", "_"),
    text.replaceAll("/", "\\/"),
    encodeURIComponent(text),
  ]);
}

function inUrls(value: string): string[] {
  const usual = encodeURIComponent(value);
  const strict = usual.replace(/[!'()*]/g, (mark) => `%${hex(mark, 2).toUpperCase()}`);
  const inForm = new URLSearchParams({ v: value }).toString().slice(2);
  const inQuery = usual.replaceAll("'", "%27");
  const withSlashes = strict.replaceAll("%2F", "/");
  return [usual, strict, inForm, inQuery, withSlashes, strict.replaceAll("%20", "+"), encodeURI(value)].flatMap(
    (text) => [text, text.replace(/%../g, (code) => code.toLowerCase()), encodeURIComponent(text)],
  );
}

export const inJson = (value: string): string => JSON.stringify(value).slice(1, -1);

export const inMarkup = (value: string, apostrophe = "&#39;"): string =>
  value.replace(/[&<>"']/g, (mark) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" })[mark] ?? apostrophe);

/** As bash prints a variable that has no quotes, one that it lists, and one that it traces. */
const inShell = (value: string): string[] => [
  value.trim().replace(/[ \t\n]+/g, " "),
  value.replace(/[$"`\\]/g, "\\$&"),
  value.replaceAll("'", "'\\''"),
];

function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const json = inJson(value);
  const escaping = (marks: RegExp): string => json.replace(marks, (mark) => `\\u${hex(mark, 4)}`);
  const inJsons = [json, escaping(/[^ -~]/g), escaping(/[<>&]/g)];
  return [
    ...new Set([
      value,
      value.trim(),
      // A host's name comes back in small letters.
      value.toLowerCase(),
      bytes.toString("hex"),
      ...["&#39;", "&#x27;", "&apos;", "'"].map((apostrophe) => inMarkup(value, apostrophe)),
      ...inJsons.flatMap((text) => [text, text.replaceAll("/", "\\/"), inJson(text)]),
      ...inShell(value),
      ...inUrls(value),
      ...inBase64(bytes),
    ]),
  ];
}

export class SecretMask {
  readonly #spellings: Known[];

  constructor(secrets: Known[]) {
    this.#spellings = secrets.flatMap(({ name, value }) => spellingsOf(value).map((text) => ({ name, value: text })));
  }

  /** The name of the first secret in the text. */
  find(text: string): string | undefined {
    return this.#spellings.find(({ value }) => text.includes(value))?.name;
  }

  apply(text: string): string {
    return this.split(text, false).shown;
  }

  /** With `mayGoOn`, an end that could be the start of a secret is left in `rest`, to go before the next piece. */
  split(text: string, mayGoOn = true): { shown: string; rest: string } {
    let end = mayGoOn ? this.#startOfUnfinished(text) : text.length;
    let shown = "";
    let done = 0;
    for (const { name, from, to } of this.#matchesIn(text)) {
      if (to > end) {
        end = Math.min(end, from);
        break;
      }
      shown += `${text.slice(done, from)}[hidden ${name}]`;
      done = to;
    }
    return { shown: shown + text.slice(done, end), rest: text.slice(end) };
  }

  /** Masks a text that comes in pieces. The last one says so. */
  stream(): (piece: string, isLast?: boolean) => string {
    let held = "";
    return (piece, isLast) => {
      const { shown, rest } = this.split(held + piece, !isLast);
      held = rest;
      return shown;
    };
  }

  /** In order, with those that overlap made one. */
  #matchesIn(text: string): Match[] {
    const found: Match[] = [];
    for (const { name, value } of this.#spellings) {
      for (let from = text.indexOf(value); from >= 0; from = text.indexOf(value, from + value.length))
        found.push({ name, from, to: from + value.length });
    }
    const merged: Match[] = [];
    for (const match of found.sort((a, b) => a.from - b.from)) {
      const last = merged.at(-1);
      if (last && match.from < last.to) last.to = Math.max(last.to, match.to);
      else merged.push(match);
    }
    return merged;
  }

  #startOfUnfinished(text: string): number {
    let start = text.length;
    for (const { value } of this.#spellings) {
      const first = value.charAt(0);
      let at = text.indexOf(first, text.length - value.length + 1);
      while (at >= 0 && at < start && !value.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
      if (at >= 0) start = Math.min(start, at);
    }
    return start;
  }
}
