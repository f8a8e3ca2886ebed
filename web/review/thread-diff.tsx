import { FileText, GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { useTarget } from "../rooms/use-target.ts";
import { IconButton } from "../ui/button.tsx";
import { DownloadButton } from "../ui/link-button.tsx";
import { Loaded } from "../ui/states.tsx";
import { DiffView } from "./diff-view.tsx";
import { archiveOf, SettleButtons, UpdateButton } from "./settle.tsx";
import { useChanges } from "./use-changes.ts";

type Props = { threadId: string; at?: string; onOpen(path: string): void };

/** A thread's changes, beside its chat. */
export function ThreadDiff({ threadId, at, onOpen }: Props): ReactNode {
  const { data: thread } = useTarget({ id: threadId });
  return (
    <Loaded query={useChanges(threadId, true)}>
      {(changes) =>
        thread && (
          <div className="flex h-full flex-col">
            <div className="flex min-h-0 flex-1 flex-col gap-3 overflow-y-auto p-3">
              <DiffView
                diff={changes}
                at={at}
                actions={(file) => (
                  <>
                    {file && (
                      <IconButton
                        icon={FileText}
                        label={`Open ${file.path}`}
                        className="size-7! [&>svg]:size-3.5"
                        onClick={() => onOpen(file.path)}
                      />
                    )}
                    <SettleButtons thread={thread} changes={changes} file={file} />
                  </>
                )}
              />
            </div>
            <div className="flex flex-col gap-2 border-t p-3">
              <p className="flex min-w-0 items-center gap-1.5 text-xs whitespace-nowrap text-muted">
                <GitBranch size={13} className="shrink-0" /> What you do not keep stays on
                <code title={changes.branch} className="truncate select-all">
                  {changes.branch}
                </code>
              </p>
              <div className="flex flex-wrap items-center gap-2">
                <DownloadButton href={archiveOf(thread)}>Download .zip</DownloadButton>
                {!changes.cannotKeep && <UpdateButton thread={thread} />}
              </div>
            </div>
          </div>
        )
      }
    </Loaded>
  );
}
