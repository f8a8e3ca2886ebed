import type { ReactNode } from "react";
import { Callout } from "../ui/callout.tsx";
import { Dismiss } from "../ui/dismiss.tsx";

/** What the board could not do. It stays until it is dismissed or something else is tried. */
export function Refusals({
  title,
  lines,
  onDismiss,
}: {
  title?: string;
  lines: string[];
  onDismiss(): void;
}): ReactNode {
  return (
    <div className="max-h-48 shrink-0 overflow-y-auto px-5 py-2 max-sm:px-3">
      <Callout tone="bad">
        <div className="float-right -my-1">
          <Dismiss label="Dismiss" onClick={onDismiss} />
        </div>
        {title && <p className="font-medium">{title}</p>}
        {lines.map((line) => (
          <p key={line}>{line}</p>
        ))}
      </Callout>
    </div>
  );
}
