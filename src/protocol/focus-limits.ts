// The web app loads this too, so it imports nothing.

export const focusLimits = {
  instructionChars: 4000,
  commandChars: 4000,
  everySeconds: { least: 5, usual: 30, most: 3600 },
  /** From Start or Resume. Past one of these it holds. */
  rounds: 200,
  sandboxHours: 12,
  fixesInARow: 5,
  failuresInARow: 3,
  /** What a round is shown of a command's output or a log. */
  seenBytes: 8192,
  /** `side` is the longest that is compared, or shown to a model. */
  frame: { bytes: 8 * 2 ** 20, pixels: 16_000_000, side: 1568 },
  /** A browser that shares says so this often, and is missed after `lostMs`. */
  share: { beatMs: 10_000, lostMs: 60_000 },
  masks: 20,
} as const;
