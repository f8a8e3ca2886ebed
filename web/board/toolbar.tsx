import { List, ListFilter, Search, SquareKanban } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { taskStatuses } from "../../src/protocol/task-moves.ts";
import { useProjects } from "../api/queries.ts";
import { priorityChoices } from "../tasks/priority-mark.tsx";
import { agentChoices, useLabels } from "../tasks/queries.ts";
import { statuses } from "../tasks/status-mark.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { type Choice, SmallSelect } from "../ui/small-select.tsx";
import type { FilterState, Filters } from "./use-filters.ts";

const typingPauseMs = 200;

const statusChoices = taskStatuses.map((value) => ({ value, name: statuses[value].name }));

/** With `projectKey` the board is that project's, and there is no filter for it. */
export function Toolbar({ state, projectKey }: { state: FilterState; projectKey?: string }): ReactNode {
  const { filters, isFiltered, change, clear } = state;
  const [isOpenOnPhone, setOpenOnPhone] = useState(isFiltered);
  const projects = useProjects().data ?? [];
  const scope = projectKey ?? filters.project;
  const agents = projects.filter(({ key }) => !scope || key === scope).flatMap((project) => project.agents);
  const labels = useLabels(scope).map((name) => ({ value: name, name }));
  const asList = showsList(filters);

  const select = (name: keyof Filters, label: string, choices: Choice[]): ReactNode => (
    <SmallSelect
      label={`Filter by ${name}`}
      blank={label}
      value={filters[name]}
      choices={choices}
      onChange={(value) => change({ [name]: value })}
    />
  );
  const pressed = "aria-pressed:bg-wash aria-pressed:text-ink";

  return (
    <search aria-label="Tasks" className="flex flex-wrap items-center gap-1.5 px-5 pb-3 max-sm:px-3">
      <SearchBox value={filters.q} onChange={(q) => change({ q })} />
      <IconButton
        icon={ListFilter}
        label="Filters"
        aria-expanded={isOpenOnPhone}
        onClick={() => setOpenOnPhone(!isOpenOnPhone)}
        className="sm:hidden"
      />
      <div
        className={`flex flex-wrap items-center gap-1.5 max-sm:order-last max-sm:w-full sm:flex-1 ${isOpenOnPhone ? "" : "max-sm:hidden"}`}
      >
        {!projectKey &&
          select(
            "project",
            "Project",
            projects.map(({ key, name }) => ({ value: key, name })),
          )}
        {select("status", "Status", statusChoices)}
        {select("assignee", "Assignee", agentChoices(agents))}
        {select("priority", "Priority", priorityChoices)}
        {(labels.length > 0 || filters.label) && select("label", "Label", labels)}
        {isFiltered && (
          <Button look="quiet" onClick={clear}>
            Clear
          </Button>
        )}
      </div>
      <IconButton
        icon={SquareKanban}
        label="Show as columns"
        aria-pressed={!asList}
        className={pressed}
        onClick={() => change({ view: "", status: "" })}
      />
      <IconButton
        icon={List}
        label="Show as a list"
        aria-pressed={asList}
        className={pressed}
        onClick={() => change({ view: "list" })}
      />
    </search>
  );
}

/** One status alone is no board. */
export const showsList = ({ view, status }: Filters): boolean => view === "list" || status !== "";

function SearchBox({ value, onChange }: { value: string; onChange(value: string): void }): ReactNode {
  const box = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  // The address lags behind the keys, and must not take back the last few.
  useEffect(() => {
    if (box.current && box.current !== document.activeElement) box.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <span className="relative flex items-center max-sm:flex-1 sm:w-52">
      <Search size={14} className="pointer-events-none absolute left-2.5 text-muted" />
      <input
        ref={box}
        type="search"
        aria-label="Search tasks"
        placeholder="Search tasks"
        maxLength={200}
        onChange={({ target }) => {
          clearTimeout(timer.current);
          timer.current = window.setTimeout(() => onChange(target.value.trim()), typingPauseMs);
        }}
        className="h-8 w-full min-w-0 rounded-lg border bg-raised pr-2 pl-8 text-sm placeholder:text-muted"
      />
    </span>
  );
}
