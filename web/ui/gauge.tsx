import type { ReactNode } from "react";

/** `isSpent` is for a limit that refuses before it is quite reached. */
type Props = { used: number; limit: number; isSpent?: boolean; className?: string };

/** How much of a limit is used. It warns from four fifths. */
export function Gauge({ used, limit, isSpent, className = "" }: Props): ReactNode {
  const share = limit > 0 ? Math.min(1, used / limit) : 1;
  const colour = isSpent || share >= 1 ? "bg-bad" : share >= 0.8 ? "bg-warn" : "bg-accent";
  return (
    <span aria-hidden className={`block h-1.5 overflow-hidden rounded-full bg-wash ${className}`}>
      <span
        className={`block h-full rounded-full ${colour} ${used > 0 || isSpent ? "min-w-1.5" : ""}`}
        style={{ width: `${share * 100}%` }}
      />
    </span>
  );
}
