import type { ReactNode } from "react";

export function NewProjectDialog(_: { onClose(): void }): ReactNode {
  return null;
}
