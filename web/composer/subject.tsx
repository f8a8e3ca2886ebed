import { Eye } from "lucide-react";
import type { ReactNode } from "react";
import { baseName } from "../../src/protocol/file-names.ts";
import type { OpenFile, Reference, Subject } from "../../src/protocol/thread-files.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { onShow, openFileOf } from "../files/on-show.ts";
import { showFiles } from "../files/open-panes.tsx";
import { useExists } from "../files/use-exists.ts";
import { followChatLink } from "../rooms/chat-link.ts";
import { isNewThread } from "../threads/place.ts";
import { Dismiss } from "../ui/dismiss.tsx";
import { idOf, labelOf, referenceIcons, referencesIn, setReferences, useReferences } from "./references.ts";

// What a thread's message points at: in the composer, and on the message once it is sent.

/** For the message that is being sent. The references go with it, and the open file stays for the next. */
export function takeSubject(threadId: string): Subject {
  const references = referencesIn(threadId);
  setReferences(threadId, []);
  return { references: references.length > 0 ? references : undefined, openFile: openFileOf(threadId) };
}

function OpenFileLine({ file: { path, selection, unsaved }, lead }: { file: OpenFile; lead: string }): ReactNode {
  const { from, to } = selection ?? {};
  return (
    <p className="flex max-w-full min-w-0 items-center gap-1 text-xs whitespace-nowrap text-muted">
      <Eye size={12} className="shrink-0" />
      {lead}{" "}
      <span title={path} className="truncate font-medium text-ink">
        {baseName(path)}
      </span>
      {selection && (from === to ? ` · line ${from}` : ` · lines ${from}–${to}`)}
      {unsaved && " · unsaved edits"}
    </p>
  );
}

function Chip({ reference, onRemove }: { reference: Reference; onRemove?(): void }): ReactNode {
  const { id } = useSurroundings();
  const path = reference.kind === "file" && !isNewThread(id) ? reference.path : undefined;
  const isGone = useExists(id, path) === false;
  const [Icon, label] = [referenceIcons[reference.kind], labelOf(reference)];
  const look = `max-w-56 truncate rounded-sm ${isGone ? "text-muted line-through" : ""}`;
  return (
    <li
      className={`flex min-h-7 min-w-0 items-center gap-1.5 rounded-lg border border-accent/25 bg-accent/6 pl-2 text-sm ${onRemove ? "" : "pr-2.5"}`}
    >
      <Icon size={14} className="shrink-0 text-accent" />
      {reference.kind === "conversation" ? (
        <button
          type="button"
          className={`${look} hover:underline`}
          onClick={() => followChatLink(new URLSearchParams({ chat: reference.id }))}
        >
          {label}
        </button>
      ) : path ? (
        <button type="button" title={path} className={`${look} hover:underline`} onClick={() => showFiles(id, path)}>
          {label}
        </button>
      ) : (
        <span className={look}>{label}</span>
      )}
      {isGone && <span className="text-xs text-muted">gone</span>}
      {onRemove && <Dismiss label={`Remove ${label}`} onClick={onRemove} />}
    </li>
  );
}

export function DraftSubject({ threadId }: { threadId: string }): ReactNode {
  const { focus } = useSurroundings();
  const [file, references] = [openFileOf(threadId, onShow.use()), useReferences(threadId)];
  function remove(reference: Reference): void {
    setReferences(
      threadId,
      references.filter((each) => each !== reference),
    );
    focus();
  }
  return (
    <>
      {file && (
        <div className="flex items-center justify-between pl-2">
          <OpenFileLine file={file} lead="The agent sees" />
          <Dismiss
            label="Do not send the open file"
            onClick={() => {
              onShow.set({ ...file, threadId, dismissed: true });
              focus();
            }}
          />
        </div>
      )}
      {references.length > 0 && (
        <ul
          aria-label="References to send"
          className="flex max-h-36 flex-wrap gap-1.5 overflow-y-auto px-1 pt-1 pb-1.5"
        >
          {references.map((reference) => (
            <Chip key={idOf(reference)} reference={reference} onRemove={() => remove(reference)} />
          ))}
        </ul>
      )}
    </>
  );
}

export function SentSubject({ subject: { references, openFile } }: { subject: Subject }): ReactNode {
  return (
    <>
      {openFile && <OpenFileLine file={openFile} lead="Looking at" />}
      {references && (
        <ul aria-label="References" className="flex max-w-full flex-wrap justify-end gap-1.5">
          {references.map((reference) => (
            <Chip key={idOf(reference)} reference={reference} />
          ))}
        </ul>
      )}
    </>
  );
}
