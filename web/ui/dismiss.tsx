import { X } from "lucide-react";
import type { ReactNode } from "react";

/** The small cross that takes something out of a list. */
export function Dismiss({ label, onClick }: { label: string; onClick(): void }): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      onClick={onClick}
      className="grid size-7 shrink-0 place-items-center rounded-full text-muted hover:text-ink pointer-coarse:size-9"
    >
      <X size={13} />
    </button>
  );
}
