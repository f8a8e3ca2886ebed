import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { isComposing } from "./form.tsx";
import { Option } from "./option.tsx";
import { useHighlight } from "./use-highlight.ts";

type Props = {
  label: string;
  typed: string;
  choices: { value: string; row: ReactNode }[];
  /** Shown when what was typed finds nothing. */
  nothing?: string;
  autoFocus?: boolean;
  maxLength?: number;
  onType(typed: string): void;
  onPick(value: string): void;
  onBlur?(): void;
};

/** A text field that offers choices while it has the focus. Enter picks, and never submits a form around it. */
export function Picker({ label, typed, choices, nothing, onType, onPick, onBlur, ...input }: Props): ReactNode {
  const id = useId();
  const [isActive, setActive] = useState(false);
  const shown = isActive ? choices : [];
  const highlight = useHighlight(shown, typed, pick);

  function pick({ value }: { value: string }): void {
    onPick(value);
    onType("");
    setActive(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (highlight.onKeyDown(event) || isComposing(event)) return;
    if (event.key === "ArrowDown") setActive(true);
    else if (event.key === "Escape" && shown.length > 0) setActive(false);
    else if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
  }

  const panel = "absolute inset-x-0 top-full z-30 mt-1 rounded-xl border border-edge bg-raised shadow-lg";
  return (
    <div className="relative min-w-0 flex-1">
      <input
        role="combobox"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        aria-autocomplete="list"
        aria-expanded={shown.length > 0}
        aria-controls={shown.length > 0 ? id : undefined}
        aria-activedescendant={shown.length > 0 ? id + highlight.index : undefined}
        value={typed}
        onChange={({ target }) => {
          onType(target.value);
          setActive(true);
        }}
        onFocus={() => setActive(true)}
        onClick={() => setActive(true)}
        onBlur={() => {
          setActive(false);
          onBlur?.();
        }}
        onKeyDown={onKeyDown}
        className="control text-sm"
        {...input}
      />
      {shown.length > 0 && (
        <div id={id} role="listbox" aria-label={label} className={`${panel} p-1`}>
          {shown.map((choice, index) => (
            <Option
              key={choice.value}
              id={id + index}
              selected={index === highlight.index}
              onPoint={() => highlight.setIndex(index)}
              onPick={() => pick(choice)}
            >
              {choice.row}
            </Option>
          ))}
        </div>
      )}
      {isActive && typed && nothing && choices.length === 0 && (
        <output className={`${panel} px-3 py-2 text-sm text-muted`}>{nothing}</output>
      )}
    </div>
  );
}
