// Reads a message as Discord's client does: left to right, taking the first rule that fits.

export type Reading = { text: string; bold: string[]; code: string[]; links: string[] };

export function readMarkup(content: string): Reading {
  const found: Omit<Reading, "text"> = { bold: [], code: [], links: [] };
  const keep = (list: string[], text: string) => {
    list.push(text);
    return text;
  };
  // Nobody sees a zero-width space.
  const visible = (text: string) => text.replaceAll("\u200b", "");
  type Rule = [RegExp, (...groups: string[]) => string];
  const lineRules: Rule[] = [
    [/^> /, () => ""],
    [/^#{1,3} +([^\n]+)/, (words) => keep(found.bold, read(words, false))],
    [/^-# /, () => ""],
    [/^( *)[-*] /, (indent) => `${indent}• `],
  ];
  const rules: Rule[] = [
    [/^\\([^0-9A-Za-z\s])/, (mark) => mark],
    [/^```(?:[\w+.#-]+\n)?\n*([^\n].*?)\n*```/s, (code) => keep(found.code, visible(code))],
    [/^(``?)(.*?[^`])\1(?!`)/s, (fence, code) => keep(found.code, visible(fence === "``" ? code.trim() : code))],
    [
      /^\[((?:\\.|[^\]\\])+)\]\(<?(https?:\/\/[^\s)>]+)>?\)/,
      (words, url) => keep(found.links, url) && read(words, false),
    ],
    [/^<(https?:\/\/[^\s>]+)>/, (url) => keep(found.links, url)],
    [/^(https?:\/\/[^\s<]+[^<.,:;"')\]\s])/, (url) => keep(found.links, url)],
    [/^<([^\s<>@]+@[^\s<>]+)>/, (mail) => mail],
    [/^<([@#])[!&]?\d+>/, (mark) => `${mark}mention`],
    [/^\*\*((?:\\.|[^\\])+?)\*\*(?!\*)/s, (words) => keep(found.bold, read(words, false))],
    [/^\*(?=\S)((?:\\.|\*\*|[^\\*])+?)(?<!\s)\*(?!\*)/s, (words) => read(words, false)],
    [/^(__|~~|\|\|)((?:\\.|[^\\])+?)\1/s, (_, words) => read(words, false)],
    [/^_((?:\\.|[^\\_])+?)_\b/s, (words) => read(words, false)],
    [/^([A-Za-z0-9]+|.)/s, visible],
  ];

  function read(source: string, startsLine: boolean): string {
    let text = "";
    for (let [rest, isAtLine] = [source, startsLine]; rest; ) {
      for (const [pattern, show] of isAtLine ? [...lineRules, ...rules] : rules) {
        const match = pattern.exec(rest);
        if (!match) continue;
        text += show(...match.slice(1));
        rest = rest.slice(match[0].length);
        isAtLine = match[0] === "\n" || match[0] === "> ";
        break;
      }
    }
    return text;
  }
  return { text: read(content, true), ...found };
}
