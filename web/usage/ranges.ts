import { useSearchParams } from "wouter";

/** What the page shows. An empty `to` is today, and an empty `from` the first of that month. */
export type View = Record<"from" | "to" | "project" | "in", string>;

/** The address is the only copy, so a link or a reload shows the same figures. */
export function useView(): [View, (change: Partial<View>) => void] {
  const [search, setSearch] = useSearchParams();
  const view = Object.fromEntries(
    ["from", "to", "project", "in"].map((name) => [name, search.get(name) ?? ""]),
  ) as View;
  const change = (fields: Partial<View>): void =>
    setSearch(
      Object.entries({ ...view, ...fields }).filter(([, value]) => value),
      { replace: true },
    );
  return [view, change];
}

export const addDays = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);

/** Canadian English writes dates as `YYYY-MM-DD`. */
export const todayIn = (timeZone: string): string => new Date().toLocaleDateString("en-CA", { timeZone });

export const firstOfMonth = (day: string): string => `${day.slice(0, 7)}-01`;

export function restOfMonth(day: string): string[] {
  const ahead = Array.from({ length: 30 }, (_, index) => addDays(day, index + 1));
  return ahead.filter((later) => firstOfMonth(later) === firstOfMonth(day));
}

export function presetsOn(today: string): { name: string; from: string; to: string }[] {
  const lastMonthEnd = addDays(firstOfMonth(today), -1);
  return [
    { name: "This month", from: "", to: "" },
    { name: "Last month", from: firstOfMonth(lastMonthEnd), to: lastMonthEnd },
    ...[7, 30, 90, 365].map((days) => ({ name: `Last ${days} days`, from: addDays(today, 1 - days), to: "" })),
  ];
}
