import type { ReactNode } from "react";
import { useConversation } from "./conversation-store.ts";

export function QueueCount({ conversationId }: { conversationId: string }): ReactNode {
  const waiting = useConversation(conversationId)[0].queue.filter(({ replyFrom }) => !replyFrom).length;
  if (waiting === 0) return null;
  return (
    <output className="mx-1 shrink-0 rounded-full border border-dashed border-edge px-2 py-0.5 text-xs text-muted tabular-nums">
      {waiting} waiting
    </output>
  );
}
