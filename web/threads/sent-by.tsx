import { CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Conversation } from "../../src/protocol/chat.ts";
import { useConversations } from "../api/conversations.ts";
import { threadPath } from "./place.ts";

/** The way back from a subagent or a linked thread. */
export function SentBy({ thread: { kind, sentBy } }: { thread: Conversation }): ReactNode {
  const sender = useConversations().data?.find(({ id }) => id === sentBy);
  if (!sender) return null;
  return (
    <p className="flex shrink-0 items-center gap-1.5 border-b bg-panel px-4 py-1.5 text-xs text-muted md:px-5">
      <CornerDownRight size={13} className="shrink-0" />
      <span className="shrink-0">{kind === "delegate" ? "A subagent of" : "Asked from"}</span>
      <Link href={threadPath(sender.id)} className="link truncate">
        {sender.title}
      </Link>
    </p>
  );
}
