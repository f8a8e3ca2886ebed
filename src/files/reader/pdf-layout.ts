/** A piece of text where it is drawn, in points from the page's top left. `y` is its baseline. */
export type Piece = { text: string; x: number; y: number; width: number; size: number; direction: string };

/** `direction` is PDF.js's "ltr", "rtl" or "ttb", or this for text that is set at an angle. */
export const slanted = "slanted";

const widestLine = 400;

/**
 * A page as lines of text. A PDF knows no lines or tables, so pieces are sorted by where they stand, and a wide gap is
 * padded so that columns line up and an empty cell shows. Columns of prose stay in the order they were drawn in.
 */
export function layOut(pieces: Piece[], pageWidth: number): string {
  const rightToLeft = share(pieces, "rtl") > 0.5;
  const level = pieces
    .filter(({ direction }) => direction === "ltr" || direction === "rtl")
    .map((piece) => (rightToLeft ? { ...piece, x: pageWidth - piece.x - piece.width } : piece));
  const left = level.reduce((least, { x }) => Math.min(least, x), pageWidth);
  const letterWidth = Math.max(2, sum(level, ({ width }) => width) / sum(level, ({ text }) => text.length));

  const drawn = intoLines(level);
  const lines = hasProseColumns(drawn, pageWidth) ? drawn : intoLines(level.toSorted((a, b) => a.y - b.y));
  const rows = lines.map((line, index) => {
    const [first, above] = [line[0], lines[index - 1]?.[0]];
    const startsParagraph = first && above && Math.abs(first.y - above.y) > 2 * first.size;
    const start = lines === drawn ? Math.min(...line.map(({ x }) => x)) : left;
    return (startsParagraph ? "\n" : "") + spaced(line, start, letterWidth);
  });
  return [...rows, ...unlevel(pieces)].join("\n");
}

const sum = (pieces: Piece[], of: (piece: Piece) => number): number =>
  pieces.reduce((total, piece) => total + of(piece), 0);

function share(pieces: Piece[], direction: string): number {
  const letters = ({ text }: Piece): number => text.replace(/\P{L}/gu, "").length;
  const matching = pieces.filter((piece) => piece.direction === direction);
  return matching.length === 0 ? 0 : sum(matching, letters) / sum(pieces, letters);
}

/** Gathers neighbours that share a baseline, give or take a superscript. */
function intoLines(pieces: Piece[]): Piece[][] {
  const lines: Piece[][] = [];
  let tallest: Piece | undefined;
  for (const piece of pieces) {
    if (tallest && Math.abs(piece.y - tallest.y) <= 0.5 * Math.max(piece.size, tallest.size)) {
      lines.at(-1)?.push(piece);
      if (piece.size > tallest.size) tallest = piece;
    } else {
      lines.push([piece]);
      tallest = piece;
    }
  }
  return lines;
}

/** Whether many long lines in a row were drawn on the right of the page, with nothing to their left. */
function hasProseColumns(lines: Piece[][], pageWidth: number): boolean {
  let run = 0;
  for (const line of lines) {
    if (line.some(({ x }) => x < 0.3 * pageWidth)) run = 0;
    else if (sum(line, ({ width }) => width) > 0.22 * pageWidth && ++run >= 6) return true;
  }
  return false;
}

function spaced(line: Piece[], left: number, letterWidth: number): string {
  let text = "";
  let last: Piece | undefined;
  for (const piece of line.toSorted((a, b) => a.x - b.x)) {
    // Some programs make bold by drawing twice.
    if (last?.text === piece.text && piece.x - last.x < 0.2 * piece.width) continue;
    const gap = piece.x - (last ? last.x + last.width : left);
    const column = Math.min(widestLine, Math.round((piece.x - left) / letterWidth));
    if (gap > 0.8 * piece.size) text = text.padEnd(Math.max(column, last ? text.length + 2 : 0));
    else if (last && gap > 0.1 * piece.size && !text.endsWith(" ")) text += " ";
    else if (last && /^-?\d+$/.test(piece.text) && last.y - piece.y > 0.25 * last.size) text += "^";
    text += piece.text;
    last = piece;
  }
  return text.trimEnd();
}

/** Vertical writing and slanted text, in the order drawn, with a line for each column. */
function unlevel(pieces: Piece[]): string[] {
  const lines: string[] = [];
  let last: Piece | undefined;
  for (const piece of pieces.filter(({ direction }) => direction === "ttb" || direction === slanted)) {
    const goesOn = last && Math.abs(piece.x - last.x) < 0.5 * piece.size;
    lines.push(goesOn ? `${lines.pop()}${piece.direction === slanted ? " " : ""}${piece.text}` : piece.text);
    last = piece;
  }
  return lines;
}
