import type { ReactNode } from "react";

export function RepositorySection(_: { projectKey: string }): ReactNode {
  return null;
}
