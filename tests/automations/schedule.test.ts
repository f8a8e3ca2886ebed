import fc from "fast-check";
import { expect, test } from "vitest";
import { requireInstant, requireTimes, timesOf } from "../../src/automations/schedule.ts";
import { describeTriggers, toCron, toRhythm } from "../../src/protocol/schedules.ts";

const next = async (cron: string, timeZone: string, after: string, most: number) =>
  (await timesOf({ cron, timeZone }, { after: new Date(after), most })).map((time) => time.toISOString().slice(0, 16));

test("02:30 in Berlin fires once on the night that has it twice, and just after the gap on the night that has none", async () => {
  const daily = (after, most) => next("30 2 * * *", "Europe/Berlin", after, most);
  expect(await daily("2027-10-30T12:00Z", 2)).toEqual(["2027-10-31T00:30", "2027-11-01T01:30"]);
  // A hub that starts between the two does not take the second for a new one.
  expect(await daily("2027-10-31T01:10Z", 1)).toEqual(["2027-11-01T01:30"]);
  expect(await daily("2027-03-27T12:00Z", 2)).toEqual(["2027-03-28T01:00", "2027-03-29T00:30"]);
});

test("a schedule with several times a day has each once on those nights too", async () => {
  const berlin = (cron, after) => next(cron, "Europe/Berlin", after, 3);
  const twice = "30 2,14 * * *";
  expect(await berlin(twice, "2027-10-30T20:00Z")).toEqual([
    "2027-10-31T00:30",
    "2027-10-31T13:30",
    "2027-11-01T01:30",
  ]);
  expect(await berlin(twice, "2027-03-27T20:00Z")).toEqual([
    "2027-03-28T01:00",
    "2027-03-28T12:30",
    "2027-03-29T00:30",
  ]);
  expect(await berlin("0,30 2 * * *", "2027-03-27T20:00Z")).toEqual([
    "2027-03-28T01:00",
    "2027-03-29T00:00",
    "2027-03-29T00:30",
  ]);
});

test("an hourly schedule keeps its pace through both changes", async () => {
  for (const day of ["2027-03-28", "2027-10-31"])
    expect(await next("0 * * * *", "Europe/Berlin", `${day}T00:00Z`, 3)).toEqual(
      [1, 2, 3].map((hour) => `${day}T0${hour}:00`),
    );
});

const changes = {
  "Europe/Berlin": ["2027-03-28", "2027-10-31"],
  "Europe/London": ["2027-03-28", "2027-10-31"],
  "America/New_York": ["2027-03-14", "2027-11-07"],
  "America/Havana": ["2027-03-14", "2027-11-07"],
  "America/Santiago": ["2027-04-04", "2027-09-05"],
  "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"],
  "Pacific/Chatham": ["2027-04-04", "2027-09-26"],
  "Asia/Kathmandu": ["2027-03-28"],
};

/** What the clocks in a zone show at each quarter of an hour, for five days around a change. */
function clocksAround(day: string, timeZone: string) {
  const format = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  const instants = Array.from({ length: 5 * 96 }, (_, index) => Date.parse(day) + (index - 2 * 96) * 900_000);
  return instants.map((instant) => ({ instant, shows: format.format(instant) }));
}

test("a daily schedule fires once a day, when the clocks first reach its time, from wherever it is asked", async () => {
  const nights = Object.entries(changes).flatMap(([timeZone, days]) =>
    days.map((day) => ({ timeZone, clocks: clocksAround(day, timeZone) })),
  );
  const cases = fc.tuple(
    fc.nat(nights.length - 1),
    fc.constantFrom(23, 0, 1, 2, 3, 9),
    fc.constantFrom(0, 15, 30, 45),
    fc.integer({ min: 130, max: 230 }),
  );
  await fc.assert(
    fc.asyncProperty(cases, async ([night, hour, minute, from]) => {
      const { timeZone, clocks } = nights[night];
      const time = [hour, minute].map((part) => String(part).padStart(2, "0")).join(":");
      const after = clocks[from].instant;
      const wanted = [...new Set(clocks.map(({ shows }) => shows.slice(0, 10)))]
        .map((day) => clocks.find(({ shows }) => shows >= `${day} ${time}`)?.instant)
        .filter((instant) => instant > after);
      const times = await timesOf({ cron: `${minute} ${hour} * * *`, timeZone }, { after: new Date(after), most: 2 });
      expect(times.map(Number), `${time} in ${timeZone}`).toEqual(wanted.slice(0, 2));
    }),
    { seed: 20_270_328, numRuns: 1500 },
  );
});

test("a single time is local unless it has an offset, also on the nights of a change", () => {
  const instant = (at) => requireInstant(at, "Europe/Berlin").toISOString().slice(0, 16);
  expect(instant("2027-07-01 09:00")).toBe("2027-07-01T07:00");
  expect(instant("2027-07-01T09:00:00.000+09:00")).toBe("2027-07-01T00:00");
  expect(instant("2027-10-31T02:30")).toBe("2027-10-31T00:30");
  expect(instant("2027-03-28T02:30")).toBe("2027-03-28T01:00");
});

test.for([
  [{ cron: "every day" }, "not a cron expression"],
  [{ cron: "61 * * * *" }, "invalid value for minute: 61"],
  [{ cron: "2030-05-01T10:00:00" }, "not a cron expression"],
  [{ cron: "0 0 30 2 *" }, "never fires"],
  [{ cron: "* * * * * *" }, "once a minute at most"],
  [{ cron: "0,30 0 9 * * *" }, "once a minute at most"],
  [{ at: "tomorrow" }, "a date and a time"],
  [{ at: "2090-02-30T09:00" }, "a date and a time"],
  [{ at: "2090-02-03T09:00+99:00" }, "offset"],
  [{ at: "2020-01-01T09:00" }, "has passed"],
  [{ at: "0027-01-01T09:00" }, "at: "],
  [{ at: "9999-12-31T23:00", timeZone: "Asia/Tokyo" }, "at: "],
  [{ at: "2090-01-01T09:00", cron: "0 8 * * *" }, "not both"],
])("%j is refused", async ([timing, message]) => {
  await expect(requireTimes({ timeZone: "UTC", ...timing })).rejects.toThrow(message);
});

test("only a schedule that the form can write again is put in plain words", () => {
  const said = (cron) => describeTriggers({ cron, timeZone: "UTC" })[0];
  expect(
    ["0 8 * * 1-5", "30 17 * * 0", "0 9 15 * *", "*/5 * * * *", "0 9 15 * 1", "0 9 * 6 *", "0 9 L * *"].map(said),
  ).toEqual([
    "Every weekday at 08:00 (UTC)",
    "Every Sunday at 17:30 (UTC)",
    "On day 15 of every month at 09:00 (UTC)",
    "Every 5 minutes",
    "On the schedule 0 9 15 * 1 (UTC)",
    "On the schedule 0 9 * 6 * (UTC)",
    "On the schedule 0 9 L * * (UTC)",
  ]);
  expect(toCron(toRhythm("5 7 * * 3"))).toBe("5 7 * * 3");
});
