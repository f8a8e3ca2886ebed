import type { Tokens } from "../../src/protocol/meter.ts";

/** Spend too small to show in cents is still not nothing. */
export function dollars(micros: number): string {
  if (micros > 0 && micros < 10_000) return "<$0.01";
  return (micros / 1e6).toLocaleString("en-US", { style: "currency", currency: "USD" });
}

/** To the micro-dollar, or with `digits` to fewer places. */
export const exactDollars = (micros: number, digits = 6): string =>
  (micros / 1e6).toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: digits });

/** For a single reply or a cheap day, where most amounts are less than a cent. */
export const fineDollars = (micros: number): string =>
  micros >= 10_000 ? dollars(micros) : exactDollars(micros, micros < 100 ? 6 : 4);

export const compact = (amount: number): string =>
  amount.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 });

export const tokensIn = ({ input, cacheRead, cacheWrite, output }: Tokens): number =>
  input + cacheRead + cacheWrite + output;

/** A day of the org's calendar, `YYYY-MM-DD`, which the browser's own time zone must not shift. */
export const dayName = (day: string, parts: Intl.DateTimeFormatOptions = { month: "short", day: "numeric" }): string =>
  new Date(day).toLocaleDateString(undefined, { ...parts, timeZone: "UTC" });

export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString()} ${noun}${amount === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 60) return `${Math.ceil(seconds)} s`;
  return seconds < 3600 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

/** The time alone for today, and with the date otherwise. */
export function when(timestamp: string): string {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    hour: "numeric",
    minute: "2-digit",
    ...(!isToday && { month: "short", day: "numeric" }),
  });
}

/** A handle as a name: "engineer" is "Engineer", and "qa" is "QA". */
export const nameOf = (handle: string): string =>
  handle.length <= 3 ? handle.toUpperCase() : handle.charAt(0).toUpperCase() + handle.slice(1);

export const shortCommit = (commit: string): string => commit.slice(0, 7);
