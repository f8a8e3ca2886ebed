import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Priority, TaskDetail } from "../../src/protocol/tasks.ts";
import { Callout } from "../ui/callout.tsx";
import { dollars, shortCommit } from "../ui/format.ts";
import { OutsideButton } from "../ui/link-button.tsx";
import { Monogram } from "../ui/monogram.tsx";
import { SmallSelect } from "../ui/small-select.tsx";
import { Tag } from "../ui/tag.tsx";
import { LabelPicker } from "./pickers.tsx";
import { priorityChoices } from "./priority-mark.tsx";
import { agentChoices, useCanChange, useRoster, useTaskChange } from "./queries.ts";
import { StatusMark } from "./status-mark.tsx";

export function Properties({ task }: { task: TaskDetail }): ReactNode {
  const { key, assignee, priority, labels, parent, origin, pullRequest, commit } = task;
  const canChange = useCanChange();
  const change = useTaskChange(key);
  const roster = useRoster(task.project);
  const [isLabelling, setLabelling] = useState(false);
  const wanted = change.isPending ? change.variables : {};

  return (
    <section aria-label="Properties" className="flex flex-col gap-2 text-sm">
      <dl className="grid grid-cols-[5.5rem_minmax(0,1fr)]">
        <Row name="Status">
          <StatusMark status={task.status} />
        </Row>
        <Row name="Assignee">
          <span className="flex min-w-0 items-center">
            <Monogram name={wanted.assignee ?? assignee} size="small" />
            <SmallSelect
              quiet
              label="Reassign"
              disabled={!canChange}
              value={wanted.assignee ?? assignee}
              choices={agentChoices(roster)}
              onChange={(to) => change.mutate({ assignee: to, was: { assignee } })}
            />
          </span>
        </Row>
        <Row name="Priority">
          <span className="-ml-2.25 flex">
            <SmallSelect
              quiet
              label="Priority"
              disabled={!canChange}
              value={wanted.priority ?? priority}
              choices={priorityChoices}
              onChange={(to) => change.mutate({ priority: to as Priority, was: { priority } })}
            />
          </span>
        </Row>
        {(canChange || labels.length > 0) && (
          <Row name="Labels">
            {labels.map((name) => (
              <Tag
                key={name}
                name={name}
                onRemove={canChange ? () => change.mutate({ removeLabels: [name] }) : undefined}
              />
            ))}
            {canChange && (
              <button
                type="button"
                aria-label="Add a label"
                title="Add a label"
                aria-expanded={isLabelling}
                onClick={() => setLabelling(!isLabelling)}
                className="grid size-6.5 place-items-center rounded-full border border-dashed border-edge text-muted hover:text-ink"
              >
                <Plus size={13} />
              </button>
            )}
            {isLabelling && (
              <div className="w-full">
                <LabelPicker
                  autoFocus
                  label="Label"
                  project={task.project}
                  taken={labels}
                  onPick={(name) => change.mutate({ addLabels: [name] })}
                />
              </div>
            )}
          </Row>
        )}
        <Row name="Cost">
          <span className="tabular-nums">{dollars(task.costMicros)}</span>
          {task.subtasks.total > 0 && (
            <span className="w-full text-xs text-muted">{dollars(task.totalCostMicros)} with its subtasks</span>
          )}
        </Row>
        {parent && (
          <Row name="Part of">
            <Link href={`/tasks/${parent}`} className="link">
              {parent}
            </Link>
          </Row>
        )}
        {origin && (
          <Row name="Asked in">
            <Link href={`/tasks/${key}?chat=${origin.conversationId}`} replace className="link truncate">
              {origin.title || "A conversation"}
            </Link>
          </Row>
        )}
        {pullRequest && (
          <Row name="Delivery">
            <OutsideButton href={pullRequest} className="link flex items-center">
              Pull request
            </OutsideButton>
          </Row>
        )}
        {commit && (
          <Row name="On main">
            <Link href={`/projects/${task.project}/files`} className="link font-mono text-xs">
              {shortCommit(commit)}
            </Link>
          </Row>
        )}
      </dl>
      {change.error && <Callout tone="bad">{change.error.message}</Callout>}
    </section>
  );
}

function Row({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="py-2 text-muted">{name}</dt>
      <dd className="flex min-h-9 flex-wrap items-center gap-1 py-0.5">{children}</dd>
    </>
  );
}
