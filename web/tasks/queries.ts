import {
  type UseInfiniteQueryResult,
  type UseMutationResult,
  useInfiniteQuery,
  useMutation,
} from "@tanstack/react-query";
import type { List } from "../../src/protocol/common.ts";
import type { Agent, Project } from "../../src/protocol/org.ts";
import type { Activity, Task, TaskChange } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { refresh, useList, useMe, useProjects } from "../api/queries.ts";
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

/** A refusal may mean that the page is out of date, so the task is fetched again either way. */
export function useTaskChange(key: string): UseMutationResult<Task, Error, TaskChange> {
  return useMutation({
    mutationFn: (change) => api<Task>("PATCH", `/tasks/${key}`, change),
    onSettled: () => refresh("task"),
  });
}

/** Oldest first. Each further page is an earlier one. */
export function useHistory(key: string): UseInfiniteQueryResult<Activity[]> {
  return useInfiniteQuery({
    queryKey: ["history", key],
    meta: { resources: ["task"] },
    initialPageParam: "",
    queryFn: ({ pageParam }) => api<List<Activity>>("GET", `/tasks/${key}/activity?${queryOf({ before: pageParam })}`),
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.toReversed().flatMap(({ items }) => items),
  });
}
