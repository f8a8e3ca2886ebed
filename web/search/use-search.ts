import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { List } from "../../src/protocol/common.ts";
import type { SearchHit } from "../../src/protocol/search.ts";
import { api } from "../api/client.ts";

const typingPauseMs = 80;

/** While `isBehind`, the hits are those of an earlier query. */
type Search = { hits: SearchHit[]; isBehind: boolean; error: Error | null };

export function useSearch(query: string, limit: number): Search {
  const [q, setQ] = useState(query);
  useEffect(() => {
    const timer = setTimeout(() => setQ(query), typingPauseMs);
    return () => clearTimeout(timer);
  }, [query]);
  const path = `/search?${new URLSearchParams({ q, limit: String(limit) })}`;
  const { data, error, isFetching } = useQuery({
    queryKey: [path],
    queryFn: () => api<List<SearchHit>>("GET", path),
    enabled: q !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
    retry: false,
  });
  if (!query) return { hits: [], isBehind: false, error: null };
  return { hits: data?.items ?? [], isBehind: q !== query || isFetching, error };
}
