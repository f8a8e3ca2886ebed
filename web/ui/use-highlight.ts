import { type KeyboardEvent, useState } from "react";
import { isComposing } from "./form.tsx";

type Highlight = {
  index: number;
  setIndex(index: number): void;
  /** Says whether the key was one of the list's. */
  onKeyDown(event: KeyboardEvent, pickKeys?: string[]): boolean;
};

/** Moves through a list with the arrow keys while the focus stays in a text field. A new `query` starts at the top. */
export function useHighlight<Item>(items: Item[], query: string, pick: (item: Item) => void): Highlight {
  const [at, setAt] = useState({ query, index: 0 });
  const index = at.query === query ? Math.min(at.index, items.length - 1) : 0;
  const setIndex = (next: number): void => setAt({ query, index: (next + items.length) % items.length });
  return {
    index,
    setIndex,
    onKeyDown(event, pickKeys = ["Enter"]) {
      const item = items[index];
      if (item === undefined || isComposing(event) || event.shiftKey || event.ctrlKey || event.metaKey) return false;
      if (event.key === "ArrowDown" || event.key === "ArrowUp") setIndex(index + (event.key === "ArrowDown" ? 1 : -1));
      else if (pickKeys.includes(event.key)) pick(item);
      else return false;
      event.preventDefault();
      return true;
    },
  };
}
