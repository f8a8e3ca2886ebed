import { useQuery } from "@tanstack/react-query";
import type { List } from "../../src/protocol/common.ts";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { api } from "../api/client.ts";

type Batch = { paths: string[]; found: Promise<List<string>> };

const gathering = new Map<string, Batch>();

/** All that one drawing of the page asks about goes to the hub together. */
async function exists(threadId: string, path: string): Promise<boolean> {
  let batch = gathering.get(threadId);
  if (!batch || batch.paths.length === threadFileLimits.pathsChecked) {
    const paths: string[] = [];
    const found = new Promise((resolve) => setTimeout(resolve)).then(() => {
      if (gathering.get(threadId)?.paths === paths) gathering.delete(threadId);
      return api<List<string>>("POST", `/conversations/${threadId}/existing-files`, { paths });
    });
    batch = { paths, found };
    gathering.set(threadId, batch);
  }
  batch.paths.push(path);
  return (await batch.found).items.includes(path);
}

/** Whether a thread has this file now. It is undefined until that is known, and without a thread or a path. */
export function useExists(threadId?: string, path?: string): boolean | undefined {
  return useQuery({
    queryKey: ["exists", threadId, path],
    meta: { resources: ["files"] },
    enabled: Boolean(threadId && path),
    queryFn: () => exists(threadId as string, path as string),
  }).data;
}
