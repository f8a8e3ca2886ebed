import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import type { Project } from "../../src/protocol/org.ts";
import { forgetStored } from "../ui/use-stored.ts";
import { ApiError, api } from "./client.ts";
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

/** Every conversation but runs and subagents', oldest first. A change to one fetches only that one. */
export const useConversations = (): UseQueryResult<Conversation[]> =>
  useQuery({ queryKey, meta: { resources: ["project"] }, queryFn: fetchAll });

export const isCeoStream = ({ kind, project }: Conversation): boolean => kind === "stream" && project === "HQ";

export const useCeoStream = (): Conversation | undefined => useConversations().data?.find(isCeoStream);

export function keepConversation(fresh: Conversation): Conversation {
  if (fresh.kind === "run" || fresh.kind === "delegate") return fresh;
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

/** Of a thread or a subagent that has been deleted, this browser keeps nothing either. */
export function forgetConversation(id: string): void {
  forgetStored(id);
  queryClient.setQueryData<Conversation[]>(queryKey, (all) => all?.filter((one) => one.id !== id));
  void queryClient.resetQueries({ queryKey: ["open", { id }] });
  void refresh("conversation");
}

const refreshing = new Map<string, Promise<unknown>>();

/** One at a time for each, and after the list if that is on its way, so that an older answer never lands last. */
export function refreshConversation(id: string): void {
  const list = queryClient.getQueryCache().find({ queryKey })?.promise;
  const fetched = Promise.allSettled([list, refreshing.get(id)]).then(() =>
    api<Conversation>("GET", `/conversations/${id}`),
  );
  function keep(fresh: Conversation): void {
    keepConversation(fresh);
    // A card that waits here marks the thread that sent it too.
    if (fresh.sentBy) refreshConversation(fresh.sentBy);
  }
  // After an outage everything is fetched again.
  async function fail(error: unknown): Promise<void> {
    const known = queryClient.getQueryData<Conversation[]>(queryKey)?.find((one) => one.id === id);
    if (!(error instanceof ApiError && error.status === 404 && known?.kind === "thread")) return;
    // A project in the trash can come back, with its threads.
    const projects = await api<List<Project>>("GET", "/projects").catch(() => undefined);
    if (known.project === "HQ" || projects?.items.some(({ key }) => key === known.project)) forgetConversation(id);
  }
  refreshing.set(id, fetched.then(keep, fail));
}
