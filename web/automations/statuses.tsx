import {
  Check,
  CircleAlert,
  CircleSlash,
  Hand,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  Minus,
  SkipForward,
} from "lucide-react";
import type { ReactNode } from "react";
import type { FiringSource, FiringStatus } from "../../src/protocol/automations.ts";

const statuses: Record<FiringStatus, [word: string, icon: LucideIcon, tone: string]> = {
  waiting: ["Waiting", Hourglass, "text-muted"],
  running: ["Running", LoaderCircle, "text-accent *:animate-spin"],
  asking: ["Needs you", Hand, "text-warn"],
  done: ["Done", Check, "text-good"],
  quiet: ["Nothing to say", Minus, "text-muted"],
  failed: ["Failed", CircleAlert, "text-bad"],
  stopped: ["Stopped", CircleSlash, "text-muted"],
  skipped: ["Skipped", SkipForward, "text-muted"],
};

export const sources: Record<FiringSource, string> = {
  schedule: "On schedule",
  webhook: "By its webhook",
  task: "By a task",
  person: "Run by hand",
};

export function Status({ status }: { status: FiringStatus }): ReactNode {
  const [word, Icon, tone] = statuses[status];
  return (
    <span className={`inline-flex shrink-0 items-center gap-1.5 font-medium ${tone}`}>
      <Icon size={14} /> {word}
    </span>
  );
}
