import { Download } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { navigate } from "wouter/use-browser-location";
import { baseName } from "../../src/protocol/file-names.ts";
import { mediaTypeOf } from "../../src/protocol/media.ts";
import type { TreeItem } from "../../src/protocol/workspace.ts";
import { LocalFilesContext } from "../markdown/local-files.tsx";
import { Loaded } from "../ui/states.tsx";
import { folderOf, inProject } from "./addresses.ts";
import { Preview, Source } from "./preview.tsx";
import { useContent } from "./use-content.ts";

/** A file of a project's `main`. */
export function FileView({ projectKey, file: { path, name } }: { projectKey: string; file: TreeItem }): ReactNode {
  const files = useMemo(() => {
    function open(target: string): void {
      const query = new URLSearchParams({ folder: folderOf(target), file: baseName(target) });
      navigate(`/projects/${projectKey}/files?${query}`);
    }
    return { folder: folderOf(path), addressOf: inProject(projectKey), open };
  }, [projectKey, path]);
  const url = files.addressOf(path);
  return (
    <div className="flex h-full flex-col">
      <div className="flex h-11 shrink-0 items-center gap-3 border-b px-4 text-sm">
        <h2 className="flex-1 truncate font-medium">{name}</h2>
        <a href={url} download={name} className="flex items-center gap-1.5 text-muted hover:text-ink">
          <Download size={15} /> Download
        </a>
      </div>
      <div className="min-h-0 flex-1">
        <LocalFilesContext value={files}>
          <Loaded query={useContent(url)}>
            {(content) =>
              // Here a page or a drawing is read as code.
              /html|svg/.test(mediaTypeOf(path) ?? "") ? (
                <Source path={path} content={content} />
              ) : (
                <Preview
                  path={path}
                  content={content}
                  source={files.addressOf(path, { shown: "true", v: content.version ?? "" })}
                />
              )
            }
          </Loaded>
        </LocalFilesContext>
      </div>
    </div>
  );
}
