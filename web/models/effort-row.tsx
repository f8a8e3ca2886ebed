import { type ReactNode, useId, useState } from "react";
import { type Effort, effortNames, type Scale } from "../../src/protocol/efforts.ts";
import type { ApprovedModel } from "../../src/protocol/picker.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";

/** A dot for each level that the model takes. Its default has the accent. */
export function EffortRow({ model, scale }: { model: ApprovedModel; scale: Scale }): ReactNode {
  const name = useId();
  const [wanted, setWanted] = useState<Effort>();
  const save = useAction((effort: Effort) => api("PUT", "/models/effort", { model: model.model, effort }), "person");
  const current = wanted ?? model.effort ?? scale.usual;
  function choose(level: Effort): void {
    setWanted(level);
    save.mutate(level, { onSettled: () => setWanted(undefined) });
  }
  return (
    <div className="border-t px-3.5 py-1.5">
      <div role="radiogroup" aria-label="Effort" className="flex items-center text-sm">
        Effort
        <span className="mr-auto ml-2 truncate text-xs text-muted">
          {effortNames[current]}
          {current === scale.usual && " (default)"}
        </span>
        {scale.levels.map((level) => {
          const isUsual = level === scale.usual;
          const label = effortNames[level] + (isUsual ? " (default)" : "");
          return (
            <label
              key={level}
              title={label}
              className="relative grid h-7 w-6 shrink-0 cursor-pointer place-items-center"
            >
              <input
                type="radio"
                name={name}
                aria-label={label}
                checked={level === current}
                onChange={() => choose(level)}
                className="absolute size-6 cursor-pointer appearance-none rounded-full border-2 border-transparent checked:border-ink/70 hover:not-checked:border-edge"
              />
              <span className={`size-2 rounded-full ${isUsual ? "bg-accent" : "bg-muted"}`} />
            </label>
          );
        })}
      </div>
      {save.error && (
        <p role="alert" className="pb-1 text-xs text-bad">
          {save.error.message}
        </p>
      )}
    </div>
  );
}
