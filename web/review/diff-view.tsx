import { ChevronRight, FileDiff as FileDiffIcon, MessageSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Activity, Task } from "../../src/protocol/tasks.ts";
import type { Diff, FileDiff } from "../../src/protocol/workspace.ts";
import { Callout } from "../ui/callout.tsx";
import { count } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { Hunks } from "./hunks.tsx";
import { Tally } from "./tally.tsx";

/** Past either of these a file starts closed, so that a large change opens at once. */
const mostOpenFiles = 20;
const mostOpenLines = 500;

/** `actions` gives the buttons for one file, and without a file those for all. */
type Props = { task?: Task; comments?: Activity[]; actions?(file?: FileDiff): ReactNode };

/** With `at`, it opens at that file. */
export function DiffView({ diff, at, task, comments = [], actions }: Props & { diff: Diff; at?: string }): ReactNode {
  if (diff.files.length === 0)
    return (
      <div>
        <Empty icon={FileDiffIcon} title="No files have changed" />
      </div>
    );
  return (
    <>
      <div className="flex items-center gap-1">
        <p className="flex flex-1 items-center gap-2 text-sm text-muted">
          {count(diff.files.length, "file")} <Tally files={diff.files} />
        </p>
        {actions?.()}
      </div>
      {diff.files.map((file, index) => (
        <FileChanges
          key={file.path}
          file={file}
          task={task}
          actions={actions}
          comments={comments.filter(({ line }) => line?.path === file.path)}
          isSought={file.path === at}
          startsOpen={index < mostOpenFiles && file.added + file.removed <= mostOpenLines}
        />
      ))}
      {diff.truncated && <Callout tone="warn">More files changed than can be shown here.</Callout>}
    </>
  );
}

const bringIntoView = (element: HTMLElement | null): void => void element?.scrollIntoView({ block: "nearest" });

type FileProps = Props & { file: FileDiff; startsOpen: boolean; isSought: boolean };

function FileChanges({ file, startsOpen, isSought, task, comments = [], actions }: FileProps): ReactNode {
  const [open, setOpen] = useState(startsOpen || isSought);
  const instead = file.binary ? "A binary file." : file.patch === null ? "Too large to show." : "No lines changed.";
  return (
    <section ref={isSought ? bringIntoView : undefined} aria-label={file.path} className="rounded-lg border">
      <div className={`flex items-center rounded-lg bg-panel ${open ? "rounded-b-none" : ""} ${actions ? "pr-1" : ""}`}>
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className="flex min-w-0 flex-1 items-center gap-2 rounded-lg px-3 py-2 text-left text-sm -outline-offset-2"
        >
          <ChevronRight size={14} className={`shrink-0 text-muted ${open ? "rotate-90" : ""}`} />
          <span className="truncate font-medium">{file.oldPath ? `${file.oldPath} → ${file.path}` : file.path}</span>
          <span className="flex-1 text-xs text-muted">{file.change !== "modified" && file.change}</span>
          {comments.length > 0 && (
            <span className="mr-1 flex items-center gap-1 text-xs text-muted">
              <MessageSquare size={12} role="img" aria-label="Comments" /> {comments.length}
            </span>
          )}
          {!file.binary && <Tally files={[file]} />}
        </button>
        {actions?.(file)}
      </div>
      {open &&
        (file.patch ? (
          <Hunks file={file} task={task} comments={comments} />
        ) : (
          <p className="border-t px-3 py-2 text-sm text-muted">{instead}</p>
        ))}
    </section>
  );
}
