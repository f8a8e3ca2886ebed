import { Tags, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { limits } from "../../src/protocol/limits.ts";
import { actionsFor, taskActions } from "../../src/protocol/task-moves.ts";
import type { BulkChange, BulkResult, Priority } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction, useProjects } from "../api/queries.ts";
import { actionWords } from "../tasks/action-words.ts";
import { LabelPicker } from "../tasks/pickers.tsx";
import { priorityChoices } from "../tasks/priority-mark.tsx";
import { agentChoices } from "../tasks/queries.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { count } from "../ui/format.ts";
import { SmallSelect } from "../ui/small-select.tsx";
import { Tag } from "../ui/tag.tsx";
import { Refusals } from "./refusals.tsx";
import type { Selection } from "./use-selection.ts";

/** Changes all that is selected. The hub answers for each task by itself, and every refusal is shown. */
export function BulkBar({ selection }: { selection: Selection }): ReactNode {
  const { tasks } = selection;
  const [isLabelling, setLabelling] = useState(false);
  const projects = useProjects().data?.filter(({ key }) => tasks.some(({ project }) => project === key)) ?? [];
  const agents = projects.flatMap((project) => project.agents).filter(({ enabled }) => enabled);
  // Taking work out of main is decided one task at a time.
  const actions = taskActions.filter(
    (action) => action !== "revert" && tasks.some((task) => actionsFor(task).includes(action)),
  );

  const bulk = useAction(async (change: Omit<BulkChange, "keys">) => {
    setLabelling(false);
    if (tasks.length > limits.task.inBulk)
      throw new Error(`At most ${limits.task.inBulk} tasks can be changed at once.`);
    const result = await api<BulkResult>("PATCH", "/tasks", { ...change, keys: tasks.map(({ key }) => key) });
    if (change.action) selection.keepOnly(result.refused.map(({ key }) => key));
    return result;
  }, "task");
  const { changed = [], refused = [] } = bulk.data ?? {};

  return (
    <>
      {bulk.error && <Refusals lines={[bulk.error.message]} onDismiss={bulk.reset} />}
      {refused.length > 0 && (
        <Refusals
          title={`${count(changed.length, "task")} changed, and ${refused.length} did not.`}
          lines={refused.map(({ key, message }) => (message.startsWith(`${key} `) ? message : `${key}: ${message}`))}
          onDismiss={bulk.reset}
        />
      )}
      <output className="sr-only">{bulk.data && `${count(changed.length, "task")} changed.`}</output>
      {tasks.length > 0 && (
        <section
          aria-label="Selected tasks"
          aria-busy={bulk.isPending}
          className="flex shrink-0 flex-wrap items-center gap-1.5 border-t bg-panel px-5 py-2 max-sm:px-3"
        >
          <IconButton icon={X} label="Clear the selection" className="-ml-2" onClick={() => selection.keepOnly([])} />
          <span className="mr-2 text-sm font-medium tabular-nums">{tasks.length} selected</span>
          <SmallSelect
            label="Assign to"
            blank="Assign to"
            value=""
            choices={agentChoices(agents)}
            onChange={(assignee) => bulk.mutate({ assignee })}
          />
          <SmallSelect
            label="Set priority"
            blank="Set priority"
            value=""
            choices={priorityChoices}
            onChange={(priority) => bulk.mutate({ priority: priority as Priority })}
          />
          <Button look="quiet" icon={Tags} onClick={() => setLabelling(true)}>
            Labels
          </Button>
          <span className="flex-1" />
          {actions.map((action) => (
            <Button
              key={action}
              icon={actionWords[action].icon}
              title={actionWords[action].does}
              busy={bulk.isPending && bulk.variables.action === action}
              onClick={() => bulk.mutate({ action })}
            >
              {actionWords[action].name}
            </Button>
          ))}
        </section>
      )}
      {isLabelling && (
        <Dialog title={`Labels of ${count(tasks.length, "task")}`} onClose={() => setLabelling(false)}>
          <div className="flex min-h-72 flex-col-reverse justify-end gap-3">
            <div>
              <LabelPicker
                label="Add a label"
                project={projects.length === 1 ? projects[0]?.key : undefined}
                taken={[]}
                onPick={(name) => bulk.mutate({ addLabels: [name] })}
              />
            </div>
            <div className="flex flex-wrap gap-1 empty:hidden">
              {[...new Set(tasks.flatMap(({ labels }) => labels))].map((name) => (
                <Tag key={name} name={name} onRemove={() => bulk.mutate({ removeLabels: [name] })} />
              ))}
            </div>
          </div>
          <Button onClick={() => setLabelling(false)}>Close</Button>
        </Dialog>
      )}
    </>
  );
}
