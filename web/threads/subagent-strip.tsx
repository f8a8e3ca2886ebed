import { GitMerge } from "lucide-react";
import type { ReactNode } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { Delegate } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { useRights } from "../org/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dismiss } from "../ui/dismiss.tsx";
import { count } from "../ui/format.ts";
import { useStoredJson } from "../ui/use-stored.ts";
import { isAtWork, statuses } from "./subagent-status.tsx";
import { openAlongside } from "./subagent-view.tsx";
import { useThread } from "./thread-context.ts";

const line = "flex min-h-8.5 items-center gap-2 pr-1 pl-3";

const batchWords = { pending: "changed files", applied: "· changes applied", undone: "· changes undone" };

/**
 * Above the composer, since a subagent's own line may be far up the log: who waits for the person, and whose changes
 * wait to be applied. A batch that is settled stays until the person's next message.
 */
export function SubagentStrip({ entries }: { entries: Entry[] }): ReactNode {
  const { thread, delegates } = useThread();
  const { focus } = useSurroundings();
  const [hidden = [], setHidden] = useStoredJson<string[]>(`hidden-batches:${thread.id}`);
  const since = entries.slice(entries.findLastIndex(({ author }) => author.kind === "person") + 1);
  const nameOf = ({ id, endedAt, changes }: Delegate): string => `${id} ${endedAt} ${changes}`;
  const batches = delegates.filter(
    (one) =>
      one.changes &&
      !isAtWork(one) &&
      !hidden.includes(nameOf(one)) &&
      (one.changes === "pending" || since.some(({ delegate }) => delegate?.id === one.id)),
  );
  const waiting = delegates.filter(({ status }) => status === "waiting");
  const working = delegates.filter(({ status }) => status === "working");
  if (batches.length + waiting.length + working.length === 0) return null;
  return (
    <section
      aria-label="Subagents"
      className="mb-1.5 max-h-[22dvh] divide-y overflow-y-auto rounded-xl border bg-panel text-sm"
    >
      {waiting.map((one) => (
        <div key={one.id} className={line}>
          <span className="shrink-0">{statuses.waiting.mark}</span>
          <Named title={one.title}>needs you</Named>
          <Button className="h-6.5! px-2!" onClick={() => openAlongside(thread.id, one)}>
            Open
          </Button>
        </div>
      ))}
      {batches.map((one) => (
        <Batch key={one.id} delegate={one}>
          <Dismiss
            label={`Hide ${one.title}`}
            onClick={() => {
              setHidden([...hidden, nameOf(one)]);
              focus();
            }}
          />
        </Batch>
      ))}
      {working.length > 0 && (
        <p className={`${line} text-muted`}>
          <span className="flex shrink-0 items-center gap-2">
            {statuses.working.mark} {count(working.length, "subagent")} at work
          </span>
          <span className="flex min-w-0 overflow-x-auto">
            {working.map((one) => (
              <button
                key={one.id}
                type="button"
                title="Open alongside"
                onClick={() => openAlongside(thread.id, one)}
                className="h-6.5 max-w-44 shrink-0 truncate rounded-md px-2 text-ink -outline-offset-2 hover:bg-wash"
              >
                {one.title}
              </button>
            ))}
          </span>
        </p>
      )}
    </section>
  );
}

function Named({ title, children }: { title: string; children: string }): ReactNode {
  return (
    <p className="flex min-w-0 flex-1 gap-1">
      <span className="truncate font-medium">{title}</span> <span className="shrink-0 text-muted">{children}</span>
    </p>
  );
}

/** All that a subagent changed goes into the thread's files, or comes out again, in one step. */
export function Batch({ delegate, children }: { delegate: Delegate; children?: ReactNode }): ReactNode {
  const { id, title, changes = "pending" } = delegate;
  const { thread, isReplying } = useThread();
  const { mayChange } = useRights();
  const action = changes === "applied" ? "undo" : "apply";
  const settle = useAction(() => api("POST", `/conversations/${thread.id}/delegates/${id}/${action}`), "delegate");
  return (
    <div>
      <div className={line}>
        <GitMerge size={14} className="shrink-0 text-muted" />
        <Named title={title}>{batchWords[changes]}</Named>
        {mayChange && (
          <Button
            className="h-6.5! px-2!"
            disabled={isReplying}
            title={isReplying ? "Wait for the reply to end" : undefined}
            busy={settle.isPending}
            onClick={() => settle.mutate()}
          >
            {action === "undo" ? "Undo" : "Apply"}
          </Button>
        )}
        {children}
      </div>
      {settle.error && (
        <p role="alert" className="pr-3 pb-2 pl-8.5 text-bad wrap-anywhere">
          {settle.error.message}
        </p>
      )}
    </div>
  );
}
