// Triggers in plain words. The web app loads this too, so it imports only types.

import type { Triggers } from "./automations.ts";

export const taskEvents = {
  created: "is filed",
  review: "is ready for review",
  blocked: "is blocked",
  completed: "is completed",
} as const;

export const weekdays = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** The schedules that need no knowledge of cron. `time` is `HH:MM`, and `day` is of the week or of the month. */
export type Rhythm = { every: "hour" | "day" | "weekday" | "week" | "month"; time: string; day: number };

export function toCron({ every, time, day }: Rhythm): string {
  const [hour, minute] = time.split(":").map(Number);
  const days = { day: "* * *", weekday: "* * 1-5", week: `* * ${day}`, month: `${day} * *` };
  return every === "hour" ? "0 * * * *" : `${minute} ${hour} ${days[every]}`;
}

export function toRhythm(cron: string): Rhythm | undefined {
  const [minute = "", hour = "", ofMonth, , ofWeek] = cron.split(" ");
  if (cron === "0 * * * *") return { every: "hour", time: "09:00", day: 1 };
  if (!/^\d\d? \d\d? /.test(cron)) return undefined;
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  const likely: Rhythm[] = [
    { every: "day", time, day: 1 },
    { every: "weekday", time, day: 1 },
    { every: "week", time, day: Number(ofWeek) % 7 },
    { every: "month", time, day: Number(ofMonth) },
  ];
  return likely.find((rhythm) => toCron(rhythm) === cron);
}

/** Such as "Tue 5 Jan 2027, 08:00". */
export function localTime(at: string | Date, timeZone: string): string {
  const date = new Date(at);
  const day = date.toLocaleDateString("en-GB", {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    timeZone,
  });
  return `${day.replace(",", "")}, ${date.toLocaleTimeString("en-GB", { timeStyle: "short", timeZone })}`;
}

function describeCron(cron: string, timeZone: string): string {
  const rhythm = toRhythm(cron);
  const minutes = /^\*\/(2|3|4|5|6|10|12|15|20|30) \* \* \* \*$/.exec(cron)?.[1];
  if (minutes) return `Every ${minutes} minutes`;
  if (!rhythm) return `On the schedule ${cron} (${timeZone})`;
  const { every, time, day } = rhythm;
  if (every === "hour") return "Every hour";
  const days = every === "month" ? `On day ${day} of every month` : `Every ${every === "week" ? weekdays[day] : every}`;
  return `${days} at ${time} (${timeZone})`;
}

function describeTaskEvent({ events, label, assignee }: NonNullable<Triggers["onTask"]>): string {
  const which = `${label ? ` labelled ${label}` : ""}${assignee ? ` of @${assignee}` : ""}`;
  return `When a task${which} ${events.map((event) => taskEvents[event]).join(" or ")}`;
}

/** A line for each thing that fires it. */
export function describeTriggers({ cron, at, timeZone, webhook, onTask }: Triggers): string[] {
  const lines = [
    cron && describeCron(cron, timeZone),
    at && `Once, on ${localTime(at, timeZone)} (${timeZone})`,
    webhook && "When its webhook is called",
    onTask && describeTaskEvent(onTask),
  ].filter((line) => typeof line === "string");
  return lines.length > 0 ? lines : ["Only when you run it"];
}
