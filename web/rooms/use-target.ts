import { useQuery } from "@tanstack/react-query";
import type { Conversation } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import { keepConversation, useConversations } from "../api/conversations.ts";
import type { Target } from "./dock-state.ts";
import { matches } from "./listing.ts";

/** The conversation that a target means. One that is listed costs no request, and a first talk with an agent makes it. */
export function useTarget(target: Target): { data: Conversation | undefined; error: Error | null; refetch(): unknown } {
  const list = useConversations();
  const data = list.data?.find((conversation) => matches(target, conversation));
  const opening = useQuery({
    queryKey: ["open", target],
    enabled: list.isSuccess && !data,
    gcTime: 0,
    async queryFn(): Promise<Conversation> {
      if ("id" in target) return keepConversation(await api("GET", `/conversations/${encodeURIComponent(target.id)}`));
      return keepConversation(await api("POST", "/conversations", { kind: "stream", ...target }));
    },
  });
  const { error, refetch } = list.isSuccess ? opening : list;
  // A run is never listed.
  return { data: data ?? opening.data, error, refetch };
}
