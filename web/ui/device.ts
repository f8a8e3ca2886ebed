import type { KeyboardEvent } from "react";
import { isComposing } from "./form.tsx";
import { createSignal } from "./signal.ts";

/** An on-screen keyboard has no Shift+Enter, and covers what the person came to read. */
export const isTouchScreen = (): boolean => matchMedia("(pointer: coarse)").matches;

/** Whether a key in a box of several lines means "send" and not "new line". */
export function isSubmitKey(event: KeyboardEvent): boolean {
  return (
    event.key === "Enter" &&
    !event.shiftKey &&
    !isComposing(event) &&
    (!isTouchScreen() || event.metaKey || event.ctrlKey)
  );
}

const narrow = matchMedia("(width < 48rem)");

/** At this width the dock covers the page. */
export const isNarrow = createSignal(narrow.matches);
narrow.addEventListener("change", ({ matches }) => isNarrow.set(matches));
