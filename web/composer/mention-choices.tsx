import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Agent } from "../../src/protocol/org.ts";
import type { Reference, ReferenceChoices } from "../../src/protocol/thread-files.ts";
import { api } from "../api/client.ts";
import { useProjects } from "../api/queries.ts";
import type { Shown } from "../chat/conversation-context.ts";
import { folderOf } from "../files/addresses.ts";
import { isNewThread } from "../threads/place.ts";
import { Monogram } from "../ui/monogram.tsx";
import { idOf, labelOf, referenceIcons } from "./references.ts";

/** `text` takes the place of the `@` and what follows it. A `reference` becomes a chip as well. */
export type Choice = {
  key: string;
  group: string;
  mark: ReactNode;
  text: string;
  detail?: string;
  reference?: Reference;
};

function toChoice(group: string, reference: Reference): Choice {
  const Icon = referenceIcons[reference.kind];
  return {
    key: idOf(reference),
    group,
    mark: <Icon size={15} className="shrink-0 text-muted" />,
    text: labelOf(reference),
    detail: reference.kind === "file" ? folderOf(reference.path) : "Attached",
    reference,
  };
}

/** The agents, or in a thread its own files, then the project's, then the other projects that it can ask. */
export function useMentionChoices(agents: Agent[], thread?: Shown, typed?: string): Choice[] {
  const { id = "", project } = thread ?? {};
  const projects = useProjects().data ?? [];
  const place = isNewThread(id) ? `/projects/${project}` : `/conversations/${id}`;
  const path = `${place}/references?${new URLSearchParams({ q: typed ?? "" })}`;
  const { data: files } = useQuery({
    queryKey: [path],
    meta: { resources: ["files"] },
    enabled: Boolean(thread) && typed !== undefined,
    queryFn: () => api<ReferenceChoices>("GET", path),
    placeholderData: keepPreviousData,
    // An attachment is not announced as a file.
    staleTime: 0,
  });
  if (typed === undefined) return [];

  const named = (group: string, all: { handle: string; name: string; detail: string }[]): Choice[] =>
    all
      .filter(({ handle, name }) => [handle, name].some((each) => each.toLowerCase().startsWith(typed)))
      .map(({ handle, name, detail }) => ({
        key: `@${handle}`,
        group,
        mark: <Monogram name={name} size="small" />,
        text: `@${handle}`,
        detail,
      }));
  if (!thread)
    return named(
      "Teammates",
      agents.map(({ handle, name, summary }) => ({ handle, name, detail: summary })),
    );

  // The last answer stays while the next is on its way, less what no longer fits.
  const fitting = (group: string, references: Reference[] = []): Choice[] =>
    references.filter((each) => idOf(each).toLowerCase().includes(typed)).map((each) => toChoice(group, each));
  const others = projects.filter(({ key }) => key !== project && key !== "HQ");
  return [
    ...fitting("This thread", files?.thread),
    ...fitting("Project files", files?.project),
    ...named(
      "Ask another project",
      others.map(({ key, name }) => ({ handle: key, name, detail: name })),
    ),
  ];
}
