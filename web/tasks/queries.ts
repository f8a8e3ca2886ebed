import type { Agent, Project } from "../../src/protocol/org.ts";
import { useList, useMe, useProjects } from "../api/queries.ts";
import type { Choice } from "../ui/small-select.tsx";

/** Leaves out whatever is empty. */
export const queryOf = (fields: Record<string, string | undefined>): string =>
  String(new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []))));

export function useCanChange(): boolean {
  const role = useMe().data?.role;
  return role !== undefined && role !== "viewer";
}

export const useProject = (key?: string): Project | undefined =>
  useProjects().data?.find((project) => project.key === key);

/** Those who can be given work. */
export const useRoster = (key: string): Agent[] => useProject(key)?.agents.filter(({ enabled }) => enabled) ?? [];

/** Each handle once, though several projects have it. */
export const agentChoices = (agents: Agent[]): Choice[] => [
  ...new Map(agents.map(({ handle, name }) => [handle, { value: handle, name }])).values(),
];

export const useLabels = (project?: string): string[] =>
  useList<{ name: string }>(`/labels?${queryOf({ project })}`, ["task"]).data?.map(({ name }) => name) ?? [];
