import { ArrowDown } from "lucide-react";
import { type ReactNode, useCallback, useMemo, useRef, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import type { ChoiceChange } from "../../src/protocol/threads.ts";
import { useApprovalChoice } from "../cards/use-approval-choice.ts";
import { Composer } from "../composer/composer.tsx";
import { addToDraft } from "../composer/drafts.ts";
import { DropZone } from "../composer/drop-zone.tsx";
import { ConvertDialog } from "../tasks/convert-dialog.tsx";
import { Button } from "../ui/button.tsx";
import { isTouchScreen } from "../ui/device.ts";
import { ClosedFooter } from "./closed-footer.tsx";
import { ConversationContext, type Shown, type Surroundings } from "./conversation-context.ts";
import type { Outgoing } from "./conversation-state.ts";
import { useConversation } from "./conversation-store.ts";
import { Excerpt } from "./excerpt.tsx";
import { Log } from "./log.tsx";
import { openCardOf } from "./rows.ts";
import { SelectionMenu } from "./selection-menu.tsx";
import { spotlight } from "./spotlight.ts";
import { useFollow } from "./use-follow.ts";
import { useReadMark } from "./use-read-mark.ts";

type Props = Pick<Surroundings, "branch" | "Frame"> & {
  conversation: Shown;
  /** The composer's label. */
  prompt: string;
  autoFocus?: boolean;
  /** Shown while the conversation is empty. `draft` fills the composer and waits. */
  welcome?(draft: (text: string) => void): ReactNode;
  footnote?: ReactNode;
  /** Something lies over it, so what comes meanwhile has not been read. */
  isCovered?: boolean;
  /** Above the composer. */
  strip?: ReactNode;
  /** Inside the composer, in place of the Approvals menu. */
  controls?: ReactNode;
  /** Asked as each message is sent. */
  choice?(): ChoiceChange | undefined;
  /** Under the last row of the log. */
  end?: ReactNode;
  /** They can be stopped, and Send now waits for them. */
  hasSubagentsAtWork?: boolean;
};

/** Any conversation: a stream, a room or a thread, on a page or in the dock, or a run's log. */
export function ConversationView({
  conversation,
  prompt,
  autoFocus,
  welcome,
  footnote,
  isCovered,
  strip,
  controls,
  choice,
  end,
  hasSubagentsAtWork,
  branch,
  Frame,
}: Props): ReactNode {
  const { id, kind } = conversation;
  const canWrite = !conversation.closed && kind !== "channel";
  const [state, store] = useConversation(id);
  const box = useRef<HTMLTextAreaElement>(null);
  const [converting, convert] = useState<Entry>();
  const { scroller, following, jumpToLatest, holdPlace } = useFollow(state.entries?.[0]?.seq);
  const approvals = useApprovalChoice(id, kind === "run").forMessage;
  const spot = spotlight.use();
  const foundSeq = spot?.conversationId === id ? spot.seq : undefined;
  useReadMark(conversation, state.entries, following && !isCovered && !foundSeq);

  const focus = useCallback(() => void (isTouchScreen() || box.current?.focus()), []);
  const handles = conversation.agents.join();
  const surroundings = useMemo((): Surroundings => {
    function draft(text: string): void {
      addToDraft(id, text);
      box.current?.focus();
    }
    return { id, kind, agents: handles.split(","), canWrite, draft, focus, convert, branch, Frame };
  }, [id, kind, handles, canWrite, focus, branch, Frame]);

  function send(message: Outgoing): void {
    store.send({ ...choice?.(), ...message, approvals });
    focus();
    showLatest();
  }

  function showLatest(): void {
    if (foundSeq) spotlight.set(null);
    jumpToLatest();
  }

  return (
    <ConversationContext value={surroundings}>
      <DropZone conversationId={id} disabled={!canWrite} takesReferences={kind === "thread"}>
        {foundSeq && <Excerpt key={foundSeq} conversationId={id} seq={foundSeq} />}
        {/* Contained, a long log is not laid out again for each key typed below it. */}
        <div ref={scroller} hidden={Boolean(foundSeq)} className="min-h-0 flex-1 overflow-y-auto contain-strict">
          <Log
            conversation={conversation}
            state={state}
            store={store}
            welcome={welcome?.(surroundings.draft)}
            end={end}
            hasSubagentsAtWork={hasSubagentsAtWork}
            onSend={send}
            onLoadOlder={holdPlace}
          />
        </div>
        <div className="relative mx-auto w-full max-w-3xl px-4">
          {(!following || foundSeq) && (
            <Button
              icon={ArrowDown}
              onClick={showLatest}
              className="absolute -top-11 left-1/2 -translate-x-1/2 rounded-full shadow-md"
            >
              Jump to latest
            </Button>
          )}
          {strip}
          {canWrite ? (
            <Composer
              conversation={conversation}
              box={box}
              controls={controls}
              label={prompt}
              autoFocus={autoFocus}
              isWorking={Boolean(state.live)}
              canStop={Boolean(state.live || hasSubagentsAtWork)}
              isStopping={Boolean(state.live?.stopping)}
              footnote={
                openCardOf(state.entries)?.kind === "approval"
                  ? "Sending a message refuses the approval above."
                  : openCardOf(state.entries)?.kind === "secret"
                    ? "Enter it on the card above, not here."
                    : footnote
              }
              onSend={send}
              onStop={() => store.stop()}
            />
          ) : (
            <ClosedFooter conversation={conversation} />
          )}
        </div>
      </DropZone>
      {canWrite && <SelectionMenu />}
      {converting && <ConvertDialog conversationId={id} seq={converting.seq} onClose={() => convert(undefined)} />}
    </ConversationContext>
  );
}
