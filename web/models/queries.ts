import type { UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { ApprovedModel, AutoModel } from "../../src/protocol/picker.ts";
import { api } from "../api/client.ts";
import { refresh, useAction, useApi, useList } from "../api/queries.ts";
import { isNewThread } from "../threads/place.ts";
import { pick, useChoice } from "../threads/use-choice.ts";

export const useApprovedModels = (): UseQueryResult<ApprovedModel[]> => useList("/models", ["provider", "person"]);

type ThreadModel = {
  /** Absent for Auto. */
  chosen?: string;
  auto: UseQueryResult<AutoModel>;
  choose: UseMutationResult<void, Error, string | null>;
};

/** A thread that has begun stores a model at once, so that its gauge follows. A new one takes it with its first message. */
export function useThreadModel(thread: Conversation): ThreadModel {
  const { id, project, agent } = thread;
  const { mode = "agent", model } = useChoice(thread);
  const query = new URLSearchParams({ project, mode, ...(agent && { agent }) });
  const auto = useApi<AutoModel>(`/models/auto?${query}`, ["provider", "project", "person"]);
  const isNew = isNewThread(id);
  const choose = useAction(async (next: string | null) => {
    if (isNew) return pick(id, { model: next });
    await api("PATCH", `/conversations/${id}`, { model: next });
    pick(id, { model: undefined });
    await Promise.all([refresh("conversation"), refresh("context")]);
  });
  return { chosen: (isNew && model === undefined ? auto.data?.remembered : model) ?? undefined, auto, choose };
}
