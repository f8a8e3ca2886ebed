import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, Circle, CircleCheck, CircleDot, CircleSlash } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import type { Todo } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";

const marks: Record<Todo["status"], ReactNode> = {
  open: <Circle size={14} role="img" aria-label="To do" className="text-muted" />,
  doing: <CircleDot size={14} role="img" aria-label="Under way" className="text-accent" />,
  done: <CircleCheck size={14} role="img" aria-label="Done" className="text-good" />,
  dropped: <CircleSlash size={14} role="img" aria-label="Dropped" className="text-muted" />,
};

type Props = { conversationId: string; entries: Entry[]; earlier?: Entry };

/** One line above the composer while any item is open, and once finished until the person's next message. */
export function TodoList({ conversationId, entries, earlier }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const newest = entries.findLast(({ todos }) => todos);
  const path = `/conversations/${conversationId}/todos?before=${(earlier?.seq ?? 0) + 1}`;
  const isFurtherBack = !newest && earlier !== undefined;
  const fetched = useQuery({
    queryKey: [path],
    queryFn: () => api<List<Todo>>("GET", path),
    enabled: isFurtherBack,
    placeholderData: keepPreviousData,
  });
  const todos = newest?.todos ?? (isFurtherBack ? fetched.data?.items : undefined) ?? [];
  const next = todos.find(({ status }) => status === "doing") ?? todos.find(({ status }) => status === "open");
  const isRecent = newest && !entries.some(({ seq, author }) => seq > newest.seq && author.kind === "person");
  if (todos.length === 0 || !(next || isRecent)) return null;
  const counted = todos.filter(({ status }) => status !== "dropped");
  return (
    <section aria-label="To-do list" className="mb-1.5 rounded-xl border bg-panel text-sm">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="flex h-8.5 w-full items-center gap-2 rounded-xl px-3 text-left"
      >
        <ChevronRight size={14} className={`shrink-0 text-muted transition-transform ${isOpen ? "rotate-90" : ""}`} />
        <span className="shrink-0 font-medium tabular-nums">
          {counted.filter(({ status }) => status === "done").length} of {counted.length} done
        </span>{" "}
        {!isOpen && <span className="truncate text-muted">{next?.text}</span>}
      </button>
      {isOpen && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, and the keys must reach it
        <ol tabIndex={0} className="flex max-h-[30dvh] flex-col gap-1.5 overflow-y-auto px-3 pb-2.5">
          {todos.map(({ text, status, note }, index) => (
            <li key={String(index)} className="flex gap-2">
              <span className="mt-0.75 shrink-0">{marks[status]}</span>
              <span className="min-w-0 wrap-anywhere">
                <span className={status === "dropped" ? "text-muted line-through" : ""}>{text}</span>
                {note && <span className="block text-xs text-muted">{note}</span>}
              </span>
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}
