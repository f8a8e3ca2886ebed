import { FileText } from "lucide-react";
import type { ReactNode } from "react";
import type { StoredFile } from "../../src/protocol/files.ts";
import { fileSize } from "../ui/format.ts";

const mostThumbnailBytes = 10 * 2 ** 20;

const hasThumbnail = ({ mediaType, size }: StoredFile): boolean =>
  /^image\/(png|jpeg|gif|webp|avif)$/.test(mediaType) && size <= mostThumbnailBytes;

export function AttachmentList({ files, className = "" }: { files?: StoredFile[]; className?: string }): ReactNode {
  if (!files?.length) return null;
  return (
    <ul aria-label="Attachments" className={`flex max-w-full flex-wrap items-end gap-1.5 ${className}`}>
      {files.map((file) => (
        <li key={file.id} className="min-w-0">
          <a
            href={`/api/files/${file.id}`}
            target="_blank"
            rel="noreferrer"
            title={file.name}
            className="block overflow-hidden rounded-xl border bg-raised hover:border-edge"
          >
            {hasThumbnail(file) ? (
              <img src={`/api/files/${file.id}`} alt={file.name} loading="lazy" className="h-28 w-40 object-cover" />
            ) : (
              <span className="flex items-center gap-2 px-2.5 py-1.5 text-sm">
                <FileText size={15} className="shrink-0 text-muted" />
                <span className="max-w-56 truncate">{file.name}</span>
                <span className="shrink-0 text-xs text-muted">{fileSize(file.size)}</span>
              </span>
            )}
          </a>
        </li>
      ))}
    </ul>
  );
}
