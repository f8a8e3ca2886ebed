// A text box knows only "\n" and shows no byte order mark, so an edit is carried over to the file's own text.

const mark = "\uFEFF";

export const toBoxText = (text: string): string => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");

/** Lines outside the edit keep their endings, and new ones end as the line that was edited does. */
export function applyEdit(text: string, boxText: string): string {
  const start = text.startsWith(mark) ? mark : "";
  if (!text.includes("\r")) return start + boxText;
  const endings = text.match(/\r\n?|\n/g) ?? [];
  const [before, after] = [toBoxText(text).split("\n"), boxText.split("\n")];
  let first = 0;
  while (first < Math.min(before.length, after.length) - 1 && before[first] === after[first]) first++;
  const gained = after.length - before.length;
  const endingOf = (line: number): string | undefined =>
    endings[line < first ? line : Math.max(first, line - gained)] ?? endings.at(-1);
  return start + after.map((words, line) => (line < after.length - 1 ? words + endingOf(line) : words)).join("");
}
