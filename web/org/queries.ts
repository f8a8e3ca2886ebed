import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Document } from "../../src/protocol/documents.ts";
import { ApiError, api } from "../api/client.ts";
import { useMe } from "../api/queries.ts";

export function useRights(): { mayChange: boolean; isAdmin: boolean } {
  const role = useMe().data?.role;
  return { mayChange: role !== "viewer", isAdmin: role === "owner" || role === "admin" };
}

export const documentPath = (projectKey: string, name: string, version?: number): string =>
  `/projects/${projectKey}/document?${new URLSearchParams({ name, ...(version && { version: String(version) }) })}`;

/** `null` if there is none of that name. */
export function useDocument(projectKey: string, name: string, version?: number): UseQueryResult<Document | null> {
  const path = documentPath(projectKey, name, version);
  return useQuery({
    queryKey: [path],
    meta: { resources: ["document"] },
    queryFn: () =>
      api<Document>("GET", path).catch((error) => {
        if (error instanceof ApiError && error.status === 404) return null;
        throw error;
      }),
  });
}
