import { ArrowUp } from "lucide-react";
import { type PointerEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "../ui/button.tsx";

const holdMs = 600;

type Props = {
  disabled: boolean;
  /** While the agent works: what a plain press does. */
  whileWorking?: "Queue" | "Steer";
  onSend(cutsIn: boolean): void;
};

/**
 * During a reply, holding it fills it up and then cuts in. Let go early it only queues, and dragged off it does nothing.
 * It keeps its size for the whole reply, so that Stop never slides under a finger.
 */
export function SendButton({ disabled, whileWorking, onSend }: Props): ReactNode {
  const [hold, setHold] = useState<"filling" | "full">();
  const wasHeld = useRef(false);

  useEffect(() => {
    if (hold !== "filling") return;
    const timer = setTimeout(() => setHold("full"), holdMs);
    return () => clearTimeout(timer);
  }, [hold]);

  function press(event: PointerEvent): void {
    wasHeld.current = false;
    if (event.button !== 0 || !whileWorking || disabled) return;
    // A finger is captured by what it first touches, and would never be seen to leave.
    (event.target as Element).releasePointerCapture(event.pointerId);
    setHold("filling");
  }

  // A long press makes no click on a touch screen, so a full hold sends here, and any click that follows is ignored.
  function release(): void {
    wasHeld.current = hold === "full";
    if (wasHeld.current) onSend(true);
    setHold(undefined);
  }

  const label = hold === "full" ? "Send now" : (whileWorking ?? (hold && "Send"));
  return (
    <Button
      look="primary"
      disabled={disabled}
      {...(label
        ? { className: "relative min-w-22 touch-none overflow-hidden select-none" }
        : { icon: ArrowUp, "aria-label": "Send" })}
      title={label ? "Hold to cut in" : "Send"}
      onPointerDown={press}
      onPointerUp={release}
      onPointerLeave={() => setHold(undefined)}
      onPointerCancel={() => setHold(undefined)}
      onContextMenu={(event) => event.preventDefault()}
      onClick={({ detail }) => (detail === 0 || !wasHeld.current) && onSend(false)}
    >
      {label && (
        <>
          <span
            aria-hidden
            className={`pointer-events-none absolute inset-0 origin-left bg-[#0004] ease-linear ${hold ? "scale-x-100 transition-transform" : "scale-x-0"}`}
            style={{ transitionDuration: `${hold ? holdMs : 0}ms` }}
          />
          <span className="pointer-events-none relative">{label}</span>
        </>
      )}
    </Button>
  );
}
