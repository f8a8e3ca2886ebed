import { File, FileSymlink, Folder, FolderOpen } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import type { TreeItem } from "../../src/protocol/workspace.ts";
import { useList } from "../api/queries.ts";
import { fileOnShow } from "../chat/topic.ts";
import { fileSize } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { FileView } from "./file-view.tsx";

const icons = { file: File, folder: Folder, link: FileSymlink };

/** What is on a project's `main`: one folder, beside the file that is open in it. */
export function FilesPage({ projectKey }: { projectKey: string }): ReactNode {
  useTitle("Files");
  const [params] = useSearchParams();
  const folder = params.get("folder") ?? "";
  const listing = useList<TreeItem>(`/projects/${projectKey}/tree?${new URLSearchParams({ path: folder })}`, ["files"]);
  const hrefOf = (query: Record<string, string>): string =>
    `/projects/${projectKey}/files?${new URLSearchParams(query)}`;
  const segments = folder ? folder.split("/") : [];

  return (
    <Loaded query={listing}>
      {(items) => {
        if (items.length === 0) {
          return (
            <Empty icon={FolderOpen} title="No files yet">
              When a task is done, its work is merged into main and shows here.
            </Empty>
          );
        }
        const asked = params.get("file");
        const open = fileOnShow(items, asked);
        return (
          <div className="flex h-full max-md:flex-col">
            <nav
              aria-label="Files"
              className="flex shrink-0 flex-col text-sm max-md:max-h-[35%] max-md:border-b md:w-64 md:border-r"
            >
              <h1 className="flex min-h-11 flex-wrap items-center gap-x-1 px-4 font-medium">
                {["main", ...segments].map((name, depth) => (
                  <Fragment key={String(depth)}>
                    {depth > 0 && <span className="text-muted">/</span>}
                    <Link href={hrefOf({ folder: segments.slice(0, depth).join("/") })} className="hover:underline">
                      {name}
                    </Link>
                  </Fragment>
                ))}
              </h1>
              <ul className="overflow-y-auto px-2 pb-2">
                {items.map((item) => {
                  const Icon = icons[item.kind];
                  return (
                    <li key={item.path}>
                      <Link
                        href={hrefOf(item.kind === "folder" ? { folder: item.path } : { folder, file: item.name })}
                        aria-current={item === open ? "page" : undefined}
                        className="flex h-8 items-center gap-2 rounded-lg px-2 -outline-offset-2 hover:bg-wash aria-[current]:bg-wash"
                      >
                        <Icon size={15} className="shrink-0 text-muted" />
                        <span className="flex-1 truncate">{item.name}</span>
                        {item.size !== undefined && <span className="text-xs text-muted">{fileSize(item.size)}</span>}
                      </Link>
                    </li>
                  );
                })}
              </ul>
            </nav>
            <div className="min-h-0 min-w-0 flex-1">
              {open ? (
                <FileView projectKey={projectKey} file={open} />
              ) : (
                <Empty
                  icon={FolderOpen}
                  title={asked ? `There is no ${asked} here` : "Open a folder to see its files"}
                />
              )}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}
