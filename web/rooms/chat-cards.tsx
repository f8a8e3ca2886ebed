import type { ReactNode } from "react";
import type { Project } from "../../src/protocol/org.ts";
import { useConversations } from "../api/conversations.ts";
import { draggable } from "../composer/references.ts";
import { showInDock, useDockTarget } from "./dock-state.ts";
import { ListedRow } from "./listed-row.tsx";
import { agentsOf, matches, roomsOf } from "./listing.ts";

/** The foot of a project's menu: its agents, then its rooms. */
export function ChatCards({ project, onOpen }: { project: Project; onOpen(): void }): ReactNode {
  const conversations = useConversations().data ?? [];
  const shown = useDockTarget();
  return (
    <ul aria-label={`Chats in ${project.name}`} className="mt-1 mb-2 flex flex-col gap-0.5">
      {[...agentsOf(project, conversations), ...roomsOf(project, conversations)].map((listed) => (
        <li key={listed.key}>
          <button
            type="button"
            {...(listed.conversation &&
              draggable({ kind: "conversation", id: listed.conversation.id, title: listed.title }))}
            aria-current={shown && listed.conversation && matches(shown, listed.conversation) ? true : undefined}
            onClick={() => {
              showInDock(listed.target);
              onOpen();
            }}
            className="flex w-full items-center gap-2 rounded-lg px-1.5 py-1 -outline-offset-2 hover:bg-wash aria-[current]:bg-wash"
          >
            <ListedRow listed={listed} />
          </button>
        </li>
      ))}
    </ul>
  );
}
