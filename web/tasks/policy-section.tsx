import type { ReactNode } from "react";

export function PolicySection(_: { projectKey: string }): ReactNode {
  return null;
}
