import { groupBy } from "../../src/protocol/grouping.ts";
import type { Activity, DiffLine } from "../../src/protocol/tasks.ts";
import type { FileDiff } from "../../src/protocol/workspace.ts";

/** As much of a line as a comment may quote. */
const mostQuotedChars = 1000;

/** `place` is what a comment on the row names. A hunk's heading has none. */
export type Row = { sign: string; text: string; before?: number; after?: number; place?: DiffLine };

export function rowsOf({ path, patch }: FileDiff): Row[] {
  let [nextBefore, nextAfter] = [0, 0];
  return (patch?.replace(/\n$/, "").split("\n") ?? []).map((line): Row => {
    const [sign, text] = [line.charAt(0), line.slice(1)];
    const start = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (start) [nextBefore, nextAfter] = [Number(start[1]), Number(start[2])];
    if (sign !== " " && sign !== "+" && sign !== "-") return { sign: "", text: line };
    const before = sign === "+" ? undefined : nextBefore++;
    const after = sign === "-" ? undefined : nextAfter++;
    const side = sign === "-" ? "old" : "new";
    return {
      sign,
      text,
      before,
      after,
      place: { path, side, number: (after ?? before) as number, text: text.slice(0, mostQuotedChars) },
    };
  });
}

/** A comment goes to the nearest line that still says what it was about. Those with no such line are under `undefined`. */
export function placeComments(rows: Row[], comments: Activity[]): Map<Row | undefined, Activity[]> {
  return groupBy(comments, (comment) => {
    const { side, number, text } = comment.line as DiffLine;
    const distance = ({ place }: Row): number => Math.abs((place as DiffLine).number - number);
    const [row] = rows
      .filter(({ place }) => place?.side === side && (text ? place.text === text : place.number === number))
      .sort((a, b) => distance(a) - distance(b));
    return row;
  });
}
