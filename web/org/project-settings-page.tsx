import type { ReactNode } from "react";

export function ProjectSettingsPage(_: { projectKey: string }): ReactNode {
  return null;
}
