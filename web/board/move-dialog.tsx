import type { ReactNode } from "react";
import { taskStatuses } from "../../src/protocol/task-moves.ts";
import type { Task, TaskStatus } from "../../src/protocol/tasks.ts";
import { actionWords } from "../tasks/action-words.ts";
import { StatusMark, statuses } from "../tasks/status-mark.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { stepFocus } from "../ui/step-focus.ts";
import { moveOf } from "./moves.ts";

type Props = { task: Task; onMove(to: TaskStatus): void; onClose(): void };

/** What a drag does, for the keyboard and for a finger. */
export function MoveDialog({ task, onMove, onClose }: Props): ReactNode {
  const moves = taskStatuses.filter((to) => to !== task.status).map((to) => ({ to, ...moveOf(task, to) }));
  return (
    <Dialog title={`Move ${task.key}`} onClose={onClose}>
      <ul className="-mx-2 text-sm" onKeyDown={(event) => stepFocus(event, "button")}>
        {moves.map(
          ({ to, action }) =>
            action && (
              <li key={to}>
                <button
                  type="button"
                  onClick={() => onMove(to)}
                  className="grid w-full gap-x-3 rounded-lg p-2 text-left hover:bg-wash sm:grid-cols-[7rem_1fr]"
                >
                  <StatusMark status={to} /> <span className="text-muted">{actionWords[action].does}</span>
                </button>
              </li>
            ),
        )}
      </ul>
      <h3 className="mt-3 border-t pt-3 text-xs font-medium">Where it cannot go</h3>
      <dl className="mt-1.5 mb-4 grid grid-cols-[5rem_1fr] gap-x-3 gap-y-1 text-xs text-muted sm:grid-cols-[7rem_1fr]">
        {moves.map(
          ({ to, refusal }) =>
            refusal && (
              <div key={to} className="contents">
                <dt>{statuses[to].name}</dt>
                <dd>{refusal}</dd>
              </div>
            ),
        )}
      </dl>
      <Button onClick={onClose}>Leave it</Button>
    </Dialog>
  );
}
