import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import type { TaskDetail } from "../../src/protocol/tasks.ts";
import type { Diff } from "../../src/protocol/workspace.ts";
import { api } from "../api/client.ts";
import { useAction, useApi } from "../api/queries.ts";
import { useConversation } from "../chat/conversation-store.ts";
import { ConversationView } from "../chat/conversation-view.tsx";
import { openCardOf } from "../chat/rows.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { dollars, nameOf } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { useTitle } from "../ui/use-title.ts";
import { DiffView } from "./diff-view.tsx";
import { StatusMark } from "./status-mark.tsx";

export function TaskPage({ taskKey }: { taskKey: string }): ReactNode {
  return (
    <Loaded query={useApi<TaskDetail>(`/tasks/${taskKey}`, ["task", "usage"])}>
      {(task) => <TaskView task={task} />}
    </Loaded>
  );
}

function TaskView({ task }: { task: TaskDetail }): ReactNode {
  const { key, title, status, assignee } = task;
  useTitle(`${key} ${title}`);
  const showsChanges = useSearchParams()[0].get("tab") === "changes";
  const diff = useApi<Diff>(`/tasks/${key}/diff`, ["task", "files"]);
  const changed = diff.data?.files.length;
  const tabs = [
    { href: `/tasks/${key}`, label: "Log", current: !showsChanges },
    {
      href: `/tasks/${key}?tab=changes`,
      label: (
        <>Changes {changed ? <span className="ml-0.5 rounded-full bg-wash px-1.5 text-xs">{changed}</span> : null}</>
      ),
      current: showsChanges,
    },
  ];

  return (
    <div className="flex h-full flex-col overflow-y-auto">
      <div className="mx-auto flex w-full max-w-3xl flex-col gap-2.5 px-4 pt-5">
        <h1 className="line-clamp-2 text-lg font-semibold tracking-tight wrap-anywhere">{title}</h1>
        <div className="flex flex-wrap items-center gap-x-5 gap-y-1 text-sm text-muted">
          <StatusMark status={status} />
          <span className="flex items-center gap-1.5">
            <Monogram name={assignee} size="small" /> {nameOf(assignee)}
          </span>
          <span className="tabular-nums">{dollars(task.costMicros)}</span>
          {task.commit && (
            <Link href={`/projects/${task.project}/files`} className="link">
              Merged into main
            </Link>
          )}
        </div>
        {task.runs.slice(-1).map(({ conversationId }) => (
          <Outcome key={conversationId} task={task} conversationId={conversationId} />
        ))}
        <Tabs label="Task" tabs={tabs} />
      </div>
      <div className="min-h-64 flex-1 basis-0">
        {showsChanges ? <Loaded query={diff}>{(data) => <DiffView diff={data} />}</Loaded> : <RunLog task={task} />}
      </div>
    </div>
  );
}

function Outcome({ task: { status, note }, conversationId }: { task: TaskDetail; conversationId: string }): ReactNode {
  const resume = useAction(
    () => api("POST", `/conversations/${conversationId}/messages`, { text: "Carry on." }),
    "task",
  );
  const card = openCardOf(useConversation(conversationId)[0].entries);
  if (!note) return null;
  // A message would end the card unanswered.
  if (card)
    return (
      <Callout tone="warn">
        It is waiting for your {card.kind === "question" ? "answer" : "approval"}, at the end of its log.
      </Callout>
    );
  if (status === "done") return <Markdown text={note} />;
  return (
    <Callout tone="warn">
      <Markdown text={resume.error?.message ?? note} />
      <div className="mt-2 flex items-center gap-3 text-muted">
        <Button icon={Play} busy={resume.isPending} onClick={() => resume.mutate()} className="text-ink">
          Resume
        </Button>
        {status === "blocked" && "or answer below"}
      </div>
    </Callout>
  );
}

function NotStarted({ task: { dependsOn, description } }: { task: TaskDetail }): ReactNode {
  return (
    <div className="mx-auto flex max-w-3xl flex-col gap-4 p-4">
      {dependsOn.length > 0 && (
        <Callout>
          It starts when these are done:
          {dependsOn.map((key) => (
            <Link key={key} href={`/tasks/${key}`} className="link ml-2">
              {key}
            </Link>
          ))}
        </Callout>
      )}
      <Markdown text={description} />
    </div>
  );
}

function RunLog({ task }: { task: TaskDetail }): ReactNode {
  const run = task.runs.at(-1);
  if (!run) return <NotStarted task={task} />;
  const conversation = {
    id: run.conversationId,
    kind: "run" as const,
    agent: run.agent,
    agents: [run.agent],
    project: task.project,
    closed: task.status === "done",
  };
  return (
    <ConversationView
      key={run.id}
      conversation={conversation}
      prompt={`${task.status === "blocked" ? "Answer" : "Message"} ${nameOf(run.agent)}`}
    />
  );
}
