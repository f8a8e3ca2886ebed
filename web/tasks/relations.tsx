import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { hasEnded } from "../../src/protocol/task-moves.ts";
import type { Task, TaskChange, TaskDetail } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dismiss } from "../ui/dismiss.tsx";
import { nameOf } from "../ui/format.ts";
import { NewTaskDialog } from "./new-task-dialog.tsx";
import { TaskPicker } from "./pickers.tsx";
import { useCanChange, useProject } from "./queries.ts";
import { StatusIcon } from "./status-mark.tsx";

type Adding = "subtask" | "prerequisite" | "dependant";

/** Its subtasks, what it waits for and what waits for it. */
export function Relations({ task }: { task: TaskDetail }): ReactNode {
  const { key, status, children, prerequisites, dependants, subtasks } = task;
  const canChange = useCanChange();
  const project = useProject(task.project);
  const [adding, setAdding] = useState<Adding>();
  const link = useAction(
    ({ of, ...change }: TaskChange & { of: string }) => api("PATCH", `/tasks/${of}`, change),
    "task",
  );
  const hasStarted = status === "running" || status === "review" || status === "done";

  function add(other: string): void {
    setAdding(undefined);
    link.mutate(
      adding === "prerequisite" ? { of: key, addDependencies: [other] } : { of: other, addDependencies: [key] },
    );
  }
  const adder = (kind: Adding, name: string): ReactNode => (
    <Button
      look="quiet"
      icon={Plus}
      aria-expanded={adding === kind}
      className="px-2!"
      onClick={() => setAdding(adding === kind ? undefined : kind)}
    >
      {name}
    </Button>
  );

  return (
    <div className="flex flex-col gap-4 empty:hidden">
      <Related title="Subtasks" note={`${subtasks.ended} of ${subtasks.total} ended`} tasks={children} />
      <Related
        title="Waits for"
        tasks={prerequisites}
        onRemove={canChange ? (other) => link.mutate({ of: key, removeDependencies: [other] }) : undefined}
      />
      <Related
        title="Holds up"
        tasks={dependants}
        onRemove={canChange ? (other) => link.mutate({ of: other, removeDependencies: [key] }) : undefined}
      />
      {canChange && !hasEnded(task) && (
        <div className="-mx-2 -my-1 flex flex-wrap">
          {adder("subtask", "Add a subtask")}
          {!hasStarted && adder("prerequisite", "Wait for a task")}
          {adder("dependant", "Hold up a task")}
        </div>
      )}
      {(adding === "prerequisite" || adding === "dependant") && (
        <TaskPicker
          key={adding}
          autoFocus
          project={task.project}
          label={
            adding === "prerequisite" ? `Find the task that ${key} waits for` : `Find the task that waits for ${key}`
          }
          taken={[key, ...(adding === "prerequisite" ? prerequisites : dependants).map((other) => other.key)]}
          onPick={add}
        />
      )}
      {link.error && <Callout tone="bad">{link.error.message}</Callout>}
      {adding === "subtask" && project && (
        <NewTaskDialog project={project} parent={key} onClose={() => setAdding(undefined)} />
      )}
    </div>
  );
}

type RelatedProps = { title: string; note?: string; tasks: Task[]; onRemove?(key: string): void };

function Related({ title, note, tasks, onRemove }: RelatedProps): ReactNode {
  if (tasks.length === 0) return null;
  return (
    <section aria-label={title} className="text-sm">
      <h2 className="mb-1.5 font-medium">
        {title} <span className="ml-1 font-normal text-muted">{note}</span>
      </h2>
      <ul className="divide-y rounded-xl border">
        {tasks.map(({ key, title, status, assignee }) => (
          <li key={key} className="flex items-center">
            <Link
              href={`/tasks/${key}`}
              className="group flex min-w-0 flex-1 items-center gap-2.5 rounded-xl px-3 py-2"
            >
              <StatusIcon status={status} />
              <span className="shrink-0 text-xs text-muted">{key}</span>
              <span className="flex-1 truncate group-hover:underline">{title}</span>
              <span className="text-xs text-muted max-sm:hidden">{nameOf(assignee)}</span>
            </Link>
            {onRemove && <Dismiss label={`Unlink ${key}`} onClick={() => onRemove(key)} />}
          </li>
        ))}
      </ul>
    </section>
  );
}
