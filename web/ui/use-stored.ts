import { useMemo, useSyncExternalStore } from "react";

// Text that this browser remembers, the same in every component and every tab.

function subscribe(listener: () => void): () => void {
  addEventListener("storage", listener);
  return () => removeEventListener("storage", listener);
}

export const readStored = (key: string): string => localStorage.getItem(key) ?? "";

export function writeStored(key: string, value: string): void {
  if (value) localStorage.setItem(key, value);
  else localStorage.removeItem(key);
  // The browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}

/** Whatever is kept under a key that names this id, such as a deleted thread's drafts and unsent messages. */
export function forgetStored(id: string): void {
  for (const key of Object.keys(localStorage)) if (key.split(":").includes(id)) writeStored(key, "");
}

/** Draws again only when there comes to be a value, or ceases to be. */
export const useIsStored = (key: string): boolean => useSyncExternalStore(subscribe, () => readStored(key) !== "");

export function useStored(key: string): [string, (value: string) => void] {
  return [useSyncExternalStore(subscribe, () => readStored(key)), (value) => writeStored(key, value)];
}

export const readStoredJson = <T>(key: string): T | undefined => JSON.parse(readStored(key) || "null") ?? undefined;

export const writeStoredJson = (key: string, value: unknown): void => writeStored(key, JSON.stringify(value) ?? "");

export function useStoredJson<T>(key: string): [T | undefined, (value: T | undefined) => void] {
  const [text] = useStored(key);
  return [useMemo(() => (text ? JSON.parse(text) : undefined), [text]), (value) => writeStoredJson(key, value)];
}
