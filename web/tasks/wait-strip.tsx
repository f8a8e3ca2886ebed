import { LoaderCircle, Reply } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TaskDetail } from "../../src/protocol/tasks.ts";
import type { ConversationState } from "../chat/conversation-state.ts";
import { useConversation } from "../chat/conversation-store.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { useCheckWait } from "../sandboxes/use-check-wait.ts";
import { Button } from "../ui/button.tsx";
import { nameOf } from "../ui/format.ts";
import { LinkButton, OutsideButton } from "../ui/link-button.tsx";
import { ActionButtons } from "./action-buttons.tsx";
import { commentBoxId } from "./comment-box.tsx";
import { OpenCard, openCardEntry } from "./open-card.tsx";
import { useCanChange } from "./queries.ts";
import { standingOf } from "./standing.ts";
import { StatusIcon } from "./status-mark.tsx";
import { hrefOf, type Tab } from "./tabs.ts";

const tones = {
  plain: "bg-panel",
  accent: "border-accent/30 bg-accent/6",
  warn: "border-warn/25 bg-warn/6",
  good: "border-good/25 bg-good/6",
};
const outputLines = 4;

type Props = { task: TaskDetail; tab: Tab };

/** What the task waits for, with the remedy beside it. The details are for the overview, and other tabs keep their room. */
export function WaitStrip({ task, tab }: Props): ReactNode {
  const current = task.runs.find(({ conversationId, closed }) => conversationId === task.runId && !closed);
  const consulted = task.runs.filter(({ role, closed }) => role === "consult" && !closed);
  return (
    <section aria-label="Where it stands" className="flex flex-col gap-2 text-sm">
      {current ? <WithRun task={task} tab={tab} runId={current.conversationId} /> : <Strip task={task} tab={tab} />}
      {tab === "overview" && consulted.map((run) => <Consulted key={run.id} task={task} run={run} />)}
    </section>
  );
}

function WithRun({ task, tab, runId }: Props & { runId: string }): ReactNode {
  const [{ entries, live }] = useConversation(runId);
  const entry = task.status === "blocked" ? openCardEntry(entries) : undefined;
  if (!entry) return <Strip task={task} tab={tab} live={live} />;
  // There is no Resume here, since it would end the card unanswered.
  return (
    <Box
      tone="warn"
      task={task}
      says={`It is waiting for your ${entry.card?.kind === "approval" ? "approval" : "answer"}.`}
      remedies={tab === "changes" && <LinkButton href={hrefOf(task.key, "overview")}>See what it asks</LinkButton>}
    >
      {tab === "overview" && <OpenCard runId={runId} entry={entry} />}
    </Box>
  );
}

function Strip({ task, tab, live }: Props & Partial<Pick<ConversationState, "live">>): ReactNode {
  const { tone, says, detail, tasks = [], leadsTo } = standingOf(task);
  const canChange = useCanChange();
  const checkWait = useCheckWait(task);
  const output = Object.values(live?.outputs ?? {})
    .at(-1)
    ?.trimEnd();
  const remedies = (
    <>
      {leadsTo === "changes" && tab !== "changes" && (
        <LinkButton look="primary" href={hrefOf(task.key, "changes")}>
          Review the changes
        </LinkButton>
      )}
      {leadsTo === "answer" && tab !== "overview" && (
        <LinkButton href={hrefOf(task.key, "overview")}>See why</LinkButton>
      )}
      {leadsTo === "answer" && tab === "overview" && canChange && (
        <Button icon={Reply} onClick={() => document.getElementById(commentBoxId)?.focus()}>
          Answer
        </Button>
      )}
      {leadsTo === "settings" && <LinkButton href={`/projects/${task.project}/settings`}>Project settings</LinkButton>}
      {leadsTo === "pull_request" && task.pullRequest && (
        <OutsideButton href={task.pullRequest}>Open the pull request</OutsideButton>
      )}
      <ActionButtons task={task} among={["start", "resume", "retry", "reopen"]} />
    </>
  );
  return (
    <Box tone={tone} task={task} says={says} remedies={remedies}>
      {detail && (tab === "overview" || task.status === "paused") && <Markdown text={detail} />}
      {tasks.length > 0 && (
        <p className="flex flex-wrap gap-x-3">
          {tasks.map((key) => (
            <Link key={key} href={`/tasks/${key}`} className="link">
              {key}
            </Link>
          ))}
        </p>
      )}
      {checkWait && <Doing>{checkWait}</Doing>}
      {live && tab !== "log" && <Doing>{live.stopping ? "Stopping" : (live.activity ?? "Working")}</Doing>}
      {output && tab === "overview" && (
        <pre className="truncate text-xs text-muted">{output.split("\n").slice(-outputLines).join("\n")}</pre>
      )}
    </Box>
  );
}

type BoxProps = { tone: keyof typeof tones; task: TaskDetail; says: string; remedies: ReactNode; children: ReactNode };

function Box({ tone, task, says, remedies, children }: BoxProps): ReactNode {
  return (
    <div
      className={`grid grid-cols-[minmax(0,1fr)] gap-x-3 rounded-xl border px-3 py-1.5 lg:grid-cols-[minmax(0,1fr)_auto] ${tones[tone]}`}
    >
      <p className="flex gap-2.5 py-1.5 font-medium [&>svg]:mt-0.5">
        <StatusIcon status={task.status} />
        <output>{says}</output>
      </p>
      <div className="col-span-full flex flex-col gap-1.5 pt-0.5 pb-1.5 wrap-anywhere empty:hidden sm:pl-6.25">
        {children}
      </div>
      <div className="flex flex-wrap items-start gap-1.5 empty:hidden max-lg:py-1.5 sm:max-lg:pl-6.25 lg:col-start-2 lg:row-start-1 lg:max-w-md">
        {remedies}
      </div>
    </div>
  );
}

function Doing({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex items-center gap-1.5 text-muted">
      <LoaderCircle size={13} className="shrink-0 animate-spin text-accent" />
      <span className="truncate">{children}</span>
    </p>
  );
}

/** An agent that a comment brought in. Its reply becomes a comment. */
function Consulted({ task, run }: { task: TaskDetail; run: TaskDetail["runs"][number] }): ReactNode {
  const entry = openCardEntry(useConversation(run.conversationId)[0].entries);
  return (
    <div className="flex flex-col gap-2 px-3">
      <Doing>
        <Link href={hrefOf(task.key, "log", run.id)} className="hover:underline">
          {nameOf(run.agent)} was brought in, and {entry ? "asks" : "is looking at it"}
        </Link>
      </Doing>
      {entry && <OpenCard runId={run.conversationId} entry={entry} />}
    </div>
  );
}
