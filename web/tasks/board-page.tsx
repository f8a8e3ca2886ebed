import { Plus, SearchX, SquareKanban } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Project } from "../../src/protocol/org.ts";
import { useApi } from "../api/queries.ts";
import { Columns } from "../board/columns.tsx";
import { showsList, Toolbar } from "../board/toolbar.tsx";
import { useBoard } from "../board/use-board.ts";
import { useFilters } from "../board/use-filters.ts";
import { Button } from "../ui/button.tsx";
import { Monogram } from "../ui/monogram.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { NewTaskDialog } from "./new-task-dialog.tsx";
import { queryOf, useCanChange } from "./queries.ts";

/** One project's board, or without `projectKey` that of all projects. */
export function BoardPage({ projectKey }: { projectKey?: string }): ReactNode {
  return projectKey ? <ProjectBoard projectKey={projectKey} /> : <Board />;
}

function ProjectBoard({ projectKey }: { projectKey: string }): ReactNode {
  return (
    <Loaded query={useApi<Project>(`/projects/${projectKey}`, ["project"])}>
      {(project) => <Board project={project} />}
    </Loaded>
  );
}

const mostFacesShown = 8;

function Board({ project }: { project?: Project }): ReactNode {
  const title = project?.name ?? "All tasks";
  useTitle(title);
  const canChange = useCanChange();
  const [isFiling, setFiling] = useState(false);
  const state = useFilters();
  const { filters, isFiltered } = state;
  const { q, assignee, priority, label, status } = filters;
  const query = queryOf({ project: project?.key ?? filters.project, q, assignee, priority, label });
  const { board, showMore } = useBoard(query);

  const nothing = isFiltered ? (
    <Empty icon={SearchX} title="No task matches">
      <Button className="mt-2 text-ink" onClick={state.clear}>
        Clear the filters
      </Button>
    </Empty>
  ) : (
    <Empty icon={SquareKanban} title="No tasks yet">
      {canChange && "Tell the CEO what you want, or file a task yourself. It starts at once."}
    </Empty>
  );

  return (
    <div className="flex h-full flex-col">
      <div className="flex items-center gap-3 px-5 pt-4 pb-3 max-sm:px-3">
        <h1 className="min-w-0 flex-1 truncate text-lg font-semibold tracking-tight">{title}</h1>
        {project && (
          <ul aria-label="Team" className="flex gap-1 max-lg:hidden">
            {project.agents
              .filter(({ enabled }) => enabled)
              .slice(0, mostFacesShown)
              .map(({ handle, name, summary }) => (
                <li key={handle} title={`${name}: ${summary}`}>
                  <Monogram name={name} />
                  <span className="sr-only">{name}</span>
                </li>
              ))}
          </ul>
        )}
        {canChange && (
          <Button look="primary" icon={Plus} onClick={() => setFiling(true)}>
            New task
          </Button>
        )}
      </div>
      <Toolbar state={state} projectKey={project?.key} />
      <div className="min-h-0 flex-1" aria-busy={board.isPlaceholderData}>
        <Loaded query={board}>
          {(all) => {
            const columns = all.filter((column) => !status || column.status === status);
            if (columns.every(({ count }) => count === 0)) return !board.isPlaceholderData && nothing;
            return (
              <Columns
                columns={columns}
                query={query}
                asList={showsList(filters)}
                isFiltered={isFiltered}
                onShowMore={showMore}
              />
            );
          }}
        </Loaded>
      </div>
      {isFiling && <NewTaskDialog project={project} onClose={() => setFiling(false)} />}
    </div>
  );
}
