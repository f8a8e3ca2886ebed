import {
  type Query,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { Appearance, Person } from "../../src/protocol/access.ts";
import type { Approvals } from "../../src/protocol/cards.ts";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import type { Resource } from "../../src/protocol/events.ts";
import type { Budget, Usage } from "../../src/protocol/meter.ts";
import type { Provider } from "../../src/protocol/models.ts";
import type { Agent, Project } from "../../src/protocol/org.ts";
import type { SandboxStatus } from "../../src/protocol/sandbox.ts";
import { ApiError, api } from "./client.ts";

// The socket says when anything changes, so nothing goes stale by itself. The hub may be on this
// very machine, so the browser's idea of being offline is ignored.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Number.POSITIVE_INFINITY,
      networkMode: "always",
      retry: (failures, error) => error instanceof ApiError && error.isOutage && failures < 2,
    },
    mutations: { networkMode: "always" },
  },
});

/** Fetches `path`, and again whenever one of `resources` changes. */
export function useApi<T>(path: string, resources: Resource[]): UseQueryResult<T> {
  return useQuery({ queryKey: [path], meta: { resources }, queryFn: () => api<T>("GET", path) });
}

export function useList<T>(path: string, resources: Resource[]): UseQueryResult<T[]> {
  return useQuery({
    queryKey: [path],
    meta: { resources },
    queryFn: () => api<List<T>>("GET", path),
    select: ({ items }) => items,
  });
}

/** Without a resource, everything is fetched again. */
export async function refresh(resource?: Resource): Promise<void> {
  const predicate = ({ meta }: Query): boolean =>
    !resource || ((meta?.resources ?? []) as Resource[]).includes(resource);
  // An answer that is on its way may be from before the change, and would count as fresh when it lands.
  const inFlight = queryClient.getQueryCache().findAll({ predicate, fetchStatus: "fetching" });
  await Promise.allSettled(inFlight.map(({ promise }) => promise));
  await queryClient.invalidateQueries({ predicate });
}

/** Something that a person does. It stays pending until what it changed is fresh on the page. */
export function useAction<Result, Input = void>(
  act: (input: Input) => Promise<Result>,
  changes?: Resource,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ mutationFn: act, onSuccess: () => changes && refresh(changes) });
}

export const useMe = (): UseQueryResult<Person> => useApi("/me", ["person"]);
export const useProjects = (): UseQueryResult<Project[]> => useList("/projects", ["project"]);
export const useProviders = (): UseQueryResult<Provider[]> => useList("/providers", ["provider"]);
export const useSandbox = (): UseQueryResult<SandboxStatus> => useApi("/sandbox", ["sandbox"]);
export const useUsage = (): UseQueryResult<Usage> => useApi("/usage", ["usage", "hours", "budget"]);
export const useBudget = (): UseQueryResult<Budget> => useApi("/budgets/org", ["budget"]);
export const useAppearance = (): UseQueryResult<Appearance> => useApi("/appearance", ["person"]);
export const useApprovals = (): UseQueryResult<Approvals> => useApi("/approvals", ["person"]);

/** The agents who can answer in a conversation. */
export function useAgentsOf({ project, agents }: Pick<Conversation, "project" | "agents">): Agent[] {
  const roster = useProjects().data?.find(({ key }) => key === project)?.agents ?? [];
  return roster.filter(({ handle }) => agents.includes(handle));
}
