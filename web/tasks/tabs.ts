import { queryOf } from "./queries.ts";

export const tabNames = { overview: "Overview", log: "Log", changes: "Changes" };

export type Tab = keyof typeof tabNames;

export const hrefOf = (key: string, tab: Tab, run?: string): string =>
  tab === "overview" ? `/tasks/${key}` : `/tasks/${key}?${queryOf({ tab, run })}`;
