import { X } from "lucide-react";
import type { ReactNode } from "react";

export function Tag({ name, onRemove }: { name: string; onRemove?(): void }): ReactNode {
  return (
    <span className="inline-flex max-w-full items-center rounded-full border border-edge/70 px-2 text-xs text-muted">
      <span className="truncate">{name}</span>
      {onRemove && (
        <button
          type="button"
          aria-label={`Remove ${name}`}
          onClick={onRemove}
          className="-mr-2 grid size-6 shrink-0 place-items-center rounded-full hover:text-ink"
        >
          <X size={12} />
        </button>
      )}
    </span>
  );
}
