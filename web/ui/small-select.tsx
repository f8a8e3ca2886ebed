import { ChevronDown } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";

export type Choice = { value: string; name: string };

type Props = {
  label: string;
  value: string;
  choices: Choice[];
  /** The name of the empty choice, if there is one. */
  blank?: string;
  /** A quiet one looks like text until it is pointed at. */
  quiet?: boolean;
  disabled?: boolean;
  onChange(value: string): void;
};

/** On a closed select these keys would pick each choice in passing, and here a pick takes effect at once. */
function openInstead(event: KeyboardEvent<HTMLSelectElement>): void {
  const { key, currentTarget: select, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || !select.showPicker || !/^(Arrow\w+|Page\w+|Home|End|\S)$/.test(key)) return;
  event.preventDefault();
  select.showPicker();
}

/** A select for a toolbar or a list of properties. A value that is not among the choices is shown all the same. */
export function SmallSelect({ label, value, choices, blank, quiet, disabled, onChange }: Props): ReactNode {
  const isListed = !value || choices.some((choice) => choice.value === value);
  const look = quiet ? "border-transparent bg-page" : value ? "border-accent/50 bg-raised" : "bg-raised text-muted";
  return (
    <span className="relative inline-flex min-w-0 items-center">
      <select
        aria-label={label}
        value={value}
        disabled={disabled}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={openInstead}
        className={`field-sizing-content h-8 max-w-44 min-w-0 appearance-none truncate rounded-lg border pr-7 pl-2 text-sm enabled:cursor-pointer enabled:hover:bg-wash ${look}`}
      >
        {blank && <option value="">{blank}</option>}
        {!isListed && <option value={value}>{value}</option>}
        {choices.map((choice) => (
          <option key={choice.value} value={choice.value}>
            {choice.name}
          </option>
        ))}
      </select>
      {!disabled && <ChevronDown size={13} className="pointer-events-none absolute right-2 text-muted" />}
    </span>
  );
}
