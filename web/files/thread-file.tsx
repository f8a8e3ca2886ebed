import { ArrowLeft, AtSign, Download, FileX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { baseName } from "../../src/protocol/file-names.ts";
import { threadFileLimits } from "../../src/protocol/thread-file-limits.ts";
import { addReferences, draggable } from "../composer/references.ts";
import { LocalFilesContext } from "../markdown/local-files.tsx";
import { useCanChange } from "../tasks/queries.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { isNarrow } from "../ui/device.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { folderOf, inThread } from "./addresses.ts";
import { Editor } from "./editor.tsx";
import { History } from "./history.tsx";
import { noteOnShow, onShow } from "./on-show.ts";
import { hasPreview, Preview, Source } from "./preview.tsx";
import { type Content, useContent } from "./use-content.ts";
import { type Edit, useEdit } from "./use-edit.ts";

type Props = { threadId: string; path: string };

/** One file in the panel: how it looks, its text, and its history. */
export function ThreadFile({
  threadId,
  path,
  onOpen,
  onClose,
}: Props & { onOpen(path: string): void; onClose(): void }): ReactNode {
  const url = inThread(threadId)(path);
  const reference = { kind: "file", path } as const;
  return (
    <section aria-label={path} className="flex h-full flex-col">
      <div className="flex h-10 shrink-0 items-center gap-0.5 px-2">
        <IconButton icon={ArrowLeft} label="Close the file" onClick={onClose} />
        <h3 title={path} className="min-w-0 flex-1 truncate text-sm font-medium" {...draggable(reference)}>
          {folderOf(path) && <span className="font-normal text-muted">{folderOf(path)}/</span>}
          {baseName(path)}
        </h3>
        <IconButton
          icon={AtSign}
          label="Refer to it in the message"
          onClick={() => addReferences(threadId, [reference])}
        />
        <a
          href={url}
          download={baseName(path)}
          aria-label="Download"
          title="Download"
          className="grid size-8 place-items-center rounded-lg text-muted hover:bg-wash hover:text-ink"
        >
          <Download size={17} />
        </a>
      </div>
      <LocalFilesContext value={{ threadId, folder: folderOf(path), addressOf: inThread(threadId), open: onOpen }}>
        <Loaded query={useContent(url)}>
          {(content) => <Views threadId={threadId} path={path} content={content} />}
        </Loaded>
      </LocalFilesContext>
    </section>
  );
}

function whyReadOnly({ exact, size }: Content): string | undefined {
  if (exact === undefined) return "This file is not in UTF-8, so it cannot be edited here without damage.";
  if (size > threadFileLimits.editBytes)
    return `The editor takes files of up to ${threadFileLimits.editBytes / 2 ** 20} MB.`;
  return undefined;
}

function Views({ threadId, path, content }: Props & { content: Content }): ReactNode {
  const edit = useEdit(threadId, path, content);
  const { unsaved, save } = edit;
  const canChange = useCanChange();
  const text = unsaved?.text ?? content.text;
  const views = [hasPreview(path) && "Preview", (text !== undefined || !hasPreview(path)) && "Text", "History"];
  const [picked, setPicked] = useState(unsaved ? "Text" : "");
  const view = views.includes(picked) ? picked : views.find(Boolean);
  const [hasEdits, isThere] = [Boolean(unsaved), content.version !== null];
  const selection = onShow.use()?.selection;

  // biome-ignore lint/correctness/useExhaustiveDependencies: lines selected in one version are not those of the next
  useEffect(() => {
    if (isThere || hasEdits) noteOnShow(threadId, { path, unsaved: hasEdits || undefined, selection: undefined });
    else onShow.set(null);
  }, [threadId, path, hasEdits, isThere, content.version]);
  // On a phone the pane must close before anything can be typed.
  useEffect(() => () => void (isNarrow.get() || onShow.set(null)), []);

  function body(): ReactNode {
    if (view === "History") return <History threadId={threadId} path={path} onTakenBack={() => setPicked("")} />;
    if (!isThere && !unsaved)
      return (
        <Empty icon={FileX} title="This file is no longer here">
          <Button className="mt-2 text-ink" onClick={() => setPicked("History")}>
            See its history
          </Button>
        </Empty>
      );
    if (view === "Preview") {
      const source = inThread(threadId)(path, { shown: "true", v: content.version ?? "" });
      return <Preview path={path} content={{ ...content, text }} source={source} />;
    }
    if (text === undefined) return <Source path={path} content={content} />;
    const reason = unsaved ? undefined : whyReadOnly(content);
    return (
      <div className="flex h-full flex-col">
        {reason && <p className="border-b bg-panel px-4 py-1.5 text-xs text-muted">{reason}</p>}
        <div className="min-h-0 flex-1">
          <Editor
            path={path}
            text={text}
            readOnly={!canChange || Boolean(reason)}
            selection={selection}
            onChange={edit.change}
            onSelect={(lines) => noteOnShow(threadId, { path, selection: lines })}
            onSave={() => unsaved && !edit.isOvertaken && !save.isPending && save.mutate(undefined)}
          />
        </div>
      </div>
    );
  }

  return (
    <>
      <div className="flex h-10 shrink-0 items-center gap-4 border-b pr-2 pl-4">
        {views.map(
          (name) =>
            name && (
              <button
                key={name}
                type="button"
                aria-pressed={name === view}
                onClick={() => setPicked(name)}
                className="-mb-px self-stretch border-b-2 border-transparent text-sm font-medium text-muted hover:text-ink aria-pressed:border-accent aria-pressed:text-ink"
              >
                {name}
              </button>
            ),
        )}
        {unsaved && !edit.isOvertaken && (
          <div className="ml-auto flex gap-1">
            <Button look="quiet" className="h-7!" onClick={edit.discard}>
              Discard
            </Button>
            <Button look="primary" className="h-7!" busy={save.isPending} onClick={() => save.mutate(undefined)}>
              Save
            </Button>
          </div>
        )}
      </div>
      <Troubles edit={edit} path={path} content={content} />
      <div className="min-h-0 flex-1">{body()}</div>
    </>
  );
}

function Troubles({ edit, path, content }: { edit: Edit; path: string; content: Content }): ReactNode {
  const { save, isOvertaken, isFragile } = edit;
  const isGone = content.version === null;
  const [showsNew, setShowsNew] = useState(false);
  return (
    <div className="flex flex-col gap-2 border-b p-2 empty:hidden">
      {isOvertaken && !(save.isPending && !save.variables) && (
        <div role="alert">
          <Callout tone="warn">
            This file {isGone ? "was deleted" : "changed"} while you were editing it. Whichever you choose, the other
            stays in its history.
            <div className="mt-2 flex flex-wrap gap-2">
              <Button busy={save.isPending && save.variables === "mine"} onClick={() => save.mutate("mine")}>
                Keep my version
              </Button>
              <Button busy={save.isPending && save.variables === "theirs"} onClick={() => save.mutate("theirs")}>
                {isGone ? "Leave it deleted" : "Use the new version"}
              </Button>
              {!isGone && (
                <Button look="quiet" aria-expanded={showsNew} onClick={() => setShowsNew(!showsNew)}>
                  {showsNew ? "Hide it" : "See it"}
                </Button>
              )}
            </div>
            {showsNew && !isGone && (
              <div className="mt-2 h-48 rounded-lg border bg-page">
                <Source path={path} content={content} />
              </div>
            )}
          </Callout>
        </div>
      )}
      {save.error && <Callout tone="bad">Not saved. {save.error.message} Your edits are still here.</Callout>}
      {isFragile && (
        <Callout tone="warn">This browser has no room for these edits. Save before you leave the file.</Callout>
      )}
    </div>
  );
}
