import sharp from "sharp";

/** Which of seven strokes each digit has. Other characters take a pattern from their code, so no font is needed. */
const digits = [0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f];
const strokes = ["m0 0h6", "m6 0v5", "m6 5v5", "m0 10h6", "m0 5v5", "m0 0v5", "m0 5h6"];

function lettering(line: string, row: number) {
  return [...line].flatMap((letter, column) => {
    const pattern = letter === " " ? 0 : (digits[letter] ?? (letter.charCodeAt(0) * 37) % 128);
    return strokes.flatMap((stroke, bit) =>
      pattern & (1 << bit) ? `M${40 + 9 * column} ${40 + 20 * row}${stroke}` : [],
    );
  });
}

type Scene = { lines?: string[]; caret?: "bar" | "block"; light?: string; quality?: number; ink?: string };

export const usualLines = Array.from({ length: 30 }, (_, step) => `step ${step}: compiled without a warning, as usual`);

/** A 1920 × 1080 terminal with 10-pixel letters, as a JPEG. */
export function screenshot({ lines = usualLines, caret, light = "#22c55e", quality = 90, ink = "#ddd" }: Scene = {}) {
  const caretWidth = { bar: 2, block: 9 }[caret] ?? 0;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="1920" height="1080">
    <rect width="1920" height="1080" fill="#1e1e1e"/>
    <path d="${lines.flatMap(lettering).join("")}" stroke="${ink}" stroke-width="1.3"/>
    <rect x="40" y="${36 + 20 * lines.length}" width="${caretWidth}" height="18" fill="#fff"/>
    <circle cx="1880" cy="30" r="6" fill="${light}"/>
  </svg>`;
  return sharp(Buffer.from(svg)).jpeg({ quality }).toBuffer();
}

export const withError = (said = "error: the deploy failed") => screenshot({ lines: [...usualLines, said] });

/** One screen on which nothing happens: its caret blinks, and its codec's noise differs from frame to frame. */
export const idleFrames = () =>
  Promise.all([60, 75, 92].flatMap((quality) => [screenshot({ quality }), screenshot({ quality, caret: "block" })]));
