import { ChevronDown, ChevronsUp, ChevronUp } from "lucide-react";
import type { ReactNode } from "react";
import { priorities } from "../../src/protocol/task-moves.ts";
import type { Priority } from "../../src/protocol/tasks.ts";
import type { Choice } from "../ui/small-select.tsx";

const names: Record<Priority, string> = { low: "Low", normal: "Normal", high: "High", urgent: "Urgent" };

export const priorityChoices: Choice[] = priorities.toReversed().map((value) => ({ value, name: names[value] }));

const marks = {
  low: { Icon: ChevronDown, colour: "text-muted" },
  high: { Icon: ChevronUp, colour: "text-warn" },
  urgent: { Icon: ChevronsUp, colour: "text-bad" },
};

/** Most tasks are normal, and go unmarked. */
export function PriorityMark({ priority }: { priority: Priority }): ReactNode {
  if (priority === "normal") return null;
  const { Icon, colour } = marks[priority];
  return (
    <span className={`flex shrink-0 items-center gap-0.5 text-xs font-medium ${colour}`}>
      <Icon size={14} />
      {names[priority]}
      <span className="sr-only"> priority</span>
    </span>
  );
}
