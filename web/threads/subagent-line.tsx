import { ArrowUpRight, ChevronRight, PanelRightOpen, Square } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Link } from "wouter";
import type { Entry } from "../../src/protocol/chat.ts";
import type { Delegate, DelegateEvent, DelegateOutcome } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";
import { useAction, useAgentsOf } from "../api/queries.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { IconButton } from "../ui/button.tsx";
import { count, duration, nameOf } from "../ui/format.ts";
import { usePaneOf } from "./pane.ts";
import { threadPath } from "./place.ts";
import { isAtWork, statuses } from "./subagent-status.tsx";
import { Batch } from "./subagent-strip.tsx";
import { openAlongside, Transcript } from "./subagent-view.tsx";
import { useThread } from "./thread-context.ts";

/** Long enough to see how it ended. */
const lingerMs = 2500;

const small = "h-7! w-7! [&>svg]:size-3.5";

/** A fork has the line of a subagent that is not its own, and knows of it only what its report says. */
export function SubagentLine({ sent }: { sent: DelegateEvent }): ReactNode {
  const { thread, delegates, reports } = useThread();
  const { id, title } = sent;
  const [delegate, report] = [delegates.find((one) => one.id === id), reports.get(id)];
  const status = delegate?.status ?? (report?.delegate?.event as DelegateOutcome | undefined);
  const atWork = Boolean(delegate && isAtWork(delegate));
  const stop = useAction(() => api("POST", `/conversations/${id}/stop`), "delegate");
  const isAlongside = usePaneOf(thread.id)?.name === id;
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = !isAlongside && (chosen ?? status === "waiting");

  // It folds away soon after it ends, unless the person is in it.
  const box = useRef<HTMLElement>(null);
  const wasAtWork = useRef(atWork);
  useEffect(() => {
    const hasEnded = wasAtWork.current && !atWork;
    wasAtWork.current = atWork;
    if (!hasEnded) return;
    const timer = setTimeout(
      () => box.current?.matches(":hover, :has(textarea:focus)") || setChosen(undefined),
      lingerMs,
    );
    return () => clearTimeout(timer);
  }, [atWork]);

  function toggle(): void {
    flushSync(() => setChosen(!isOpen));
    // A log that keeps to its end would push it up, out of sight. That happens in the next frame.
    requestAnimationFrame(() => setTimeout(() => box.current?.scrollIntoView({ block: "nearest" })));
  }

  const problem = stop.error?.message ?? (status === "failed" && report?.text.split("\n\n")[0]);
  return (
    <section
      ref={box}
      aria-label={`Subagent: ${title}`}
      className={`scroll-my-3 rounded-xl border text-sm ${isOpen ? "max-md:-ml-9.5" : ""} ${status === "waiting" ? "border-warn/40" : ""}`}
    >
      <div className="flex items-center pr-1">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={toggle}
          className="flex min-h-9 min-w-0 flex-1 items-center gap-2 rounded-xl py-1 pr-1 pl-3 text-left"
        >
          <span className="shrink-0">
            {status ? statuses[status].mark : <ChevronRight size={14} className="text-muted" />}
          </span>
          <span className="flex min-w-0 flex-1 flex-wrap items-baseline justify-between gap-x-3">
            <span className="truncate font-medium">{title}</span>{" "}
            <span className="text-xs text-muted tabular-nums">
              {delegate && <Facts delegate={delegate} />}
              {status && <span className={statuses[status].tone}>{statuses[status].word}</span>}
            </span>
          </span>
        </button>
        {atWork && (
          <IconButton
            icon={Square}
            label="Stop this subagent"
            busy={stop.isPending}
            onClick={() => stop.mutate()}
            className="h-7! w-7! [&>svg]:size-2.5 [&>svg]:fill-current"
          />
        )}
        <IconButton
          icon={PanelRightOpen}
          label="Open alongside"
          onClick={() => openAlongside(thread.id, sent)}
          className={small}
        />
        {delegate?.kind === "thread" && (
          <Link
            href={threadPath(id)}
            aria-label="Open the linked thread"
            title="Open the linked thread"
            className="grid size-7 shrink-0 place-items-center rounded-lg text-muted hover:bg-wash hover:text-ink"
          >
            <ArrowUpRight size={14} />
          </Link>
        )}
      </div>
      {problem && <p className="line-clamp-4 pr-3 mb-2 pl-8.5 text-bad wrap-anywhere">{problem}</p>}
      {isOpen && (
        <div className="h-[min(28rem,50dvh)] border-t bg-panel text-base last:rounded-b-xl">
          <Transcript id={id} />
        </div>
      )}
      {isOpen && delegate?.changes && !atWork && (
        <div className="border-t">
          <Batch delegate={delegate} />
        </div>
      )}
    </section>
  );
}

function Facts({ delegate: { kind, project, agent, steps, startedAt, endedAt } }: { delegate: Delegate }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (endedAt) return;
    const clock = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(clock);
  }, [endedAt]);
  const name = useAgentsOf({ project, agents: [agent] })[0]?.name ?? nameOf(agent);
  const seconds = Math.max(1, ((endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt)) / 1000);
  return `${kind === "thread" ? `${name} of ${project}` : name} · ${count(steps, "step")} · ${duration(seconds)} · `;
}

/** What a subagent told the agent. It is the agent's to read, so it stays folded. */
export function Report({ entry, of: { title } }: { entry: Entry; of: DelegateEvent }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div className="text-sm">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="flex max-w-full items-center gap-1 rounded-sm text-muted hover:text-ink"
      >
        <ChevronRight size={14} className={`shrink-0 transition-transform ${isOpen ? "rotate-90" : ""}`} />
        <span className="truncate">Report from “{title}”</span>
      </button>
      {isOpen && (
        <div className="mt-1 ml-1.5 border-l pl-3">
          <Markdown text={entry.text} />
        </div>
      )}
    </div>
  );
}
