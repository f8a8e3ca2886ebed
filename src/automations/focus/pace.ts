import type { Sight } from "./source.ts";

// When a change gets its round, as pure functions.

/** What never settles gets a round all the same. */
const mostLooksMoving = 10;
const gap = { seconds: 5, freeRounds: 3, mostSeconds: 120 };
const calmSeconds = 300;

/** `looks` is how many in a row have seen a change. */
export const isRipe = (sight: Sight, looks: number): boolean =>
  sight === "settled" || (sight === "moving" && looks >= mostLooksMoving);

/** The pause after a round, which doubles while they keep coming. */
export const gapSecondsAfter = (busyRounds: number): number =>
  Math.min(gap.mostSeconds, gap.seconds * 2 ** Math.max(0, busyRounds - gap.freeRounds));

/** After this long with no round, the next one is a fresh start and no echo of the last. */
export const wasCalm = (quietSeconds: number, everySeconds: number): boolean =>
  quietSeconds > Math.max(calmSeconds, 2 * everySeconds);
