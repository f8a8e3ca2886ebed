import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { useConversation } from "../chat/conversation-store.ts";
import { ConversationView } from "../chat/conversation-view.tsx";
import { useTarget } from "../rooms/use-target.ts";
import { Loaded } from "../ui/states.tsx";
import { pane } from "./pane.ts";
import { TodoList } from "./todo-list.tsx";

/** A subagent keeps the mode that it was sent with, and has no checkpoints. */
export function SubagentView({ subagent, autoFocus }: { subagent: Conversation; autoFocus?: boolean }): ReactNode {
  const [{ entries, earlier }] = useConversation(subagent.id);
  return (
    <ConversationView
      conversation={subagent}
      prompt={subagent.kind === "delegate" ? "Message the subagent" : `Message ${subagent.project}'s Captain`}
      autoFocus={autoFocus}
      strip={<TodoList conversationId={subagent.id} entries={entries ?? []} earlier={earlier} />}
    />
  );
}

export function Transcript({ id }: { id: string }): ReactNode {
  return <Loaded query={useTarget({ id })}>{(subagent) => <SubagentView subagent={subagent} />}</Loaded>;
}

export function openAlongside(threadId: string, { id, title }: { id: string; title: string }): void {
  pane.set({ threadId, name: id, title, content: <Transcript id={id} /> });
}
