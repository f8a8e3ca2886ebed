import type { ReactNode } from "react";
import { useMe } from "../api/queries.ts";
import { ChoiceCard } from "../setup/choice-card.tsx";

export type Source = "empty" | "url" | "path";

const names: Record<Source, string> = { empty: "Scratch", url: "A git URL", path: "A local folder" };

type Props = { label: string; sources: Source[]; value: Source; onChange(source: Source): void };

/** Only an admin is offered a folder on the hub's machine. */
export function SourcePicker({ label, sources, value, onChange }: Props): ReactNode {
  const role = useMe().data?.role;
  const offered = sources.filter((source) => source !== "path" || role === "owner" || role === "admin");
  if (offered.length < 2) return null;
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 text-sm font-medium">{label}</legend>
      <div className="flex gap-2 text-center whitespace-nowrap *:flex-1 max-sm:*:px-1">
        {offered.map((source) => (
          <ChoiceCard key={source} name="source" checked={source === value} onChoose={() => onChange(source)}>
            {names[source]}
          </ChoiceCard>
        ))}
      </div>
    </fieldset>
  );
}
