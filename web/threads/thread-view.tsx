import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { ConversationView } from "../chat/conversation-view.tsx";
import { Controls, Strip } from "./slots.tsx";
import { pickedFor } from "./use-choice.ts";

/** A thread's chat, on its page or in the dock. */
export function ThreadView({ thread }: { thread: Conversation }): ReactNode {
  return (
    <ConversationView
      conversation={thread}
      prompt="Message"
      autoFocus
      strip={<Strip thread={thread} />}
      controls={<Controls thread={thread} />}
      choice={() => pickedFor(thread.id)}
    />
  );
}
