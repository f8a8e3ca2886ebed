import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { List } from "../../src/protocol/common.ts";
import type { Delegate } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";
import { forgetConversation } from "../api/conversations.ts";
import { useAction } from "../api/queries.ts";
import { ConfirmDialog } from "../org/confirm-dialog.tsx";
import { showInDock, useDockTarget } from "../rooms/dock-state.ts";
import { newThreadId, threadPath } from "./place.ts";

/** A thread's id, and those of everything that goes with it. */
async function familyOf(id: string): Promise<string[]> {
  const { items } = await api<List<Delegate>>("GET", `/conversations/${id}/delegates`);
  const others = await Promise.all(items.map((one) => (one.kind === "thread" ? familyOf(one.id) : [one.id])));
  return [id, ...others.flat()];
}

export function DeleteDialog({ thread, onClose }: { thread: Conversation; onClose(): void }): ReactNode {
  const docked = useDockTarget();
  const erase = useAction(async () => {
    const family = await familyOf(thread.id);
    await api("DELETE", `/conversations/${thread.id}`);
    if (family.map(threadPath).includes(location.pathname))
      navigate(threadPath(newThreadId(thread.project)), { replace: true });
    if (docked && "id" in docked && family.includes(docked.id)) showInDock(null);
    family.forEach(forgetConversation);
    onClose();
  });
  return (
    <ConfirmDialog title="Delete this thread?" label="Delete" action={erase} onClose={onClose}>
      <p>
        {thread.working && "Its work is stopped. "}“{thread.title}” is erased for good, with its messages, subagents,
        linked threads, drafts, uploads and any changes to files that you have not kept.
      </p>
      <p className="text-muted">
        Tasks that it filed, memories that it saved and the record of what it spent all stay.
      </p>
    </ConfirmDialog>
  );
}
