import type { ReactNode } from "react";

export function AskAboutTask(_: { taskKey: string; title: string }): ReactNode {
  return null;
}
