import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { List } from "../../src/protocol/common.ts";
import type { Board, Task, TaskStatus } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";

export type Column = Board["columns"][number];

/** How many pages past the first screen each column shows. */
type Depths = Partial<Record<TaskStatus, number>>;

const pageSize = 50;

async function extend(column: Column, query: string, pages = 0): Promise<Column> {
  if (pages === 0 || !column.next) return column;
  const { status, order, next: cursor } = column;
  const page = await api<List<Task>>(
    "GET",
    `/tasks?${query}&status=${status}&order=${order}&cursor=${cursor}&limit=${pageSize}`,
  );
  return extend({ ...column, items: [...column.items, ...page.items], next: page.next }, query, pages - 1);
}

async function fetchColumns(query: string, depths: Depths): Promise<Column[]> {
  const board = await api<Board>("GET", `/board?${query}`);
  const columns = await Promise.all(board.columns.map((column) => extend(column, query, depths[column.status])));
  // A task that moved between two of these reads is shown once. Its change brings another round.
  const seen = new Set<string>();
  return columns.map((column) => ({
    ...column,
    items: column.items.filter(({ key }) => !seen.has(key) && seen.add(key)),
  }));
}

/** The first screen is one request, however many tasks there are. */
export function useBoard(query: string): { board: UseQueryResult<Column[]>; showMore(status: TaskStatus): void } {
  const [shown, setShown] = useState({ query, depths: {} as Depths });
  const depths = shown.query === query ? shown.depths : {};
  const board = useQuery({
    queryKey: ["board", query, depths],
    meta: { resources: ["task", "project"] },
    queryFn: () => fetchColumns(query, depths),
    placeholderData: keepPreviousData,
  });
  return {
    board,
    showMore: (status) => setShown({ query, depths: { ...depths, [status]: (depths[status] ?? 0) + 1 } }),
  };
}

/** Spend changes with every model call, so it is followed for the few tasks under way and not for the whole board. */
export function useLiveCosts(query: string, columns: Column[]): Record<string, number | undefined> {
  const statuses = columns
    .filter(({ status, count }) => count > 0 && (status === "running" || status === "review"))
    .map(({ status }) => status);
  async function fetchCosts(): Promise<Record<string, number | undefined>> {
    const lists = await Promise.all(
      statuses.map((status) => api<List<Task>>("GET", `/tasks?${query}&status=${status}`)),
    );
    return Object.fromEntries(lists.flatMap(({ items }) => items.map(({ key, costMicros }) => [key, costMicros])));
  }
  return (
    useQuery({ queryKey: ["costs", query, statuses], meta: { resources: ["usage"] }, queryFn: fetchCosts }).data ?? {}
  );
}
