import { type CSSProperties, type KeyboardEvent, type PointerEvent, type ReactNode, useEffect, useRef } from "react";
import { isCeoStream } from "../api/conversations.ts";
import { spotlight } from "../chat/spotlight.ts";
import { pickedTopic } from "../chat/topic.ts";
import { isComposing } from "../ui/form.tsx";
import { useStored } from "../ui/use-stored.ts";
import { DockHeader } from "./dock-header.tsx";
import { showInDock, type Target } from "./dock-state.ts";
import { RoomView } from "./room-view.tsx";
import { useTarget } from "./use-target.ts";

const widths = { least: 340, usual: 440, most: 1100, keyStep: 24 };

/** What was picked or found for the dock does not wait for the next time that it opens. */
function forgetPicks(): void {
  pickedTopic.set(null);
  spotlight.set(null);
}

/** A conversation, over whatever page is open. On a phone it takes nearly the whole screen. */
export function Dock({ target }: { target: Target }): ReactNode {
  const shown = useTarget(target).data;
  const dock = useRef<HTMLElement>(null);
  const [stored, store] = useStored("dock-width");
  const width = Number(stored) || widths.usual;
  const resize = (to: number): void => store(String(Math.round(Math.min(widths.most, Math.max(widths.least, to)))));

  useEffect(() => forgetPicks, []);

  function close(): void {
    showInDock(null);
    document.getElementById("ceo-monogram")?.focus();
  }

  function drag(event: PointerEvent): void {
    if (dock.current && event.currentTarget.hasPointerCapture(event.pointerId))
      resize(dock.current.getBoundingClientRect().right - event.clientX);
  }

  function nudge({ key }: KeyboardEvent): void {
    if (key === "ArrowLeft" || key === "ArrowRight")
      resize(width + (key === "ArrowLeft" ? widths.keyStep : -widths.keyStep));
  }

  return (
    <aside
      ref={dock}
      aria-label={shown ? `Chat with ${isCeoStream(shown) ? "the CEO" : shown.title}` : "Chat"}
      style={{ "--width": `${width}px` } as CSSProperties}
      onKeyDown={(event) => event.key === "Escape" && !isComposing(event) && close()}
      className="absolute inset-y-0 right-0 z-20 flex w-full max-w-full flex-col bg-page shadow-[-12px_0_32px_-12px_#0003] transition-[translate,opacity] duration-150 starting:translate-x-4 starting:opacity-0 md:w-(--width) md:border-l"
    >
      <hr
        tabIndex={0}
        aria-label="Dock width"
        aria-orientation="vertical"
        aria-valuenow={width}
        aria-valuemin={widths.least}
        aria-valuemax={widths.most}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={drag}
        onKeyDown={nudge}
        className="absolute -left-1 z-10 h-full w-2 cursor-col-resize touch-none border-0 hover:bg-accent/25 max-md:hidden"
      />
      <DockHeader shown={shown} onClose={close} />
      <div className="min-h-0 flex-1">
        <RoomView target={target} />
      </div>
    </aside>
  );
}
