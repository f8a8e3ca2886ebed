import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { useCeoStream } from "../api/conversations.ts";
import { addToDraft, useDraft } from "../composer/drafts.ts";
import type { Shown } from "./conversation-context.ts";
import { Bubble } from "./messages.tsx";

const reasons: Record<Shown["kind"], string> = {
  run: "This task is done. For more, ask the CEO or file a new task.",
  stream: "This agent is disabled. The conversation goes on if it is enabled again.",
  room: "This room is closed.",
  app: "This conversation is closed. The next message from the app starts a new one.",
  channel: "This conversation belongs to its channel. Mention the bot there to go on.",
};

/** Stands where the composer was. What was being typed when the conversation closed is not lost. */
export function ClosedFooter({ conversation }: { conversation: Shown }): ReactNode {
  const [draft, setDraft] = useDraft(conversation.id);
  const [, navigate] = useLocation();
  const ceo = useCeoStream();
  return (
    <>
      {draft && ceo && (
        <div className="max-h-48 overflow-y-auto">
          <Bubble text={draft} waiting>
            Not sent
            <button
              type="button"
              className="link"
              onClick={() => {
                addToDraft(ceo.id, draft);
                setDraft("");
                navigate("/");
              }}
            >
              Take it to the CEO
            </button>
            <button type="button" className="link" onClick={() => setDraft("")}>
              Discard
            </button>
          </Bubble>
        </div>
      )}
      <p className="py-3 text-center text-xs text-muted">{reasons[conversation.kind]}</p>
    </>
  );
}
