import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import { api } from "./client.ts";
import { queryClient, refresh } from "./queries.ts";

const queryKey = ["conversations"];

async function fetchAll(): Promise<Conversation[]> {
  const all: Conversation[] = [];
  for (let cursor: string | undefined = ""; cursor !== undefined; ) {
    const page: List<Conversation> = await api(
      "GET",
      `/conversations?kind=stream,room,app,channel,thread&cursor=${cursor}`,
    );
    all.push(...page.items);
    cursor = page.next;
  }
  return all.reverse();
}

/** Every conversation but runs, oldest first. A change to one fetches only that one. */
export const useConversations = (): UseQueryResult<Conversation[]> =>
  useQuery({ queryKey, meta: { resources: ["project"] }, queryFn: fetchAll });

export const isCeoStream = ({ kind, project }: Conversation): boolean => kind === "stream" && project === "HQ";

export const useCeoStream = (): Conversation | undefined => useConversations().data?.find(isCeoStream);

export function keepConversation(fresh: Conversation): Conversation {
  if (fresh.kind === "run") return fresh;
  // What lists open cards is fetched again when one may have come or gone, and not at every message.
  const known = queryClient.getQueryData<Conversation[]>(queryKey)?.find(({ id }) => id === fresh.id);
  if (fresh.needsYou || known?.needsYou) void refresh("conversation");
  queryClient.setQueryData<Conversation[]>(queryKey, (all) =>
    all?.some(({ id }) => id === fresh.id)
      ? all.map((old) => (old.id === fresh.id ? fresh : old))
      : all && [...all, fresh],
  );
  return fresh;
}

const refreshing = new Map<string, Promise<unknown>>();

/** One at a time for each, and after the list if that is on its way, so that an older answer never lands last. */
export function refreshConversation(id: string): void {
  const list = queryClient.getQueryCache().find({ queryKey })?.promise;
  const fetched = Promise.allSettled([list, refreshing.get(id)]).then(() =>
    api<Conversation>("GET", `/conversations/${id}`),
  );
  // After an outage everything is fetched again.
  refreshing.set(
    id,
    fetched.then(keepConversation, () => {}),
  );
}
