/** Spend too small to show in cents is still not nothing. */
export function dollars(micros: number): string {
  if (micros > 0 && micros < 10_000) return "<$0.01";
  return (micros / 1e6).toLocaleString("en-US", { style: "currency", currency: "USD" });
}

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
