import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { TaskDetail } from "../../src/protocol/tasks.ts";
import { useApi } from "../api/queries.ts";
import { AskAboutTask } from "../chat/ask-about.tsx";
import { AttachmentList } from "../chat/attachment-list.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { Changes } from "../review/changes.tsx";
import { nameOf } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { useTitle } from "../ui/use-title.ts";
import { ActionButtons } from "./action-buttons.tsx";
import { CommentBox, commentBoxId } from "./comment-box.tsx";
import { History } from "./history.tsx";
import { Properties } from "./properties.tsx";
import { useCanChange } from "./queries.ts";
import { Relations } from "./relations.tsx";
import { RunLogs } from "./run-logs.tsx";
import { hrefOf, type Tab, tabNames } from "./tabs.ts";
import { TextEdit } from "./text-edit.tsx";
import { WaitStrip } from "./wait-strip.tsx";

const pageWidth = "mx-auto w-full max-w-5xl px-5 max-sm:px-3";

export function TaskPage({ taskKey }: { taskKey: string }): ReactNode {
  return (
    <Loaded query={useApi<TaskDetail>(`/tasks/${taskKey}`, ["task", "usage"])}>
      {(task) => <TaskView key={task.key} task={task} />}
    </Loaded>
  );
}

function TaskView({ task }: { task: TaskDetail }): ReactNode {
  const { key, title } = task;
  useTitle(`${key} ${title}`);
  const asked = useSearchParams()[0].get("tab");
  const all = Object.keys(tabNames) as Tab[];
  const tab = all.find((name) => name === asked) ?? "overview";

  return (
    <div className="relative flex h-full flex-col overflow-y-auto">
      <div className={`flex flex-col gap-3 pt-4 ${pageWidth}`}>
        <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
          <div className="min-w-0 flex-1 basis-80 pt-1">
            <TextEdit task={task} field="title">
              <h1 className="text-lg font-semibold tracking-tight wrap-anywhere">{title}</h1>
            </TextEdit>
          </div>
          <div className="flex max-w-full flex-wrap items-center gap-1 empty:hidden">
            <AskAboutTask taskKey={key} title={title} />
            <ActionButtons task={task} among={["shelve", "cancel", "stop", "revert"]} />
          </div>
        </div>
        <WaitStrip task={task} tab={tab} />
        <Tabs
          label="Task"
          tabs={all.map((name) => ({ href: hrefOf(key, name), label: tabNames[name], current: name === tab }))}
        />
      </div>
      {tab === "log" ? (
        <div className="min-h-96 flex-1 basis-0">
          <RunLogs task={task} />
        </div>
      ) : (
        <div className={`flex-1 pt-4 ${pageWidth}`}>
          {tab === "changes" ? <Changes task={task} /> : <Overview task={task} />}
        </div>
      )}
    </div>
  );
}

function Overview({ task }: { task: TaskDetail }): ReactNode {
  const canChange = useCanChange();
  const isAsked = task.status === "blocked" && !task.stage;
  return (
    <div className="grid gap-x-8 gap-y-5 pb-8 lg:grid-cols-[minmax(0,1fr)_15rem] lg:grid-rows-[auto_1fr]">
      <div className="flex min-w-0 flex-col gap-4 pt-1.5">
        <TextEdit task={task} field="description">
          {task.description ? <Markdown text={task.description} /> : <p className="text-muted">No description.</p>}
        </TextEdit>
        <AttachmentList files={task.attachments} />
        <Relations task={task} />
      </div>
      <div className="min-w-0 max-lg:border-t max-lg:pt-3 lg:row-span-2">
        <Properties task={task} />
      </div>
      <div className="flex min-w-0 flex-col gap-4 border-t pt-4">
        <h2 className="text-sm font-medium">History</h2>
        <History task={task} />
        {canChange && (
          <CommentBox
            id={commentBoxId}
            task={task}
            label={isAsked ? `Answer ${nameOf(task.assignee)}` : "Leave a comment"}
          />
        )}
      </div>
    </div>
  );
}
