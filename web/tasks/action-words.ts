import { Archive, Ban, type LucideIcon, Play, RefreshCw, RotateCcw, Square, Undo2 } from "lucide-react";
import type { TaskAction } from "../../src/protocol/tasks.ts";

export const actionWords: Record<TaskAction, { name: string; icon: LucideIcon; does: string }> = {
  start: { name: "Start", icon: Play, does: "Puts it in line to start" },
  shelve: { name: "Move to backlog", icon: Archive, does: "Sets it aside, with its files" },
  stop: { name: "Stop", icon: Square, does: "Stops it and its subtasks until you resume" },
  resume: { name: "Resume", icon: Play, does: "Carries on from where it was held" },
  retry: { name: "Retry", icon: RefreshCw, does: "Starts a new run on the same files" },
  cancel: { name: "Cancel", icon: Ban, does: "Ends it and its subtasks, and keeps its files" },
  reopen: { name: "Reopen", icon: RotateCcw, does: "Gives it back to its agent" },
  revert: { name: "Revert", icon: Undo2, does: "Takes its changes back out of main" },
};
