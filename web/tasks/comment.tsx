import type { ReactNode } from "react";
import type { Activity } from "../../src/protocol/tasks.ts";
import { AttachmentList } from "../chat/attachment-list.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { when } from "../ui/format.ts";
import { Monogram } from "../ui/monogram.tsx";

type Props = {
  item: Activity;
  /** What its author did, beside their name. */
  did?: ReactNode;
  /** Whether to quote the line of the diff that it is about. */
  quotes?: boolean;
};

/** Someone's words on a task: a comment, a verdict, or what an author said on handing in. */
export function Comment({ item: { author, text, createdAt, attachments, line }, did, quotes }: Props): ReactNode {
  return (
    <div className="flex flex-col gap-1.5 rounded-xl border bg-raised px-3 py-2.5">
      <p className="flex flex-wrap items-center gap-x-2 text-sm text-muted">
        <Monogram name={author.name} size="small" />
        <span className="font-medium text-ink">{author.name}</span> {did}
        <time dateTime={createdAt} className="ml-auto text-xs">
          {when(createdAt)}
        </time>
      </p>
      {quotes && line && (
        <p className="rounded-lg bg-panel px-2.5 py-1.5 text-xs wrap-anywhere">
          <span className="text-muted">
            {line.path}, {line.side === "old" && "removed "}line {line.number}
          </span>
          <code className="block whitespace-pre-wrap">{line.text}</code>
        </p>
      )}
      {text && <Markdown text={text} />}
      <AttachmentList files={attachments} />
    </div>
  );
}
