import { type ReactNode, useState } from "react";
import type { Share } from "../../src/protocol/meter.ts";
import { dayName } from "../ui/format.ts";
import { describe, type Measure } from "./measures.ts";

/** `ahead` are days still to come, each drawn faintly at `pace`. */
type Props = { days: Share[]; measure: Measure; ahead: string[]; pace: number };

/** The least round amount that the tallest bar fits under, and whose half is round too. */
function roundUp(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(2, amount)));
  return power * ([1, 2, 3, 4, 6, 8].find((times) => times * power >= Math.max(2, amount)) ?? 10);
}

export function DayChart({ days, measure, ahead, pace }: Props): ReactNode {
  const [pointedAt, point] = useState<string>();
  const bars = [
    ...days.map((share) => ({
      day: share.label,
      amount: measure.of(share),
      estimated: measure.estimated(share),
      says: describe(measure, share),
      colour: "bg-accent",
    })),
    ...ahead.map((day) => ({
      day,
      amount: pace,
      estimated: 0,
      says: pace > 0 ? `${measure.write(pace)} forecast` : "still to come",
      colour: "bg-accent/20",
    })),
  ];
  const highest = bars.reduce((most, bar) => (bar.amount > most.amount ? bar : most));
  const top = roundUp(highest.amount);
  const pointed = bars.find(({ day }) => day === pointedAt);
  const ticks = new Set([0, Math.floor((bars.length - 1) / 2), bars.length - 1].map((at) => bars[at]?.day as string));

  return (
    <>
      <div className="flex min-h-6 flex-wrap items-baseline gap-x-4 text-xs text-muted">
        <h2 className="mr-auto text-base font-semibold text-ink">By day</h2>
        {pointed ? (
          <span className="text-ink tabular-nums">
            {dayName(pointed.day)}: {pointed.says}
          </span>
        ) : (
          <>
            {bars.some(({ estimated }) => estimated > 0) && <Key colour="hatched">Estimated</Key>}
            {pace > 0 && ahead.length > 0 && <Key colour="bg-accent/20">Forecast</Key>}
          </>
        )}
      </div>
      <div
        role="img"
        aria-label={`A bar for each day. The highest is ${dayName(highest.day)}, at ${highest.says}.`}
        className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-2 gap-y-1 pt-2 text-xs text-muted tabular-nums"
      >
        <div className="-my-2.25 flex flex-col justify-between text-right">
          {[top, top / 2, 0].map((amount) => (
            <span key={amount}>{measure.write(amount)}</span>
          ))}
        </div>
        <div className="relative flex h-40 border-y border-b-edge" onPointerLeave={() => point(undefined)}>
          <span className="absolute inset-x-0 top-1/2 border-t" />
          {bars.map(({ day, amount, estimated, colour }) => (
            <div
              key={day}
              onPointerEnter={() => point(day)}
              className="relative flex min-w-0 flex-1 items-end justify-center hover:bg-wash/60"
            >
              {amount > 0 && (
                <div
                  className={`min-h-0.5 w-3/4 max-w-12 overflow-hidden rounded-t-xs ${colour}`}
                  style={{ height: `${(100 * amount) / top}%` }}
                >
                  {estimated > 0 && (
                    <div className="hatched min-h-0.5" style={{ height: `${(100 * estimated) / amount}%` }} />
                  )}
                </div>
              )}
            </div>
          ))}
        </div>
        <div className={`col-start-2 flex ${ticks.size > 1 ? "justify-between" : "justify-center"}`}>
          {[...ticks].map((day) => (
            <span key={day}>{dayName(day)}</span>
          ))}
        </div>
      </div>
      <DayTable days={days} measure={measure} />
    </>
  );
}

function Key({ colour, children }: { colour: string; children: ReactNode }): ReactNode {
  return (
    <span className="flex items-center gap-1.5">
      <span className={`size-2.5 rounded-xs ${colour}`} />
      {children}
    </span>
  );
}

/** The same figures for the keyboard, a screen reader or a finger. */
function DayTable({ days, measure }: Pick<Props, "days" | "measure">): ReactNode {
  return (
    <details className="text-sm">
      <summary className="w-fit rounded-sm text-xs text-muted hover:text-ink">Show as a table</summary>
      <table aria-label="By day" className="mt-2 w-full max-w-md tabular-nums">
        <tbody className="divide-y">
          {days
            .filter((share) => measure.of(share) > 0)
            .map((share) => (
              <tr key={share.label}>
                <th scope="row" className="py-1 text-left font-normal text-muted">
                  {dayName(share.label, { dateStyle: "medium" })}
                </th>
                <td className="text-right">{describe(measure, share)}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </details>
  );
}
