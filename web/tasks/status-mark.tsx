import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleX,
  Eye,
  Hand,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { TaskStatus } from "../../src/protocol/tasks.ts";

export const statuses: Record<TaskStatus, { name: string; Icon: LucideIcon; colour: string }> = {
  backlog: { name: "Backlog", Icon: CircleDashed, colour: "text-muted" },
  todo: { name: "To do", Icon: Circle, colour: "text-muted" },
  running: { name: "Running", Icon: CircleDot, colour: "text-accent" },
  review: { name: "In review", Icon: Eye, colour: "text-accent" },
  blocked: { name: "Needs you", Icon: Hand, colour: "text-warn" },
  paused: { name: "Paused", Icon: CirclePause, colour: "text-warn" },
  done: { name: "Done", Icon: CircleCheck, colour: "text-good" },
  cancelled: { name: "Cancelled", Icon: CircleX, colour: "text-muted" },
};

export function StatusMark({ status }: { status: TaskStatus }): ReactNode {
  const { name, Icon, colour } = statuses[status];
  return (
    <span className="flex items-center gap-1.5 font-medium text-ink">
      <Icon size={15} className={colour} />
      {name}
    </span>
  );
}

/** For where there is no room for the name. */
export function StatusIcon({ status }: { status: TaskStatus }): ReactNode {
  const { name, Icon, colour } = statuses[status];
  return <Icon size={15} role="img" aria-label={name} className={`shrink-0 ${colour}`} />;
}
