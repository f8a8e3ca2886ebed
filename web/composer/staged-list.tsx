import { CircleAlert, FileText } from "lucide-react";
import type { ReactNode } from "react";
import type { StoredFile } from "../../src/protocol/files.ts";
import { Dismiss } from "../ui/dismiss.tsx";
import { fileSize } from "../ui/format.ts";
import type { Upload } from "./staged-files.ts";

export function StagedList({
  files,
  uploads,
  onRemove,
}: {
  files: StoredFile[];
  uploads: Upload[];
  onRemove(file: StoredFile): void;
}): ReactNode {
  if (files.length + uploads.length === 0) return null;
  return (
    <ul aria-label="Files to send" className="flex max-h-36 flex-wrap gap-1.5 overflow-y-auto px-1 pt-1 pb-1.5">
      {files.map((file) => (
        <Item key={file.id} name={file.name} onRemove={() => onRemove(file)}>
          <span className="shrink-0 text-xs text-muted">{fileSize(file.size)}</span>
        </Item>
      ))}
      {uploads.map(({ key, name, progress, error, cancel, retry }) =>
        error ? (
          <li key={key} className="flex w-full items-start gap-2 rounded-lg border border-bad/25 bg-bad/6 pl-2 text-sm">
            <CircleAlert size={15} className="mt-1.5 shrink-0 text-bad" />
            <p role="alert" className="min-w-0 flex-1 py-1 wrap-anywhere">
              <span className="font-medium">{name}.</span> {error}{" "}
              {retry && (
                <button type="button" className="link" onClick={retry}>
                  Try again
                </button>
              )}
            </p>
            <Dismiss label={`Remove ${name}`} onClick={cancel} />
          </li>
        ) : (
          <Item key={key} name={name} onRemove={cancel}>
            <progress aria-label={`Uploading ${name}`} value={progress} className="h-1.5 w-12 shrink-0 accent-accent" />
          </Item>
        ),
      )}
    </ul>
  );
}

function Item({ name, onRemove, children }: { name: string; onRemove(): void; children: ReactNode }): ReactNode {
  return (
    <li className="flex min-w-0 items-center gap-2 rounded-lg border bg-panel pl-2 text-sm">
      <FileText size={15} className="shrink-0 text-muted" />
      <span className="max-w-48 truncate">{name}</span>
      {children}
      <Dismiss label={`Remove ${name}`} onClick={onRemove} />
    </li>
  );
}
