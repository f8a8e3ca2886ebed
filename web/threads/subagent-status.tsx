import { Check, CircleSlash, Hand, LoaderCircle, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Delegate } from "../../src/protocol/threads.ts";

export const isAtWork = ({ status }: Pick<Delegate, "status">): boolean => status === "working" || status === "waiting";

export const statuses: Record<Delegate["status"], { word: string; tone: string; mark: ReactNode }> = {
  working: {
    word: "Working",
    tone: "text-muted",
    mark: <LoaderCircle size={14} className="animate-spin text-accent" />,
  },
  waiting: { word: "Needs you", tone: "text-warn", mark: <Hand size={14} className="text-warn" /> },
  done: { word: "Done", tone: "text-muted", mark: <Check size={14} className="text-good" /> },
  failed: { word: "Failed", tone: "text-bad", mark: <X size={14} className="text-bad" /> },
  stopped: { word: "Stopped", tone: "text-muted", mark: <CircleSlash size={14} className="text-muted" /> },
};
