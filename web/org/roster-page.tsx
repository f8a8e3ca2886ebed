import type { ReactNode } from "react";

export function RosterPage(_: { projectKey: string }): ReactNode {
  return null;
}
