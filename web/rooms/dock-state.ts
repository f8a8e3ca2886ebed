import { useSyncExternalStore } from "react";

/** A conversation, or an agent with whom there may be none yet. */
export type Target = { id: string } | { project: string; agent: string };

export const ceoTarget: Target = { project: "HQ", agent: "ceo" };

let shown: Target | null = null;
const listeners = new Set<() => void>();

/** `null` closes the dock. */
export function showInDock(target: Target | null): void {
  shown = target;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useDockTarget = (): Target | null => useSyncExternalStore(subscribe, () => shown);
