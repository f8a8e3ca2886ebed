import type { KeyboardEvent } from "react";
import { stepFocus } from "../ui/step-focus.ts";

const cardLinks = "a[data-card]";

export const focusCard = (key: string): void => document.querySelector<HTMLElement>(`a[data-card="${key}"]`)?.focus();

/** Up and down follow the cards' order. Left and right go to the nearest card on that side. */
export function walkCards(event: KeyboardEvent): void {
  stepFocus(event, cardLinks);
  const side = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const from = event.target as HTMLElement;
  if (!side || event.altKey || event.metaKey || !from.matches(cardLinks)) return;
  event.preventDefault();
  const origin = from.getBoundingClientRect();
  const [nearest] = [...event.currentTarget.querySelectorAll<HTMLElement>(cardLinks)]
    .map((link) => {
      const { x, y } = link.getBoundingClientRect();
      return { link, across: Math.round((x - origin.x) * side), down: Math.abs(y - origin.y) };
    })
    .filter(({ across }) => across > 0)
    .sort((a, b) => a.across - b.across || a.down - b.down);
  nearest?.link.focus();
}
