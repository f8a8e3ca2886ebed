import { useSyncExternalStore } from "react";

export type Signal<T> = { get(): T; set(value: T): void; use(): T };

/** A value that lives outside React, and redraws whatever uses it. */
export function createSignal<T>(initial: T): Signal<T> {
  let value = initial;
  const listeners = new Set<() => void>();
  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    use: function useValue() {
      return useSyncExternalStore(subscribe, () => value);
    },
  };
}
