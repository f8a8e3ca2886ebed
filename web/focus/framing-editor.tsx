import { Crop, EyeOff, Trash2 } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { focusLimits } from "../../src/protocol/focus-limits.ts";
import type { Box } from "../../src/protocol/frames.ts";
import { Button } from "../ui/button.tsx";
import { type Framing, leastSide, moved, type Point, resized, spanning } from "./framing.ts";

type Props = { stream: MediaStream; framing: Framing; onChange(framing: Framing): void; children: ReactNode };

/** The crop, or a mask by its place in the list. */
type Which = "crop" | number;

const keyStep = 0.01;
const arrows: Record<string, Point> = {
  ArrowLeft: { x: -keyStep, y: 0 },
  ArrowRight: { x: keyStep, y: 0 },
  ArrowUp: { x: 0, y: -keyStep },
  ArrowDown: { x: 0, y: keyStep },
};

const percent = (share: number): string => `${Math.round(share * 1000) / 10}%`;

function withBox({ crop, masks }: Framing, which: Which, box?: Box): Framing {
  return which === "crop" ? { masks, crop: box } : { crop, masks: masks.toSpliced(which, 1, ...(box ? [box] : [])) };
}

/** A live preview on which boxes are drawn, moved and sized, by pointer or keyboard. `children` join its buttons. */
export function FramingEditor({ stream, framing, onChange, children }: Props): ReactNode {
  const { crop, masks } = framing;
  const video = useRef<HTMLVideoElement>(null);
  const addButton = useRef<HTMLButtonElement>(null);
  const [chosen, choose] = useState<Which>();
  const dragging = useRef<(to: Point) => void>(undefined);
  const hintId = useId();
  const hasRoom = masks.length < focusLimits.masks;

  useEffect(() => {
    if (video.current) video.current.srcObject = stream;
  }, [stream]);

  // A box that has just been added takes the focus, so that the arrow keys move it.
  useEffect(
    () => video.current?.parentElement?.querySelector<HTMLElement>(`[data-box="${chosen}"]`)?.focus(),
    [chosen],
  );

  function pointOf({ clientX, clientY }: PointerEvent): Point {
    const { left, top, width, height } = (video.current as HTMLElement).getBoundingClientRect();
    return { x: (clientX - left) / width, y: (clientY - top) / height };
  }
  function drag(event: PointerEvent, which: Which, boxAfter: (by: Point, from: Point) => Box): void {
    event.stopPropagation();
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const from = pointOf(event);
    dragging.current = (to) => {
      const box = boxAfter({ x: to.x - from.x, y: to.y - from.y }, from);
      if (Math.max(box.width, box.height) >= leastSide && box.width * box.height > 0) put(which, box);
    };
  }
  function put(which: Which, box: Box): void {
    onChange(withBox(framing, which, box));
    choose(which);
  }
  function remove(which: Which): void {
    onChange(withBox(framing, which));
    choose(undefined);
    addButton.current?.focus();
  }
  function onKeyDown(event: KeyboardEvent, which: Which, box: Box): void {
    const by = arrows[event.key];
    if (by) put(which, (event.shiftKey ? resized : moved)(box, by));
    else if (event.key === "Delete" || event.key === "Backspace") remove(which);
    else return;
    event.preventDefault();
  }

  function drawn(which: Which, box: Box): ReactNode {
    const name = which === "crop" ? "Crop" : `Mask ${which + 1}`;
    const [left, top, width, height] = [box.x, box.y, box.width, box.height].map(percent);
    // Inside the crop, the pointer still draws masks.
    const look = which === "crop" ? "pointer-events-none shadow-[0_0_0_100vmax_#0009]" : "bg-[#000]";
    return (
      <button
        key={which}
        type="button"
        data-box={which}
        aria-label={`${name}: ${width} wide and ${height} high, ${left} from the left and ${top} from the top`}
        aria-describedby={hintId}
        style={{ left, top, width, height }}
        className={`absolute cursor-move border -outline-offset-2 ${look} ${chosen === which ? "border-accent" : "border-[#fff]"}`}
        onFocus={() => choose(which)}
        onKeyDown={(event) => onKeyDown(event, which, box)}
        onPointerDown={(event) => drag(event, which, (by) => moved(box, by))}
      >
        {which === "crop" && (
          <span className="pointer-events-auto absolute top-0 left-0 bg-accent px-1.5 text-xs text-on-accent">
            Crop
          </span>
        )}
        <span
          className="pointer-events-auto absolute right-0 bottom-0 size-3 cursor-nwse-resize border border-[#fff] bg-accent pointer-coarse:size-5"
          onPointerDown={(event) => drag(event, which, (by) => resized(box, by))}
        />
      </button>
    );
  }

  return (
    <div className="flex flex-col gap-2">
      <div className="overflow-hidden rounded-lg border bg-panel">
        <div
          className="relative mx-auto w-fit cursor-crosshair touch-none overflow-hidden select-none"
          onPointerDown={(event) => hasRoom && drag(event, masks.length, (by, from) => spanning(from, by))}
          onPointerMove={(event) => dragging.current?.(pointOf(event))}
          onLostPointerCapture={() => {
            dragging.current = undefined;
          }}
        >
          <video ref={video} autoPlay muted playsInline aria-label="What you are sharing" className="max-h-[38dvh]" />
          {crop && drawn("crop", crop)}
          {masks.map((mask, index) => drawn(index, mask))}
        </div>
      </div>
      <div className="flex flex-wrap gap-1.5">
        <Button
          ref={addButton}
          icon={EyeOff}
          disabled={!hasRoom}
          onClick={() => put(masks.length, { x: 0.4, y: 0.4, width: 0.2, height: 0.2 })}
        >
          Add a mask
        </Button>
        <Button icon={Crop} onClick={() => put("crop", crop ?? { x: 0.1, y: 0.1, width: 0.8, height: 0.8 })}>
          Crop
        </Button>
        {chosen !== undefined && (
          <Button look="quiet" icon={Trash2} onClick={() => remove(chosen)}>
            Remove
          </Button>
        )}
        <span className="flex-1" />
        {children}
      </div>
      <p id={hintId} className="text-xs text-muted">
        Drag to mask what is private or keeps moving, such as a clock or Cadre itself. What is masked or cropped away
        never leaves this browser. Arrow keys move a box, and with Shift size it.
      </p>
    </div>
  );
}
