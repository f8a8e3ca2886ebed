import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { isComposing } from "./form.tsx";

type Props = {
  label: string;
  trigger: ComponentProps<"button">;
  /** Where the panel lies, measured from the nearest positioned ancestor. */
  className: string;
  children(close: () => void): ReactNode;
};

/** A button with a panel that closes on Escape, on a click elsewhere, or when the focus leaves it. */
export function Popover({ label, trigger, className, children }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);

  useEffect(() => {
    if (!open) return;
    function closeIfOutside({ target }: Event): void {
      if (![button, panel].some(({ current }) => current?.contains(target as Node))) setOpen(false);
    }
    const listening = new AbortController();
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, closeIfOutside, listening);
    return () => listening.abort();
  }, [open]);

  function close(): void {
    setOpen(false);
    button.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!open || event.key !== "Escape" || isComposing(event)) return;
    event.stopPropagation();
    close();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        onKeyDown={onKeyDown}
        {...trigger}
      />
      {open && (
        <div
          ref={panel}
          role="dialog"
          aria-label={label}
          tabIndex={-1}
          onKeyDown={onKeyDown}
          className={`absolute z-30 rounded-xl border border-edge bg-raised shadow-lg outline-none ${className}`}
        >
          {children(close)}
        </div>
      )}
    </>
  );
}
