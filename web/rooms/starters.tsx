import type { ReactNode } from "react";
import type { Starter } from "../../src/protocol/overview.ts";
import { useList } from "../api/queries.ts";
import { pickTopic } from "../chat/topic.ts";

export function Starters({ starters, onPick }: { starters: Starter[]; onPick(text: string): void }): ReactNode {
  return (
    <fieldset aria-label="Things to ask" className="mt-5 flex w-full min-w-0 flex-col gap-2">
      {starters.map(({ text, about }) => (
        <button
          key={text}
          type="button"
          onClick={() => {
            if (about) pickTopic(about);
            onPick(text);
          }}
          className="rounded-lg border bg-raised px-3.5 py-2.5 text-left text-sm hover:bg-wash"
        >
          {text}
          {about && <span className="block truncate text-xs text-muted">{about.title}</span>}
        </button>
      ))}
    </fieldset>
  );
}

/** They are an extra, so nothing shows while they load or if they cannot. */
export function ProjectStarters({ projectKey, onPick }: { projectKey: string; onPick(text: string): void }): ReactNode {
  const starters = useList<Starter>(`/projects/${projectKey}/starters`, ["task", "project"]).data;
  return starters && <Starters starters={starters} onPick={onPick} />;
}
