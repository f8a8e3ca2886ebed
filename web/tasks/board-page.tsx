import { useInfiniteQuery } from "@tanstack/react-query";
import { Plus, SquareKanban } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { List } from "../../src/protocol/common.ts";
import type { Project } from "../../src/protocol/org.ts";
import type { Task, TaskStatus } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useApi, useList } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { nameOf, when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { NewTaskDialog } from "./new-task-dialog.tsx";
import { StatusMark, statuses } from "./status-mark.tsx";

const columns: TaskStatus[] = ["todo", "running", "blocked", "paused", "done"];

export function BoardPage({ projectKey = "HQ" }: { projectKey?: string }): ReactNode {
  return (
    <Loaded query={useApi<Project>(`/projects/${projectKey}`, ["project"])}>
      {(project) => <Board project={project} />}
    </Loaded>
  );
}

function Board({ project }: { project: Project }): ReactNode {
  useTitle(project.name);
  const [filing, setFiling] = useState(false);
  const newest = useList<Task>(`/projects/${project.key}/tasks?limit=1`, ["task"]);

  return (
    <div className="flex h-full flex-col">
      <div className="flex items-center gap-3 px-5 pt-5 pb-4">
        <h1 className="min-w-0 flex-1 truncate text-lg font-semibold tracking-tight">{project.name}</h1>
        <ul aria-label="Team" className="flex gap-1 max-sm:hidden">
          {project.agents.map(({ handle, name, summary }) => (
            <li key={handle} title={`${name}: ${summary}`}>
              <Monogram name={name} />
              <span className="sr-only">{name}</span>
            </li>
          ))}
        </ul>
        <Button look="primary" icon={Plus} onClick={() => setFiling(true)}>
          New task
        </Button>
      </div>
      <div className="min-h-0 flex-1">
        <Loaded query={newest}>
          {(items) =>
            items.length > 0 ? (
              <div className="flex h-full gap-3 overflow-auto px-5 pb-5 max-md:flex-col">
                {columns.map((status) => (
                  <Column key={status} projectKey={project.key} status={status} />
                ))}
              </div>
            ) : (
              <Empty icon={SquareKanban} title="No tasks yet">
                Tell the CEO what you want, or file a task yourself. It starts at once.
              </Empty>
            )
          }
        </Loaded>
      </div>
      {filing && <NewTaskDialog project={project} onClose={() => setFiling(false)} />}
    </div>
  );
}

/** Each column is fetched by itself, so that no amount of finished work can push live work off the board. */
function Column({ projectKey, status }: { projectKey: string; status: TaskStatus }): ReactNode {
  const {
    data: tasks = [],
    hasNextPage,
    fetchNextPage,
  } = useInfiniteQuery({
    queryKey: ["column", projectKey, status],
    meta: { resources: ["task"] },
    initialPageParam: "",
    queryFn: ({ pageParam }) =>
      api<List<Task>>("GET", `/projects/${projectKey}/tasks?status=${status}&limit=50&cursor=${pageParam}`),
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
  if (status === "paused" && tasks.length === 0) return null;
  return (
    <section
      aria-label={statuses[status].name}
      className={`flex flex-col rounded-xl bg-panel md:min-w-44 md:flex-1 ${tasks.length === 0 ? "max-md:hidden" : ""}`}
    >
      <h2 className="flex items-center gap-2 px-3 py-2.5 text-sm text-muted">
        <StatusMark status={status} /> {tasks.length}
        {hasNextPage && "+"}
      </h2>
      <div className="flex flex-col gap-2 overflow-y-auto px-2 pt-0.5 pb-2">
        {tasks.map((task) => (
          <Card key={task.key} task={task} />
        ))}
        {hasNextPage && (
          <Button look="quiet" onClick={() => fetchNextPage()}>
            Show older
          </Button>
        )}
      </div>
    </section>
  );
}

function Card({ task }: { task: Task }): ReactNode {
  const { key, title, status, assignee, note, dependsOn } = task;
  const why =
    status === "todo" ? dependsOn.length > 0 && `Waits for ${dependsOn.join(", ")}` : status !== "done" && note;
  return (
    <Link
      href={`/tasks/${key}`}
      className="flex flex-col gap-1 rounded-lg border bg-raised px-3 py-2.5 text-sm shadow-xs wrap-anywhere hover:border-edge"
    >
      <span className="text-xs text-muted">{key}</span>
      <span className="font-medium">{title}</span>
      {why && <span className="line-clamp-2 text-xs text-muted">{why}</span>}
      <span className="mt-1.5 flex items-center gap-1.5 text-xs text-muted">
        <Monogram name={assignee} size="small" />
        <span className="flex-1">{nameOf(assignee)}</span>
        {when(task.updatedAt)}
      </span>
    </Link>
  );
}
