import { HistoryIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isAudio, isImage, mediaTypeOf } from "../../src/protocol/media.ts";
import type { FileVersion } from "../../src/protocol/thread-files.ts";
import { api } from "../api/client.ts";
import { useAction, useList } from "../api/queries.ts";
import { useCanChange } from "../tasks/queries.ts";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { when } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { inThread } from "./addresses.ts";
import { Preview, Source } from "./preview.tsx";
import { useContent } from "./use-content.ts";

type Props = { threadId: string; path: string; onTakenBack(): void };

export function History(props: Props): ReactNode {
  const { threadId, path } = props;
  const query = useList<FileVersion>(`/conversations/${threadId}/versions?${new URLSearchParams({ path })}`, ["files"]);
  const [open, setOpen] = useState<string>();
  return (
    <Loaded query={query}>
      {(versions) =>
        versions.length === 0 ? (
          <Empty icon={HistoryIcon} title="This file has no history" />
        ) : (
          <ol aria-label="Versions" className="h-full overflow-y-auto">
            {versions.map(({ commit, summary, deleted, createdAt }, index) => (
              <li key={commit} className="border-b">
                <button
                  type="button"
                  disabled={deleted}
                  aria-expanded={commit === open}
                  onClick={() => setOpen(commit === open ? undefined : commit)}
                  className="flex h-9 w-full items-center gap-3 px-4 text-left text-sm -outline-offset-2 enabled:hover:bg-wash aria-expanded:bg-wash"
                >
                  <span className="flex-1 truncate">{summary}</span>
                  <span className="text-xs font-medium text-muted">{deleted ? "Deleted" : index === 0 && "Now"}</span>
                  <time dateTime={createdAt} className="shrink-0 text-xs text-muted">
                    {when(createdAt)}
                  </time>
                </button>
                {commit === open && <Version {...props} commit={commit} isNewest={index === 0} />}
              </li>
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}

function Version({
  threadId,
  path,
  commit,
  isNewest,
  onTakenBack,
}: Props & { commit: string; isNewest: boolean }): ReactNode {
  const addressOf = inThread(threadId);
  const takeBack = useAction(
    () => api("POST", `/conversations/${threadId}/versions/restore`, { path, commit }),
    "files",
  );
  const isMedia = isImage(path) || isAudio(path) || mediaTypeOf(path) === "application/pdf";
  const canChange = useCanChange();
  return (
    <div className="flex flex-col gap-2 p-3">
      <div className="h-64 overflow-hidden rounded-lg border bg-panel">
        <Loaded query={useContent(addressOf(path, { commit }))}>
          {(content) =>
            isMedia ? (
              <Preview path={path} content={content} source={addressOf(path, { commit, shown: "true" })} />
            ) : (
              <Source path={path} content={content} />
            )
          }
        </Loaded>
      </div>
      {takeBack.error && <Callout tone="bad">{takeBack.error.message}</Callout>}
      {canChange && !isNewest && (
        <Button
          className="self-start"
          busy={takeBack.isPending}
          onClick={() => takeBack.mutate(undefined, { onSuccess: onTakenBack })}
        >
          Go back to this version
        </Button>
      )}
    </div>
  );
}
