import type { Period } from "../protocol/meter.ts";
import { definePreference } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";

// Days are `YYYY-MM-DD` in the org's time zone. As text they sort in order, and after their month's `YYYY-MM`.

export const orgTimeZone = definePreference("timeZone", "budget", "UTC");

const formats = new Map<string, Intl.DateTimeFormat>();

export function dayIn(timeZone: string, date: Date | number = Date.now()): string {
  // Canadian English writes dates in this form.
  if (!formats.has(timeZone)) formats.set(timeZone, new Intl.DateTimeFormat("en-CA", { timeZone }));
  return (formats.get(timeZone) as Intl.DateTimeFormat).format(date);
}

export const today = async (store: Store): Promise<string> => dayIn(await orgTimeZone.get(store));

export const monthOf = (day: string): string => day.slice(0, 7);

const dayMs = 86_400_000;

export const addDays = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * dayMs).toISOString().slice(0, 10);

export const daysFrom = (from: string, to: string): number => (Date.parse(to) - Date.parse(from)) / dayMs;

/** A week begins on Monday. */
export function startOf(period: Period, day: string): string {
  if (period === "week") return addDays(day, -((new Date(day).getUTCDay() + 6) % 7));
  return period === "month" ? `${monthOf(day)}-01` : day;
}

export function nextStartOf(period: Period, day: string): string {
  return startOf(period, addDays(startOf(period, day), { day: 1, week: 7, month: 31 }[period]));
}
