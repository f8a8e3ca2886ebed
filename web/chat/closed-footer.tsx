import type { ReactNode } from "react";
import { useCeoStream } from "../api/conversations.ts";
import { addToDraft, useDraft } from "../composer/drafts.ts";
import { restage, setStaged, useStagedFiles } from "../composer/staged-files.ts";
import { ceoTarget, showInDock } from "../rooms/dock-state.ts";
import type { Shown } from "./conversation-context.ts";
import { Bubble } from "./messages.tsx";

const reasons: Record<Shown["kind"], string> = {
  run: "This task is done. For more, ask the CEO or file a new task.",
  stream: "This agent is disabled or has been removed. The Team page shows which.",
  thread: "This thread is closed.",
  delegate: "This subagent's thread is closed.",
  room: "This room is closed.",
  app: "This conversation is closed. The next message from the app starts a new one.",
  channel: "This conversation belongs to its channel. Mention the bot there to go on.",
};

/** Stands where the composer was. What was being typed when the conversation closed is not lost. */
export function ClosedFooter({ conversation }: { conversation: Shown }): ReactNode {
  const [draft, setDraft] = useDraft(conversation.id);
  const { files } = useStagedFiles(conversation.id);
  function discard(): void {
    setDraft("");
    setStaged(conversation.id, []);
  }
  const ceo = useCeoStream();
  return (
    <>
      {(draft || files.length > 0) && ceo && (
        <div className="max-h-48 overflow-y-auto">
          <Bubble text={draft} files={files} waiting>
            Not sent
            <button
              type="button"
              className="link"
              onClick={() => {
                addToDraft(ceo.id, draft);
                restage(ceo.id, files);
                discard();
                showInDock(ceoTarget);
              }}
            >
              Take it to the CEO
            </button>
            <button type="button" className="link" onClick={discard}>
              Discard
            </button>
          </Bubble>
        </div>
      )}
      <p className="py-3 text-center text-xs text-muted">{reasons[conversation.kind]}</p>
    </>
  );
}
