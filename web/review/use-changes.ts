import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ThreadChanges } from "../../src/protocol/thread-files.ts";
import { api } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";

/** A thread's changes, with their lines if `patches` is set. */
export function useChanges(threadId: string, patches = false): UseQueryResult<ThreadChanges> {
  const path = `/conversations/${threadId}/changes?patches=${patches}`;
  // A busy board changes all the time, and matters only while a task carries what was kept.
  const followsTasks = Boolean(queryClient.getQueryData<ThreadChanges>([path])?.keeps.length);
  return useQuery({
    queryKey: [path],
    meta: { resources: followsTasks ? ["files", "task"] : ["files"] },
    queryFn: () => api<ThreadChanges>("GET", path),
  });
}
