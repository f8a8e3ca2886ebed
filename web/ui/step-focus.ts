import type { KeyboardEvent } from "react";

/** Has the up and down arrows move the focus among what `selector` finds inside the listening element. */
export function stepFocus(event: KeyboardEvent, selector: string): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const index = stops.indexOf(event.target as HTMLElement);
  if (index < 0) return;
  event.preventDefault();
  stops[index + step]?.focus();
}
