import { type ReactNode, useState } from "react";
import { SmallSelect } from "../ui/small-select.tsx";
import { firstOfMonth, presetsOn, type View } from "./ranges.ts";

type Props = { today: string; view: View; onChange(change: Partial<View>): void };

export function RangePicker({ today, view, onChange }: Props): ReactNode {
  const presets = presetsOn(today);
  const to = view.to || today;
  const from = view.from || firstOfMonth(to);
  return (
    <>
      <SmallSelect
        label="Range"
        value={presets.find((preset) => preset.from === view.from && preset.to === view.to)?.name ?? "Custom"}
        choices={presets.map(({ name }) => ({ value: name, name }))}
        onChange={(picked) => {
          const preset = presets.find(({ name }) => name === picked);
          if (preset) onChange({ from: preset.from, to: preset.to });
        }}
      />
      <span className="flex items-center gap-1.5 text-sm text-muted max-sm:order-last">
        <DayInput label="First day" day={from} onChange={(from) => onChange({ from })} />
        to
        <DayInput label="Last day" day={to} onChange={(to) => onChange({ from, to })} />
      </span>
    </>
  );
}

/** A year is typed a digit at a time, and the year 2 is on the way to 2027. Only a likely day is passed on. */
function DayInput({ label, day, onChange }: { label: string; day: string; onChange(day: string): void }): ReactNode {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      type="date"
      aria-label={label}
      required
      min="2000-01-01"
      max="2999-12-31"
      value={typed ?? day}
      onChange={({ target }) => {
        setTyped(target.validity.valid ? undefined : target.value);
        if (target.validity.valid) onChange(target.value);
      }}
      onBlur={() => setTyped(undefined)}
      className="h-8 min-w-0 rounded-lg border bg-raised px-2 text-ink scheme-light-dark"
    />
  );
}
