import { type ReactNode, useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../../src/protocol/chat.ts";
import { showInDock } from "../rooms/dock-state.ts";
import { usePaneOf } from "./pane.ts";
import { threadPath } from "./place.ts";
import { SentBy } from "./sent-by.tsx";
import { ThreadView } from "./thread-view.tsx";

export function DockedThread({ thread }: { thread: Conversation }): ReactNode {
  // The dock has no room for a pane, so opening one moves the thread to its page.
  const beside = usePaneOf(thread.id);
  useEffect(() => {
    if (!beside) return;
    if (location.pathname !== threadPath(thread.id)) navigate(threadPath(thread.id));
    showInDock(null);
  }, [beside, thread.id]);
  return (
    <div className="flex h-full flex-col">
      <SentBy thread={thread} />
      <div className="min-h-0 flex-1">
        <ThreadView thread={thread} isDocked />
      </div>
    </div>
  );
}
