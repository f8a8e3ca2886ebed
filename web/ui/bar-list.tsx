import { type ReactNode, useState } from "react";
import { Link } from "wouter";

/** `shown` is `amount` in words, and `estimated` the part of it that is drawn hatched. */
export type Bar = { name: string; aside?: string; href?: string; amount: number; estimated?: number; shown: ReactNode };

const firstShown = 8;

/** Amounts side by side. The bars are only for the eye: all that they show is there as text. */
export function BarList({ label, bars, none }: { label: string; bars: Bar[]; none?: string }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (bars.length === 0) return <p className="text-sm text-muted">{none}</p>;
  const longest = Math.max(...bars.map(({ amount }) => amount)) || 1;
  return (
    <div className="flex flex-col gap-2.5 text-sm">
      <ul aria-label={label} className="flex flex-col gap-2.5">
        {(showsAll ? bars : bars.slice(0, firstShown)).map(
          ({ name, aside, href, amount, estimated = 0, shown }, at) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: things that were deleted all have one name
            <li key={at} className="flex flex-col gap-1">
              <p className="flex items-baseline gap-2">
                <span title={name} className="truncate">
                  {href ? (
                    <Link href={href} className="hover:underline focus-visible:-outline-offset-2">
                      {name}
                    </Link>
                  ) : (
                    name
                  )}
                </span>{" "}
                <span className="shrink-0 text-xs text-muted">{aside}</span>{" "}
                <span className="ml-auto shrink-0 tabular-nums">{shown}</span>
              </p>
              <span aria-hidden className="h-1.5 rounded-full bg-wash">
                <span
                  className={`flex h-full justify-end overflow-hidden rounded-full bg-accent ${amount > 0 ? "min-w-1.5" : ""}`}
                  style={{ width: `${(100 * amount) / longest}%` }}
                >
                  {estimated > 0 && <span className="hatched" style={{ width: `${(100 * estimated) / amount}%` }} />}
                </span>
              </span>
            </li>
          ),
        )}
      </ul>
      {bars.length > firstShown && (
        <button
          type="button"
          className="w-fit text-xs text-muted hover:text-ink"
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll ? "Show fewer" : `Show ${bars.length - firstShown} more`}
        </button>
      )}
    </div>
  );
}
