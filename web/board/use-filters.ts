import { useSearchParams } from "wouter";

const filterNames = ["q", "project", "status", "assignee", "priority", "label"] as const;

export type Filters = Record<(typeof filterNames)[number] | "view", string>;

export type FilterState = {
  filters: Filters;
  isFiltered: boolean;
  change(fields: Partial<Filters>): void;
  clear(): void;
};

/** The address is the only copy, so a link or a reload shows the same board. */
export function useFilters(): FilterState {
  const [search, setSearch] = useSearchParams();
  const filters = Object.fromEntries([...filterNames, "view"].map((name) => [name, search.get(name) ?? ""])) as Filters;
  function change(fields: Partial<Filters>): void {
    const merged = { ...Object.fromEntries(new URLSearchParams(location.search)), ...fields };
    setSearch(
      Object.entries(merged).filter(([, value]) => value),
      { replace: true },
    );
  }
  return {
    filters,
    isFiltered: filterNames.some((name) => filters[name]),
    change,
    clear: () => change(Object.fromEntries(filterNames.map((name) => [name, ""]))),
  };
}
