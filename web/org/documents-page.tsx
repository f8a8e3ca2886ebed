import type { ReactNode } from "react";

export function DocumentsPage(_: { projectKey: string }): ReactNode {
  return null;
}
