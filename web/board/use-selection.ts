import { useRef, useState } from "react";
import type { Task } from "../../src/protocol/tasks.ts";

export type Selection = {
  tasks: Task[];
  has(key: string): boolean;
  /** With `asRange`, all that lie between it and the one toggled before go the same way. */
  toggle(key: string, asRange?: boolean): void;
  mark(keys: string[], isSelected: boolean): void;
  keepOnly(keys: string[]): void;
};

/** Only what is among `shown` counts as selected, so that a filter never hides a task that an action would change. */
export function useSelection(shown: Task[]): Selection {
  const [keys, setKeys] = useState(new Set<string>());
  const anchor = useRef<string>(undefined);
  function mark(marked: string[], isSelected: boolean): void {
    setKeys((old) => new Set(isSelected ? [...old, ...marked] : [...old].filter((key) => !marked.includes(key))));
  }
  return {
    tasks: shown.filter(({ key }) => keys.has(key)),
    has: (key) => keys.has(key),
    toggle(key, asRange) {
      const order = shown.map((task) => task.key);
      const [from, to] = [order.indexOf(anchor.current ?? key), order.indexOf(key)];
      mark(asRange && from >= 0 ? order.slice(Math.min(from, to), Math.max(from, to) + 1) : [key], !keys.has(key));
      anchor.current = key;
    },
    mark,
    keepOnly: (kept) => setKeys(new Set(kept)),
  };
}
