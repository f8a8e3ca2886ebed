import type { Triggers } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { clocksIn } from "./clocks.ts";

// A time that the clocks skip fires just after the gap, and one that they repeat fires the first time only.

type Timing = Pick<Triggers, "cron" | "at" | "timeZone">;

/** Gives the time that follows another. With no function to call, a Cron only works out times. */
async function parse(pattern: string, timeZone: string): Promise<(after: Date) => Date | null> {
  const { Cron, CronPattern } = await import("croner");
  // One that runs in every hour keeps its pace, whatever the clocks do.
  if (new CronPattern(pattern).hour.every(Boolean)) {
    const paced = new Cron(pattern, { timezone: timeZone });
    return (after) => paced.nextRun(after);
  }
  // croner would pace any with two times a day as well, so it is asked only what the clocks must show.
  const readings = new Cron(pattern, { timezone: "UTC" });
  const { showAt, firstReach } = clocksIn(timeZone);
  return (after) => {
    for (let next = readings.nextRun(new Date(showAt(+after))); next; next = readings.nextRun(next)) {
      const instant = firstReach(+next);
      if (instant > +after) return new Date(instant);
    }
    return null;
  };
}

/** A schedule's times after `after`, at most `most` of them and none past `until`. */
export async function timesOf(
  { cron, timeZone }: { cron: string; timeZone: string },
  { after, most, until }: { after: Date; most: number; until?: Date },
): Promise<Date[]> {
  const following = await parse(cron, timeZone);
  const times: Date[] = [];
  while (times.length < most) {
    const next = following(times.at(-1) ?? after);
    if (!next || (until && next > until)) break;
    times.push(next);
  }
  return times;
}

const invalid = (message: string): CadreError => new CadreError("invalid", message);

async function requireCron(cron: string, timeZone: string, most: number): Promise<Date[]> {
  const unreadable = (why = ""): CadreError =>
    invalid(`cron: That is not a cron expression${why && ` (${why})`}. Write five fields, as in "0 8 * * 1-5".`);
  // croner would take this for a date.
  if (cron.includes(":")) throw unreadable();
  const times = await timesOf({ cron, timeZone }, { after: new Date(), most }).catch((error: Error) => {
    throw unreadable(/^CronPattern: ([^(.]+)/.exec(error.message)?.[1]?.trim().toLowerCase());
  });
  if (times.length === 0) throw invalid("cron: That schedule never fires. Check its day and month.");
  if (times.some((time, index) => index > 0 && +time - Number(times[index - 1]) < limits.automation.leastGapMs))
    throw invalid("cron: A schedule can fire once a minute at most.");
  return times;
}

/** The instant that `at` names. */
export function requireInstant(at: string, timeZone: string): Date {
  const [, day, time, offset] =
    /^(2\d{3}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?$/.exec(at) ?? [];
  const asUtc = new Date(`${day}T${time}Z`);
  // Date would take 30 February for 2 March.
  if (asUtc.toJSON()?.slice(0, 10) !== (day ?? ""))
    throw invalid("at: Give a date and a time, as in 2030-05-17T09:00.");
  const instant = offset
    ? new Date(`${day}T${time}${offset}`)
    : new Date(clocksIn(timeZone).firstReach(asUtc.setUTCMilliseconds(0)));
  if (instant.toJSON()) return instant;
  throw invalid("at: That is not an offset from UTC.");
}

/** Its next few times, if it has a schedule. One that is unreadable, over or too frequent is refused. */
export async function requireTimes({ cron, at, timeZone }: Timing, most = 3): Promise<Date[]> {
  if (cron && at) throw invalid("Give cron or at, not both.");
  if (cron) return requireCron(cron, timeZone, most);
  if (!at) return [];
  const instant = requireInstant(at, timeZone);
  if (instant <= new Date()) throw invalid(`at: That time has passed in ${timeZone}.`);
  return [instant];
}
