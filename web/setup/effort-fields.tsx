import { type ReactNode, useState } from "react";
import { type Effort, effortNames, efforts, scaleOf } from "../../src/protocol/efforts.ts";
import type { Model, ProviderKind } from "../../src/protocol/models.ts";
import { CheckField, SelectField } from "../ui/form.tsx";

/** Nothing unless they were edited, so that a model keeps following what Cadre knows of it. */
export function effortsIn(fields: Record<string, string>): Pick<Model, "efforts" | "defaultEffort"> {
  if (!fields.effortsEdited) return {};
  return {
    efforts: efforts.filter((level) => fields[`effort-${level}`]),
    defaultEffort: efforts.find((level) => level === fields.defaultEffort),
  };
}

/** The levels that threads may ask of a model. */
export function EffortFields({ kind, model }: { kind: ProviderKind; model: Model }): ReactNode {
  const [edits, setEdits] = useState<Pick<Model, "efforts" | "defaultEffort">>();
  const { levels = [], usual } = scaleOf(kind, { ...model, ...edits }) ?? {};
  const edit = (change: typeof edits): void => setEdits({ efforts: levels, defaultEffort: usual, ...change });
  const toggle = (level: Effort): void =>
    edit({ efforts: levels.includes(level) ? levels.filter((other) => other !== level) : [...levels, level] });
  return (
    <details className="text-sm">
      <summary className="w-fit text-muted hover:text-ink">
        Effort levels: {levels.map((level) => effortNames[level].toLowerCase()).join(", ") || "none"}
      </summary>
      {edits && <input type="hidden" name="effortsEdited" value="yes" />}
      <fieldset className="mt-3 flex flex-wrap gap-x-5 gap-y-2">
        <legend className="mb-2 text-xs text-muted">
          Tick those that this model takes. A thread's model picker offers them.
        </legend>
        {efforts.map((level) => (
          <CheckField
            key={level}
            name={`effort-${level}`}
            label={effortNames[level]}
            checked={levels.includes(level)}
            onChange={() => toggle(level)}
          />
        ))}
      </fieldset>
      {usual && (
        <div className="mt-3 max-w-48">
          <SelectField
            label="Default effort"
            name="defaultEffort"
            value={usual}
            onChange={({ target }) => edit({ defaultEffort: target.value as Effort })}
          >
            {levels.map((level) => (
              <option key={level} value={level}>
                {effortNames[level]}
              </option>
            ))}
          </SelectField>
        </div>
      )}
    </details>
  );
}
