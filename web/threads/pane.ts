import type { ReactNode } from "react";
import { createSignal } from "../ui/signal.ts";

/** `name` tells one thing from another ("files", "diff", a subagent's id). `content` fills the pane under its title. */
export type Pane = {
  threadId: string;
  name: string;
  title: string;
  content: ReactNode;
  /** It opened by itself, and so leaves the keys where they are. */
  isUnasked?: boolean;
};

/** What lies beside a thread's chat. There is room for one thing, so setting it swaps the last; `null` closes it. */
export const pane = createSignal<Pane | null>(null);

export function usePaneOf(threadId: string): Pane | undefined {
  const shown = pane.use();
  return shown?.threadId === threadId ? shown : undefined;
}
