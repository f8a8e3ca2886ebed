import { ChevronRight, CircleCheck, CirclePlus, Eye, Hand } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Receipt } from "../../src/protocol/chat.ts";
import { Markdown } from "../markdown/markdown.tsx";

const marks: Record<Receipt["kind"], ReactNode> = {
  created: <CirclePlus size={16} className="shrink-0 text-muted" />,
  completed: <CircleCheck size={16} className="shrink-0 text-good" />,
  review: <Eye size={16} className="shrink-0 text-warn" />,
  blocked: <Hand size={16} className="shrink-0 text-warn" />,
};

export function ReceiptCard({ text, receipt }: { text: string; receipt: Receipt }): ReactNode {
  return (
    <div
      className={`overflow-hidden rounded-lg border bg-raised text-sm ${receipt.kind === "blocked" ? "border-warn/40" : ""}`}
    >
      <Link
        href={`/tasks/${receipt.taskKey}`}
        className="flex items-center gap-2.5 px-3 py-2 -outline-offset-2 hover:bg-wash"
      >
        {marks[receipt.kind]}
        <span className="shrink-0 font-medium">{text}</span>
        <span className="flex-1 truncate text-muted">{receipt.title}</span>
        <ChevronRight size={14} className="shrink-0 text-muted" />
      </Link>
      {receipt.detail && (
        <div className="border-t py-2.5 pr-3 pl-9.5">
          <Markdown text={receipt.detail} />
        </div>
      )}
    </div>
  );
}
