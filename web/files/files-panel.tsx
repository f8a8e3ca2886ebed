import { FilePlus, FolderUp, MousePointerClick, Upload } from "lucide-react";
import { type ChangeEvent, type DragEvent, type ReactNode, useRef, useState } from "react";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { isHiddenName, readDropped } from "../composer/dropped-files.ts";
import type { Picked } from "../composer/staged-files.ts";
import { useTarget } from "../rooms/use-target.ts";
import { useCanChange } from "../tasks/queries.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Form } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { stepFocus } from "../ui/step-focus.ts";
import { useStored } from "../ui/use-stored.ts";
import { onShow, openPathKey } from "./on-show.ts";
import { ThreadFile } from "./thread-file.tsx";
import { RemovedFiles, Tree } from "./tree.tsx";
import { uploadTo } from "./upload.ts";

/** A thread's files. Where there is room the tree stays beside the open file, and otherwise gives way to it. */
export function FilesPanel({ threadId }: { threadId: string }): ReactNode {
  const [openPath, open] = useStored(openPathKey(threadId));
  const canChange = useCanChange();
  const [dropInto, setDropInto] = useState<string>();
  const [isNaming, setNaming] = useState(false);
  const [tree, filePicker, folderPicker] = [
    useRef<HTMLElement>(null),
    useRef<HTMLInputElement>(null),
    useRef<HTMLInputElement>(null),
  ];
  const upload = useAction(
    async ({ folder = "", picked }: { folder?: string; picked: Picked[] | Promise<Picked[]> }) =>
      uploadTo(threadId, folder, await picked),
    "files",
  );

  function onPick({ target }: ChangeEvent<HTMLInputElement>): void {
    const picked = [...(target.files ?? [])]
      .filter(({ webkitRelativePath }) => !webkitRelativePath.split("/").slice(1).some(isHiddenName))
      .map((file) => ({ name: file.webkitRelativePath || file.name, file }));
    target.value = "";
    upload.mutate({ picked });
  }

  function folderUnder(event: DragEvent): string | undefined {
    if (!canChange || !event.dataTransfer.types.includes("Files")) return undefined;
    event.preventDefault();
    return (event.target as Element).closest<HTMLElement>("[data-folder]")?.dataset.folder ?? "";
  }

  function onDrop(event: DragEvent): void {
    setDropInto(undefined);
    const folder = folderUnder(event);
    if (folder === undefined) return;
    const picked = readDropped(event.dataTransfer, threadFileLimits.upload.files, (name, problem) => {
      throw new Error(`Nothing was uploaded. ${name}: ${problem}`);
    });
    upload.mutate({ folder, picked });
  }

  function closeFile(): void {
    const row = tree.current?.querySelector<HTMLElement>("[aria-current]");
    open("");
    onShow.set(null);
    requestAnimationFrame(() => row?.focus());
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the Upload buttons do the same from the keyboard
    <div
      className="@container relative flex h-full flex-col"
      onDragOver={(event) => setDropInto(folderUnder(event))}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setDropInto(undefined)
      }
      onDrop={onDrop}
    >
      {upload.error && (
        <div className="border-b p-2">
          <Callout tone="bad">{upload.error.message}</Callout>
        </div>
      )}
      <div className="flex min-h-0 flex-1">
        <nav
          ref={tree}
          aria-label="Tree"
          onKeyDown={(event) => stepFocus(event, "button[data-row]")}
          className={`flex w-full shrink-0 flex-col @2xl:w-52 @2xl:border-r ${openPath ? "@max-2xl:hidden" : ""}`}
        >
          {canChange && (
            <div className="flex h-10 shrink-0 items-center gap-0.5 px-2">
              <Button
                look="quiet"
                icon={Upload}
                busy={upload.isPending}
                className="mr-auto px-2!"
                onClick={() => filePicker.current?.click()}
              >
                Upload
              </Button>
              <IconButton icon={FolderUp} label="Upload a folder" onClick={() => folderPicker.current?.click()} />
              <IconButton icon={FilePlus} label="New file" onClick={() => setNaming(true)} />
              <input ref={filePicker} type="file" multiple hidden onChange={onPick} />
              <input ref={folderPicker} type="file" hidden onChange={onPick} {...{ webkitdirectory: "" }} />
            </div>
          )}
          <div className="min-h-0 flex-1 overflow-y-auto px-2 pb-2 first:pt-2">
            <Loaded query={useTarget({ id: threadId })}>
              {(thread) => (
                <>
                  <Tree thread={thread} openPath={openPath} onOpen={open} />
                  <RemovedFiles thread={thread} onOpen={open} />
                </>
              )}
            </Loaded>
          </div>
        </nav>
        <div className={`min-w-0 flex-1 ${openPath ? "" : "@max-2xl:hidden"}`}>
          {openPath ? (
            <ThreadFile key={openPath} threadId={threadId} path={openPath} onOpen={open} onClose={closeFile} />
          ) : (
            <Empty icon={MousePointerClick} title="Open a file">
              The agent is told which one you are looking at.
            </Empty>
          )}
        </div>
      </div>
      {dropInto !== undefined && (
        <p className="pointer-events-none absolute inset-2 flex items-end justify-center rounded-2xl border-2 border-dashed border-accent pb-4 font-medium text-accent">
          <span className="rounded-lg bg-page px-2">Drop to upload{dropInto && ` into ${dropInto}`}</span>
        </p>
      )}
      {isNaming && <NewFileDialog threadId={threadId} onMade={open} onClose={() => setNaming(false)} />}
    </div>
  );
}

function NewFileDialog({
  threadId,
  onMade,
  onClose,
}: {
  threadId: string;
  onMade(path: string): void;
  onClose(): void;
}): ReactNode {
  const create = useAction(async (path: string) => {
    await api("PUT", `/conversations/${threadId}/files`, { path, text: "", from: null });
    onMade(path);
    onClose();
  }, "files");
  return (
    <Dialog title="New file" onClose={onClose}>
      <Form
        onSubmit={({ path = "" }) => create.mutate(path.trim())}
        error={create.error}
        actions={
          <>
            <Button type="submit" look="primary" busy={create.isPending}>
              Create
            </Button>
            <Button onClick={onClose}>Cancel</Button>
          </>
        }
      >
        <Field name="path" label="Path" placeholder="notes/ideas.md" required autoComplete="off" />
      </Form>
    </Dialog>
  );
}
