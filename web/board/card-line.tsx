import { Eye, Hourglass, LoaderCircle, type LucideIcon, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { isHeld } from "../../src/protocol/task-moves.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import { useCheckWait } from "../sandboxes/use-check-wait.ts";
import { ActionButtons } from "../tasks/action-buttons.tsx";
import { useActivity } from "./use-activity.ts";

const stageWords: Partial<Record<NonNullable<Task["stage"]>, string>> = {
  subtasks: "Waits for its subtasks",
  checking: "Being checked against main",
  merging: "Being merged",
  pull_request: "Waits for its pull request",
};

/** What a task is doing now, or what holds it up. */
export function CardLine({ task }: { task: Task }): ReactNode {
  const { status, stage, note, runId, dependsOn, revertedBy } = task;
  const checkWait = useCheckWait(task);
  if (status === "paused")
    return (
      <>
        {note && <Line className="text-warn">{note}</Line>}
        <div className="relative z-10 flex w-fit flex-wrap gap-1 empty:hidden [&>button]:h-6 [&>button]:px-2 [&>button]:text-xs">
          <ActionButtons task={task} among={["resume"]} />
        </div>
      </>
    );
  if (isHeld(task)) return note && <Line className="text-warn">{note}</Line>;
  if (checkWait) return <Line icon={Hourglass}>{checkWait}</Line>;
  if (status === "done") return revertedBy && <Line icon={Undo2}>Revert: {revertedBy}</Line>;
  if (status === "cancelled") return null;
  if (status === "todo" && note)
    return (
      <Line icon={Hourglass} className="text-warn">
        {note}
      </Line>
    );
  if (status === "todo" || status === "backlog")
    return dependsOn.length > 0 && <Line icon={Hourglass}>Starts after {dependsOn.join(", ")}</Line>;
  if (stage === "person_review")
    return (
      <Line icon={Eye} className="font-medium text-accent">
        Ready for your review
      </Line>
    );
  if (stage && stageWords[stage]) return <Line icon={Hourglass}>{stageWords[stage]}</Line>;
  return runId && <Doing key={runId} runId={runId} isReview={stage === "agent_review"} />;
}

function Doing({ runId, isReview }: { runId: string; isReview: boolean }): ReactNode {
  const activity = useActivity(runId) ?? "Working";
  return (
    <p className="flex min-w-0 items-center gap-1.5 text-xs text-muted">
      <LoaderCircle size={12} className="shrink-0 animate-spin text-accent" />
      <span className="truncate">{isReview ? `Reviewer: ${activity}` : activity}</span>
    </p>
  );
}

type LineProps = { icon?: LucideIcon; className?: string; children: ReactNode };

function Line({ icon: Icon, className = "text-muted", children }: LineProps): ReactNode {
  return (
    <p className={`flex min-w-0 gap-1.5 text-xs ${className}`}>
      {Icon && <Icon size={12} className="mt-0.75 shrink-0" />}
      <span className="line-clamp-2 wrap-anywhere">{children}</span>
    </p>
  );
}
