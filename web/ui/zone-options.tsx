import type { ReactNode } from "react";

export const browserZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Every time zone, for a select. */
export function ZoneOptions({ current }: { current: string }): ReactNode {
  const own = browserZone();
  return [...new Set(["UTC", own, current, ...Intl.supportedValuesOf("timeZone")])].map((zone) => (
    <option key={zone} value={zone}>
      {zone.replaceAll("_", " ")}
      {zone === own && " (this browser's)"}
    </option>
  ));
}
