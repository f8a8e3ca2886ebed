import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import type { RunRole, TaskDetail } from "../../src/protocol/tasks.ts";
import { ConversationView } from "../chat/conversation-view.tsx";
import { dollars, nameOf, when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";
import { Empty } from "../ui/states.tsx";
import { useCanChange } from "./queries.ts";
import { hrefOf } from "./tabs.ts";

const roleNames: Record<RunRole, string> = { work: "work", review: "review", consult: "mentioned" };

/** Until a run is picked, it follows whichever has the task. */
export function RunLogs({ task }: { task: TaskDetail }): ReactNode {
  const { key, runs } = task;
  const picked = useSearchParams()[0].get("run");
  const canChange = useCanChange();
  const run =
    runs.find(({ id }) => id === picked) ??
    runs.find(({ conversationId }) => conversationId === task.runId) ??
    runs.at(-1);
  if (!run) return <Empty icon={ScrollText} title="No agent has worked on it yet" />;

  const { conversationId: id, agent } = run;
  return (
    <div className="flex h-full flex-col">
      <nav
        aria-label="Runs"
        className="mx-auto flex w-full max-w-5xl shrink-0 gap-1.5 overflow-x-auto px-5 py-2.5 max-sm:px-3"
      >
        {runs.map((one) => (
          <Link
            key={one.id}
            href={hrefOf(key, "log", one.id)}
            replace
            title={when(one.createdAt)}
            aria-current={one === run || undefined}
            className={`flex h-8 shrink-0 items-center gap-1.5 rounded-lg border px-2 text-sm ${one === run ? "border-edge bg-wash" : "hover:bg-panel"}`}
          >
            <Monogram name={one.agent} size="small" />
            <span className="font-medium">{nameOf(one.agent)}</span>{" "}
            <span className="text-xs text-muted tabular-nums">
              {roleNames[one.role]} · {dollars(one.costMicros)}
            </span>
          </Link>
        ))}
      </nav>
      <div className="min-h-0 flex-1">
        <ConversationView
          key={id}
          prompt={`Message ${nameOf(agent)}`}
          conversation={{
            id,
            kind: "run",
            agent,
            agents: [agent],
            project: task.project,
            closed: run.closed || !canChange,
          }}
        />
      </div>
    </div>
  );
}
