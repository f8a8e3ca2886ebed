import { Maximize2, Minimize2, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type RefObject, useEffect, useLayoutEffect, useState } from "react";
import { type FoundKey, findKeys } from "../../src/protocol/keys.ts";
import { useAction, useAgentsOf } from "../api/queries.ts";
import { ApprovalsMenu } from "../cards/approvals-menu.tsx";
import { type Shown, useSurroundings } from "../chat/conversation-context.ts";
import type { Outgoing } from "../chat/conversation-state.ts";
import { pickedTopic, useTopic } from "../chat/topic.ts";
import { TopicLabel } from "../chat/topic-label.tsx";
import { ContextGauge } from "../memory/context-gauge.tsx";
import { usePrewarm } from "../sandboxes/use-prewarm.ts";
import { isNewThread } from "../threads/place.ts";
import { IconButton } from "../ui/button.tsx";
import { isSubmitKey, isTouchScreen } from "../ui/device.ts";
import { Dismiss } from "../ui/dismiss.tsx";
import { useDraft } from "./drafts.ts";
import { HoursNotice } from "./hours-notice.tsx";
import { KeyWarning } from "./key-warning.tsx";
import { SendButton } from "./send-button.tsx";
import { attachPasted, setStaged, type Upload, useStagedFiles } from "./staged-files.ts";
import { AttachButton, DraftFiles } from "./staged-picker.tsx";
import { DraftSubject, takeSubject } from "./subject.tsx";
import { useMentions } from "./use-mentions.tsx";

type Props = {
  conversation: Shown;
  box: RefObject<HTMLTextAreaElement | null>;
  label: string;
  autoFocus?: boolean;
  isWorking: boolean;
  canStop: boolean;
  isStopping: boolean;
  footnote?: ReactNode;
  controls?: ReactNode;
  onSend(message: Outgoing): void;
  onStop(): Promise<void>;
};

function hintFor(uploads: Upload[], isWorking: boolean, canSend: boolean): string | undefined {
  if (uploads.some(({ error }) => error)) return "Remove what could not be attached, then send.";
  if (uploads.length > 0) return "You can send once the files are uploaded.";
  if (!isWorking || !canSend) return undefined;
  return `To cut in, hold the button${isTouchScreen() ? "" : ` or press ${/Mac/.test(navigator.platform) ? "Cmd" : "Ctrl"}+Enter`}.`;
}

export function Composer({
  conversation,
  box,
  label,
  autoFocus,
  isWorking,
  canStop,
  isStopping,
  footnote,
  controls,
  onSend,
  onStop,
}: Props): ReactNode {
  const { id, kind } = conversation;
  const isThreaded = kind === "thread" || kind === "delegate";
  const [draft, setDraft] = useDraft(id);
  const { files, uploads } = useStagedFiles(id);
  const [topic, dropTopic] = useTopic(conversation);
  const [isExpanded, setExpanded] = useState(false);
  const [warning, setWarning] = useState<{ found: FoundKey; draft: string; cutsIn: boolean }>();
  const agents = useAgentsOf(conversation);
  const thread = kind === "thread" ? conversation : undefined;
  const mentions = useMentions(kind === "room" ? agents : [], box, draft, setDraft, conversation, thread);
  const stop = useAction(onStop);
  const canSend = Boolean(draft.trim() || files.length > 0) && uploads.length === 0;

  const prewarm = usePrewarm(id);
  const { focus } = useSurroundings();
  useEffect(() => {
    if (autoFocus) focus();
  }, [autoFocus, focus]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the height follows the text
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    if (draft) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft, isExpanded]);

  function send(cutsIn: boolean, evenWithKey = false): void {
    if (!canSend) return;
    const [found] = evenWithKey ? [] : findKeys(draft);
    setWarning(found && { found, draft, cutsIn });
    if (found) return;
    onSend({ text: draft.trim(), files, topic, ...takeSubject(id), delivery: cutsIn ? "interrupt" : undefined });
    if (topic) pickedTopic.set(null);
    setDraft("");
    setStaged(id, []);
    setExpanded(false);
    box.current?.focus();
  }

  function selectKey({ index, value }: FoundKey): void {
    setWarning(undefined);
    box.current?.focus();
    box.current?.setSelectionRange(index, index + value.length);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (mentions.onKeyDown(event) || !isSubmitKey(event)) return;
    event.preventDefault();
    send(event.metaKey || event.ctrlKey);
  }

  return (
    <>
      <HoursNotice />
      {warning?.draft === draft && (
        <KeyWarning
          found={warning.found}
          onEdit={() => selectKey(warning.found)}
          onSend={() => send(warning.cutsIn, true)}
        />
      )}
      <div className="@container relative flex flex-col rounded-2xl border border-edge bg-raised p-1.5 shadow-xs has-[textarea:focus]:border-accent">
        {mentions.picker}
        {topic && (
          <div className="flex items-center justify-between pl-2">
            <TopicLabel topic={topic} />
            <Dismiss
              label="Do not ask about this"
              onClick={() => {
                dropTopic();
                focus();
              }}
            />
          </div>
        )}
        {thread && <DraftSubject threadId={id} />}
        <DraftFiles draftId={id} />
        <textarea
          ref={box}
          data-composer={id}
          rows={1}
          aria-label={label}
          placeholder={isThreaded && isWorking ? "Add guidance while it works" : label}
          value={draft}
          onChange={({ target }) => setDraft(target.value)}
          onKeyDown={onKeyDown}
          onFocus={prewarm}
          onKeyUp={prewarm}
          onPaste={(event) => attachPasted(id, event)}
          className={`resize-none px-2 py-1.5 outline-none placeholder:text-muted ${isExpanded ? "max-h-[55dvh] min-h-[55dvh]" : "max-h-52"}`}
          {...mentions.props}
        />
        <div className="flex items-center gap-0.5">
          <AttachButton draftId={id} />
          {controls ?? <ApprovalsMenu conversationId={id} isRun={kind === "run"} />}
          {!isNewThread(id) && (
            <span className={isThreaded ? (isWorking ? "@max-lg:hidden" : "@max-xs:hidden") : undefined}>
              <ContextGauge conversationId={id} hasMemory={kind !== "run"} isWorking={isWorking} />
            </span>
          )}
          <span className="flex-1" />
          <IconButton
            icon={isExpanded ? Minimize2 : Maximize2}
            label={isExpanded ? "Shrink the message box" : "Expand the message box"}
            onClick={() => {
              setExpanded(!isExpanded);
              box.current?.focus();
            }}
            className={`[&>svg]:size-3.5 ${isThreaded ? "@max-md:hidden" : ""}`}
          />
          {canStop && (
            <IconButton
              icon={Square}
              look="plain"
              label="Stop"
              disabled={isStopping}
              onClick={() => {
                stop.mutate();
                focus();
              }}
              className="mr-1 [&>svg]:size-3 [&>svg]:fill-current"
            />
          )}
          <SendButton
            disabled={!canSend}
            whileWorking={isWorking ? (isThreaded || kind === "run" ? "Steer" : "Queue") : undefined}
            onSend={send}
          />
        </div>
      </div>
      <p className="min-h-7.5 truncate py-1.5 text-center text-xs text-muted">
        {(canStop && stop.error?.message) || hintFor(uploads, isWorking, canSend) || footnote}
      </p>
    </>
  );
}
