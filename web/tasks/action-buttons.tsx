import type { ReactNode } from "react";
import { actionsFor } from "../../src/protocol/task-moves.ts";
import type { Task, TaskAction } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { actionWords } from "./action-words.ts";
import { useCanChange } from "./queries.ts";

const leading: TaskAction[] = ["start", "resume"];
const aside: TaskAction[] = ["shelve", "cancel"];

/** Those of `among` that the task can take as it stands. */
export function ActionButtons({ task, among }: { task: Task; among: TaskAction[] }): ReactNode {
  const act = useAction((action: TaskAction) => api("POST", `/tasks/${task.key}/${action}`), "task");
  if (!useCanChange()) return null;
  return (
    <>
      {among
        .filter((action) => actionsFor(task).includes(action))
        .map((action) => (
          <Button
            key={action}
            look={leading.includes(action) ? "primary" : aside.includes(action) ? "quiet" : "plain"}
            icon={actionWords[action].icon}
            title={actionWords[action].does}
            busy={act.isPending && act.variables === action}
            onClick={() => act.mutate(action)}
          >
            {actionWords[action].name}
          </Button>
        ))}
      {act.error && (
        <p role="alert" className="w-full text-sm text-bad">
          {act.error.message}
        </p>
      )}
    </>
  );
}
