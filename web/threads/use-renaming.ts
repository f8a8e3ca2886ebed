import { type RefObject, useRef, useState } from "react";
import { flushSync } from "react-dom";

type Renaming = {
  isRenaming: boolean;
  /** For the button that begins it, which gets the keys back. */
  button: RefObject<HTMLButtonElement | null>;
  begin(): void;
  end(byKey: boolean): void;
};

export function useRenaming(): Renaming {
  const [isRenaming, setRenaming] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  function end(byKey: boolean): void {
    flushSync(() => setRenaming(false));
    if (byKey) button.current?.focus();
  }
  return { isRenaming, button, begin: () => setRenaming(true), end };
}
