import { useQuery } from "@tanstack/react-query";
import type { List } from "../../src/protocol/common.ts";
import type { SkillSummary } from "../../src/protocol/skills.ts";
import { api } from "../api/client.ts";
import type { Shown } from "../chat/conversation-context.ts";
import type { Choice } from "./mention-choices.tsx";

/** The skills that the conversation's agents have. Nothing is fetched until a `#` is typed. */
export function useSkillChoices({ project, kind }: Pick<Shown, "project" | "kind">, typed?: string): Choice[] {
  const path = `/skills?project=${project === "HQ" && kind !== "run" ? "" : project}`;
  const { data } = useQuery({
    queryKey: [path],
    meta: { resources: ["skill"] },
    enabled: typed !== undefined,
    queryFn: () => api<List<SkillSummary>>("GET", path),
  });
  if (typed === undefined || !data) return [];
  return data.items
    .filter(({ name, enabled, outranked }) => enabled && !outranked && `-${name}`.includes(`-${typed}`))
    .sort((a, b) => a.name.indexOf(typed) - b.name.indexOf(typed))
    .map(({ id, name, description }) => ({
      key: id,
      group: "Skills",
      mark: null,
      text: `#${name}`,
      detail: description,
    }));
}
