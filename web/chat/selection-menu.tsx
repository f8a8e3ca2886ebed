import { TextQuote } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { createPortal } from "react-dom";
import { Button } from "../ui/button.tsx";
import { useSurroundings } from "./conversation-context.ts";
import { asQuote, selectedIn } from "./quotes.ts";

const size = { width: 140, height: 32, gap: 6 };

/** It lies under the selection, since a phone puts its own menu above. From the keyboard, Quote does the same. */
export function SelectionMenu(): ReactNode {
  const { id, draft } = useSurroundings();
  const [shown, show] = useState<{ text: string; left: number; top: number }>();
  useEffect(() => {
    let isDragging = false;
    function look(event: Event): void {
      if (event.type === "mousedown") isDragging = !(event.target as Element).closest?.("button");
      if (event.type === "mouseup") isDragging = false;
      const selected = isDragging ? undefined : selectedIn(id);
      const box = selected?.range.getClientRects();
      const last = box && [...box].findLast(({ width }) => width > 0);
      const view = selected?.reply.closest(".overflow-y-auto")?.getBoundingClientRect();
      if (!selected || !last || !view || last.bottom < view.top || last.top > view.bottom) {
        show(undefined);
        return;
      }
      const left = Math.max(size.gap, Math.min(last.left, innerWidth - size.width - size.gap));
      show({ text: selected.text, left, top: Math.min(last.bottom + size.gap, innerHeight - size.height) });
    }
    const listening = new AbortController();
    for (const type of ["selectionchange", "mousedown", "mouseup", "scroll"])
      document.addEventListener(type, look, { capture: true, passive: true, signal: listening.signal });
    return () => listening.abort();
  }, [id]);
  if (!shown) return null;
  return createPortal(
    <Button
      icon={TextQuote}
      style={{ left: shown.left, top: shown.top }}
      className="fixed z-30 shadow-md"
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => {
        getSelection()?.removeAllRanges();
        draft(asQuote(shown.text));
      }}
    >
      Ask about this
    </Button>,
    document.body,
  );
}
