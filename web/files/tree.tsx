import { ChevronRight, File, FileSymlink, FolderOpen } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { TreeItem } from "../../src/protocol/workspace.ts";
import { useList } from "../api/queries.ts";
import { draggable } from "../composer/references.ts";
import { useChanges } from "../review/use-changes.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { useIsStored } from "../ui/use-stored.ts";
import { editKey } from "./on-show.ts";

/** A folder of thousands opens at once, and shows the rest when asked. */
const shownAtFirst = 300;

type Props = { thread: Conversation; openPath: string; onOpen(path: string): void };

/** A folder is fetched when it is opened. Each carries `data-folder`, so that files can be dropped on it. */
export function Tree({ folder = "", ...props }: Props & { folder?: string }): ReactNode {
  const { id, project } = props.thread;
  const query = new URLSearchParams({ path: folder, ref: `thread/${id}` });
  const listing = useList<TreeItem>(`/projects/${project}/tree?${query}`, ["files"]);
  const [most, setMost] = useState(shownAtFirst);
  if (folder && listing.isPending) return null;
  return (
    <Loaded query={listing}>
      {(items) =>
        items.length === 0 && !folder ? (
          <div>
            <Empty icon={FolderOpen} title="No files yet">
              Drop some here, or ask the agent to write one.
            </Empty>
          </div>
        ) : (
          <ul className={folder ? "ml-3.5 border-l pl-1" : undefined}>
            {items.slice(0, most).map((item) => (
              <Row key={item.path} item={item} {...props} />
            ))}
            {items.length > most && (
              <li className="px-2 py-1 text-sm">
                <button type="button" className="link" onClick={() => setMost(items.length)}>
                  Show {(items.length - most).toLocaleString()} more
                </button>
              </li>
            )}
          </ul>
        )
      }
    </Loaded>
  );
}

function Row({ item: { path, name, kind }, ...props }: Props & { item: TreeItem }): ReactNode {
  const { thread, openPath, onOpen } = props;
  const holdsOpenFile = openPath.startsWith(`${path}/`);
  const [isOpen, setOpen] = useState(holdsOpenFile);
  useEffect(() => {
    if (holdsOpenFile) setOpen(true);
  }, [holdsOpenFile]);
  const isChanged = useChanges(thread.id).data?.files.some((file) => `${file.path}/`.startsWith(`${path}/`));
  const isUnsaved = useIsStored(editKey(thread.id, path));
  const isFolder = kind === "folder";
  const Icon = { folder: ChevronRight, file: File, link: FileSymlink }[kind];
  return (
    <li data-folder={isFolder ? path : undefined}>
      <button
        type="button"
        data-row
        title={isChanged ? `${path}, changed in this thread` : path}
        aria-expanded={isFolder ? isOpen : undefined}
        aria-current={path === openPath || undefined}
        onClick={() => (isFolder ? setOpen(!isOpen) : onOpen(path))}
        className="flex h-7 w-full items-center gap-1.5 rounded-md px-2 text-left text-sm -outline-offset-2 hover:bg-wash aria-[current]:bg-wash pointer-coarse:h-9"
        {...(kind === "file" && draggable({ kind, path }))}
      >
        <Icon size={14} className={`shrink-0 text-muted ${isFolder && isOpen ? "rotate-90" : ""}`} />
        <span className="flex-1 truncate">{name}</span>
        {isUnsaved && <span className="text-xs text-warn">unsaved</span>}
        {isChanged && <span aria-hidden className="size-1.5 shrink-0 rounded-full bg-accent" />}
      </button>
      {isFolder && isOpen && <Tree folder={path} {...props} />}
    </li>
  );
}

/** The way to the history of what was deleted or undone. */
export function RemovedFiles({ thread, onOpen }: Omit<Props, "openPath">): ReactNode {
  const paths = useList<string>(`/conversations/${thread.id}/removed-files`, ["files"]).data;
  if (!paths?.length) return null;
  return (
    <details className="mt-2 text-sm text-muted">
      <summary className="rounded-md px-2 py-1 text-xs hover:text-ink">Removed in this thread</summary>
      {paths.map((path) => (
        <button
          key={path}
          type="button"
          title={path}
          onClick={() => onOpen(path)}
          className="block h-7 w-full truncate rounded-md px-2 text-left line-through -outline-offset-2 hover:bg-wash pointer-coarse:h-9"
        >
          {path}
        </button>
      ))}
    </details>
  );
}
