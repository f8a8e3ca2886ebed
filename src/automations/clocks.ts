// Between instants and what a zone's clocks show. A reading is in milliseconds, as if the zone were UTC.

const dayMs = 86_400_000;

export type Clocks = { showAt(instant: number): number; firstReach(reading: number): number };

export function clocksIn(timeZone: string): Clocks {
  // Swedish writes a time as Date reads it.
  const { format } = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" });
  const showAt = (instant: number): number => Date.parse(`${format(instant).replace(" ", "T")}Z`);

  /** So a time that they repeat is the first of the two, and one that they skip is the end of the gap. */
  function firstReach(reading: number): number {
    const byOffsetAt = (instant: number): number => reading - (showAt(instant) - instant);
    let [reached, short] = [byOffsetAt(reading - dayMs), byOffsetAt(reading + dayMs)];
    if (showAt(reached) === reading) return reached;
    if (showAt(short) === reading) return short;
    while (reached - short > 1000) {
      const middle = short + Math.floor((reached - short) / 2000) * 1000;
      if (showAt(middle) < reading) short = middle;
      else reached = middle;
    }
    return reached;
  }
  return { showAt, firstReach };
}
