import { PanelRight, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../../src/protocol/chat.ts";
import { showInDock } from "../rooms/dock-state.ts";
import { pages } from "../shell/pages.ts";
import { IconButton } from "../ui/button.tsx";
import { DeleteDialog } from "./delete-dialog.tsx";
import { PaneButtons } from "./slots.tsx";
import { TitleField } from "./title-field.tsx";
import { useRenaming } from "./use-renaming.ts";

export function ThreadHeader({ thread }: { thread: Conversation }): ReactNode {
  const { isRenaming, button, begin, end } = useRenaming();
  const [isDeleting, setDeleting] = useState(false);
  const { id, kind, title, project } = thread;
  function dock(): void {
    navigate(project === "HQ" ? pages.dashboard.href : `/projects/${project}`);
    showInDock({ id });
  }
  return (
    <div className="flex h-11 shrink-0 items-center gap-0.5 border-b px-2 md:pl-3">
      {isRenaming ? (
        <TitleField thread={thread} onDone={end} />
      ) : (
        <h1 className="flex min-w-0 flex-1 text-sm font-semibold">
          {kind === "thread" ? (
            <button
              ref={button}
              type="button"
              title="Rename"
              onClick={begin}
              className="h-8 truncate rounded-lg px-2 hover:bg-wash"
            >
              {title}
            </button>
          ) : (
            <span className="truncate px-2">{title}</span>
          )}
        </h1>
      )}
      {kind === "thread" && <PaneButtons thread={thread} />}
      <IconButton icon={PanelRight} label="Move to the dock" onClick={dock} className="max-md:hidden [&>svg]:size-4" />
      {kind === "thread" && (
        <IconButton
          icon={Trash2}
          label="Delete this thread"
          onClick={() => setDeleting(true)}
          className="[&>svg]:size-4"
        />
      )}
      {isDeleting && <DeleteDialog thread={thread} onClose={() => setDeleting(false)} />}
    </div>
  );
}
