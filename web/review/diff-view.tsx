import { ChevronRight, FileDiff as FileDiffIcon, MessageSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Activity, Task } from "../../src/protocol/tasks.ts";
import type { Diff, FileDiff } from "../../src/protocol/workspace.ts";
import { Callout } from "../ui/callout.tsx";
import { count } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { Hunks } from "./hunks.tsx";

/** Past either of these a file starts closed, so that a large change opens at once. */
const mostOpenFiles = 20;
const mostOpenLines = 500;

type Props = { task: Task; comments: Activity[] };

export function DiffView({ diff, task, comments }: Props & { diff: Diff }): ReactNode {
  if (diff.files.length === 0)
    return (
      <div>
        <Empty icon={FileDiffIcon} title="No files have changed" />
      </div>
    );
  const sum = (field: "added" | "removed"): number => diff.files.reduce((total, file) => total + file[field], 0);
  return (
    <>
      <p className="flex items-center gap-2 text-sm text-muted">
        {count(diff.files.length, "file")} <Tally added={sum("added")} removed={sum("removed")} />
      </p>
      {diff.files.map((file, index) => (
        <FileChanges
          key={file.path}
          file={file}
          task={task}
          comments={comments.filter(({ line }) => line?.path === file.path)}
          startsOpen={index < mostOpenFiles && file.added + file.removed <= mostOpenLines}
        />
      ))}
      {diff.truncated && <Callout tone="warn">More files changed than can be shown here.</Callout>}
    </>
  );
}

function Tally({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <>
      <span className="text-xs tabular-nums text-good">+{added}</span>
      <span className="text-xs tabular-nums text-bad">−{removed}</span>
    </>
  );
}

function FileChanges({ file, startsOpen, task, comments }: Props & { file: FileDiff; startsOpen: boolean }): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  const instead = file.binary ? "A binary file." : file.patch === null ? "Too large to show." : "No lines changed.";
  return (
    <section aria-label={file.path} className="rounded-lg border">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-2 rounded-lg bg-panel px-3 py-2 text-left text-sm -outline-offset-2 aria-expanded:rounded-b-none"
      >
        <ChevronRight size={14} className={`shrink-0 text-muted ${open ? "rotate-90" : ""}`} />
        <span className="truncate font-medium">{file.oldPath ? `${file.oldPath} → ${file.path}` : file.path}</span>
        <span className="flex-1 text-xs text-muted">{file.change !== "modified" && file.change}</span>
        {comments.length > 0 && (
          <span className="mr-1 flex items-center gap-1 text-xs text-muted">
            <MessageSquare size={12} role="img" aria-label="Comments" /> {comments.length}
          </span>
        )}
        <Tally added={file.added} removed={file.removed} />
      </button>
      {open &&
        (file.patch ? (
          <Hunks file={file} task={task} comments={comments} />
        ) : (
          <p className="border-t px-3 py-2 text-sm text-muted">{instead}</p>
        ))}
    </section>
  );
}
