import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Task } from "../../src/protocol/tasks.ts";
import { dollars, nameOf, when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";

function Row({
  task,
  mark,
  aside,
  children,
}: {
  task: Task;
  mark: ReactNode;
  aside: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <li>
      <Link href={`/tasks/${task.key}`} className="flex gap-2.5 rounded-lg px-2 py-1.5 text-sm hover:bg-wash">
        <span className="grid size-5 shrink-0 place-items-center">{mark}</span>
        <span className="min-w-0 flex-1">
          <span className="flex items-baseline gap-2">
            <span className="flex-1 truncate font-medium">{task.title}</span>
            <span className="shrink-0 text-xs text-muted tabular-nums">{aside}</span>
          </span>
          <span className="line-clamp-2 text-xs text-muted wrap-anywhere">
            {task.key} · {children}
          </span>
        </span>
      </Link>
    </li>
  );
}

function doing({ stage, subtasks, assignee }: Task): string {
  if (stage === "subtasks") return `${subtasks.ended} of ${subtasks.total} subtasks ended`;
  if (stage === "checking") return "Being checked";
  if (stage === "agent_review") return "Being reviewed";
  return stage === "merging" ? "Being merged" : `${nameOf(assignee)} is working`;
}

export function RunningRow({ task }: { task: Task }): ReactNode {
  return (
    <Row task={task} mark={<Monogram name={task.assignee} size="small" />} aside={dollars(task.costMicros ?? 0)}>
      {doing(task)}
    </Row>
  );
}

export function FinishedRow({ task }: { task: Task }): ReactNode {
  return (
    <Row task={task} mark={<CircleCheck size={16} className="text-good" />} aside={when(task.updatedAt)}>
      {task.revertedBy ? `Reverted by ${task.revertedBy}` : (task.note ?? "Done")}
    </Row>
  );
}
