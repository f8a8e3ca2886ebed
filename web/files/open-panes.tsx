import { FolderOpen } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../../src/protocol/chat.ts";
import { LocalFilesContext } from "../markdown/local-files.tsx";
import { lazily } from "../shell/lazily.tsx";
import { type Pane, pane, usePaneOf } from "../threads/pane.ts";
import { isNewThread, threadPath } from "../threads/place.ts";
import { IconButton } from "../ui/button.tsx";
import { writeStored } from "../ui/use-stored.ts";
import { inThread } from "./addresses.ts";
import { openPathKey } from "./on-show.ts";

// The ways into the Files panel and the diff, whose code is fetched only when one is taken.

const FilesPanel = lazily(async () => (await import("./files-panel.tsx")).FilesPanel);
const ThreadDiff = lazily(async () => (await import("../review/thread-diff.tsx")).ThreadDiff);

/** The dock has no room for a pane, so from there it opens on the thread's page. */
function show(shown: Pane): void {
  pane.set(shown);
  if (location.pathname !== threadPath(shown.threadId)) navigate(threadPath(shown.threadId));
}

export function showFiles(threadId: string, path?: string): void {
  if (path) writeStored(openPathKey(threadId), path);
  show({ threadId, name: "files", title: "Files", content: <FilesPanel key={threadId} threadId={threadId} /> });
}

/** With `path`, it opens at that file. */
export function showDiff(threadId: string, path?: string): void {
  show({
    threadId,
    name: "diff",
    title: "Changes",
    content: <ThreadDiff key={path} threadId={threadId} at={path} onOpen={(file) => showFiles(threadId, file)} />,
  });
}

export function FilesButton({ thread: { id } }: { thread: Conversation }): ReactNode {
  const isOpen = usePaneOf(id)?.name === "files";
  return (
    <IconButton
      icon={FolderOpen}
      label="Files"
      aria-pressed={isOpen}
      className="aria-pressed:bg-wash aria-pressed:text-ink"
      onClick={() => (isOpen ? pane.set(null) : showFiles(id))}
    />
  );
}

type Props = { threadId: string; children: ReactNode };

/** Markdown inside it links to the thread's files, and shows its pictures and sounds. */
export function WithThreadFiles({ threadId, children }: Props): ReactNode {
  const files = useMemo(
    () => ({ threadId, folder: "", addressOf: inThread(threadId), open: (path: string) => showFiles(threadId, path) }),
    [threadId],
  );
  return <LocalFilesContext value={isNewThread(threadId) ? null : files}>{children}</LocalFilesContext>;
}
