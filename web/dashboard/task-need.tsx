import { CirclePause, ExternalLink, Eye, GitPullRequest, Hand, type LucideIcon, Play } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskNeed } from "../../src/protocol/overview.ts";
import type { Task } from "../../src/protocol/tasks.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { nameOf } from "../ui/format.ts";
import { NeedHeading } from "./need-heading.tsx";
import { ReplyBox } from "./reply-box.tsx";
import { VerdictForm } from "./verdict-form.tsx";

const headings: Record<TaskNeed["kind"], { icon: LucideIcon; label(agent: string): string }> = {
  blocked: { icon: Hand, label: (agent) => `${agent} is blocked` },
  paused: { icon: CirclePause, label: () => "Paused" },
  verdict: { icon: Eye, label: (agent) => `${agent} asks for your review` },
  pull_request: { icon: GitPullRequest, label: () => "A pull request is open" },
};

export function TaskNeedView({ need: { kind, task, summary, changes } }: { need: TaskNeed }): ReactNode {
  const { icon, label } = headings[kind];
  const { key, title, note, stage, updatedAt, pullRequest } = task;
  // These wait for a decision, and no agent is there to be answered.
  const isResumed = kind === "paused" || stage === "dependency" || stage === "trial";
  return (
    <li className="flex flex-col gap-3 rounded-xl border bg-raised p-4">
      <NeedHeading
        icon={icon}
        label={label(nameOf(task.assignee))}
        at={updatedAt}
        href={`/tasks/${key}`}
        code={key}
        title={title}
      />
      {summary && <Words text={summary} />}
      {note &&
        kind !== "pull_request" &&
        (summary ? stage === "disputed" && <Callout tone="warn">{note}</Callout> : <Words text={note} />)}
      {isResumed ? <Resume task={task} /> : kind === "blocked" && <Answer task={task} />}
      {kind === "verdict" && <VerdictForm key={task.submitted} task={task} changes={changes} />}
      {kind === "pull_request" && pullRequest && (
        <a href={pullRequest} target="_blank" rel="noreferrer" className="link flex w-fit items-center gap-1.5 text-sm">
          Open the pull request <ExternalLink size={13} />
        </a>
      )}
    </li>
  );
}

function Words({ text }: { text: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a long one
    <div tabIndex={0} className="max-h-56 overflow-y-auto text-sm">
      <Markdown text={text} />
    </div>
  );
}

function Resume({ task: { key } }: { task: Task }): ReactNode {
  const resume = useAction(() => api("POST", `/tasks/${key}/resume`), "task");
  return (
    <>
      {resume.error && <Callout tone="bad">{resume.error.message}</Callout>}
      <Button icon={Play} busy={resume.isPending} onClick={() => resume.mutate()} className="w-fit">
        Resume
      </Button>
    </>
  );
}

function Answer({ task: { key, assignee } }: { task: Task }): ReactNode {
  const comment = (text: string): Promise<void> => api("POST", `/tasks/${key}/comments`, { text });
  return <ReplyBox draftKey={`reply:${key}`} label={`Answer ${nameOf(assignee)}`} action="Reply" onSend={comment} />;
}
