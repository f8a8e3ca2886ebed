import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Conversation } from "../../src/protocol/chat.ts";
import { useConversations } from "../api/conversations.ts";
import { draggable } from "../composer/references.ts";
import { Marks } from "../rooms/listed-row.tsx";
import { threadsIn } from "../rooms/listing.ts";
import { usePlace } from "../shell/use-place.ts";
import { IconButton } from "../ui/button.tsx";
import { DeleteDialog } from "./delete-dialog.tsx";
import { threadPath } from "./place.ts";
import { TitleField } from "./title-field.tsx";
import { useRenaming } from "./use-renaming.ts";

const listed = { first: 5, more: 30 };

/** In the sidebar. Past the first few, it still shows the one that is open and any that wait for the person. */
export function ThreadList(): ReactNode {
  const { threadId } = usePlace();
  const [most, setMost] = useState(listed.first);
  const [deleting, setDeleting] = useState<Conversation>();
  const threads = threadsIn(useConversations().data ?? []);
  const shown = threads.filter(({ id, needsYou }, index) => index < most || needsYou || id === threadId);
  const toggle = "h-7 shrink-0 rounded-lg px-2 text-xs text-muted hover:bg-wash hover:text-ink";
  return (
    <>
      <div className="mt-3 flex shrink-0 items-center pl-2">
        <h2 className="flex-1 py-1.75 text-xs font-medium text-muted">Threads</h2>
        {most > listed.first && (
          <button type="button" className={toggle} onClick={() => setMost(listed.first)}>
            Fewer
          </button>
        )}
        {shown.length < threads.length && (
          <button type="button" className={toggle} onClick={() => setMost(most + listed.more)}>
            More
          </button>
        )}
      </div>
      <ul aria-label="Threads" className="flex flex-col gap-0.5">
        {shown.map((thread) => (
          <Item key={thread.id} thread={thread} isOpen={thread.id === threadId} onDelete={() => setDeleting(thread)} />
        ))}
      </ul>
      {deleting && <DeleteDialog thread={deleting} onClose={() => setDeleting(undefined)} />}
    </>
  );
}

function Item({ thread, isOpen, onDelete }: { thread: Conversation; isOpen: boolean; onDelete(): void }): ReactNode {
  const { isRenaming, button, begin, end } = useRenaming();
  const { id, title, project, unread } = thread;
  if (isRenaming) {
    return (
      <li className="flex shrink-0">
        <TitleField thread={thread} onDone={end} />
      </li>
    );
  }
  const small = "h-7! w-7! [&>svg]:size-3.5 -outline-offset-2";
  return (
    <li className={`group flex h-8 shrink-0 items-center rounded-lg ${isOpen ? "bg-wash" : "hover:bg-wash"}`}>
      <Link
        href={threadPath(id)}
        {...draggable({ kind: "conversation", id, title })}
        title={title}
        aria-current={isOpen ? "page" : undefined}
        className="flex h-full min-w-0 flex-1 items-center gap-1.5 rounded-lg px-2 text-sm -outline-offset-2"
      >
        <span className={`truncate ${unread > 0 ? "font-semibold" : isOpen ? "font-medium" : ""}`}>{title}</span>
        <span className="mr-auto shrink-0 text-xs text-muted">{project !== "HQ" && project}</span>
        <Marks conversation={thread} />
      </Link>
      {/* Where nothing can hover, the thread's own header has these. */}
      <span className="flex w-0 overflow-hidden group-hover:w-auto has-focus-visible:w-auto">
        <IconButton ref={button} icon={Pencil} label={`Rename ${title}`} onClick={begin} className={small} />
        <IconButton icon={Trash2} label={`Delete ${title}`} onClick={onDelete} className={small} />
      </span>
    </li>
  );
}
