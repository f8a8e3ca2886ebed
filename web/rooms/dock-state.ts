import { isNarrow } from "../ui/device.ts";
import { createSignal } from "../ui/signal.ts";

/** A conversation, or an agent with whom there may be none yet. */
export type Target = { id: string } | { project: string; agent: string };

export const ceoTarget: Target = { project: "HQ", agent: "ceo" };

const shown = createSignal<Target | null>(null);

/** `null` closes the dock. */
export const showInDock = shown.set;

export const useDockTarget = shown.use;

export function useDockCoversPage(): boolean {
  const [target, narrow] = [shown.use(), isNarrow.use()];
  return narrow && target !== null;
}
