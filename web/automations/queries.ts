import { type UseInfiniteQueryResult, type UseQueryResult, useInfiniteQuery } from "@tanstack/react-query";
import type { ReachableApp } from "../../src/protocol/apps.ts";
import type { Automation } from "../../src/protocol/automations.ts";
import type { List } from "../../src/protocol/common.ts";
import { ApiError, api } from "../api/client.ts";
import { useApi, useList } from "../api/queries.ts";

/** Of its page, and of it in the API. */
export const automationPath = (id: string): string => `/automations/${id}`;

export const useAutomation = (id: string): UseQueryResult<Automation> =>
  useApi(automationPath(id), ["automation", "project"]);

export const isGone = ({ error }: { error: unknown }): boolean => error instanceof ApiError && error.status === 404;

export function usePages<Item>(path: string): UseInfiniteQueryResult<Item[]> {
  return useInfiniteQuery({
    queryKey: ["pages", path],
    meta: { resources: ["automation", "project"] },
    initialPageParam: "",
    queryFn: ({ pageParam }) => api<List<Item>>("GET", `${path}?cursor=${pageParam}`),
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
}

export const useReachableApps = (): ReachableApp[] =>
  useList<ReachableApp>("/me/apps", ["bridge", "person"]).data ?? [];
