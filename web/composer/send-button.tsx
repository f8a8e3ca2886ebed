import { ArrowUp } from "lucide-react";
import { type PointerEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Button, IconButton } from "../ui/button.tsx";

const holdMs = 600;

type Props = {
  disabled: boolean;
  /** While the agent works: what a plain press does. */
  whileWorking?: "Queue" | "Steer";
  onSend(cutsIn: boolean): void;
};

export function SendButton({ disabled, whileWorking, onSend }: Props): ReactNode {
  if (whileWorking && !disabled) return <HoldButton label={whileWorking} onSend={onSend} />;
  return <IconButton icon={ArrowUp} look="primary" label="Send" disabled={disabled} onClick={() => onSend(false)} />;
}

/** Held down it fills up and then cuts in. Let go early it only queues, and dragged off it does nothing. */
function HoldButton({ label, onSend }: { label: string; onSend(cutsIn: boolean): void }): ReactNode {
  const [hold, setHold] = useState<"filling" | "full">();
  const isPressed = useRef(false);

  useEffect(() => {
    if (hold !== "filling") return;
    const timer = setTimeout(() => setHold("full"), holdMs);
    return () => clearTimeout(timer);
  }, [hold]);

  function press(event: PointerEvent): void {
    if (event.button !== 0) return;
    // A finger is captured by what it first touches, and would never be seen to leave.
    (event.target as Element).releasePointerCapture(event.pointerId);
    isPressed.current = true;
    setHold("filling");
  }

  function release(sends: boolean): void {
    if (sends && isPressed.current) onSend(hold === "full");
    isPressed.current = false;
    setHold(undefined);
  }

  return (
    <Button
      look="primary"
      title={`Hold, or press ${/Mac|iP/.test(navigator.platform) ? "Cmd" : "Ctrl"}+Enter, to cut in`}
      onPointerDown={press}
      onPointerUp={() => release(true)}
      onPointerLeave={() => release(false)}
      onPointerCancel={() => release(false)}
      onContextMenu={(event) => event.preventDefault()}
      // A click with no pointer behind it comes from the keyboard or a screen reader.
      onClick={({ detail }) => detail === 0 && onSend(false)}
      className="relative min-w-22 touch-none overflow-hidden select-none"
    >
      <span
        aria-hidden
        className={`pointer-events-none absolute inset-0 origin-left bg-[#0004] ease-linear ${hold ? "scale-x-100 transition-transform" : "scale-x-0"}`}
        style={{ transitionDuration: `${hold ? holdMs : 0}ms` }}
      />
      <span className="pointer-events-none relative">{hold === "full" ? "Send now" : label}</span>
    </Button>
  );
}
