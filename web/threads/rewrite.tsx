import type { KeyboardEvent, ReactNode } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { limits } from "../../src/protocol/limits.ts";
import { useAction } from "../api/queries.ts";
import { useApprovalChoice } from "../cards/use-approval-choice.ts";
import { AttachmentList } from "../chat/attachment-list.tsx";
import { useSurroundings } from "../chat/conversation-context.ts";
import { storeOf } from "../chat/conversation-store.ts";
import { Bubble } from "../chat/messages.tsx";
import { giveBack } from "../composer/give-back.ts";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { useRights } from "../org/queries.ts";
import { Button } from "../ui/button.tsx";
import { isSubmitKey } from "../ui/device.ts";
import { isComposing } from "../ui/form.tsx";
import { createSignal } from "../ui/signal.ts";
import { readStoredJson, useStoredJson, writeStoredJson } from "../ui/use-stored.ts";
import { useThread } from "./thread-context.ts";
import { restoreTo, toOutgoing } from "./use-checkpoints.ts";
import { choiceToSend } from "./use-choice.ts";

/** New words for a message that has been answered. They are a draft like any other, and outlive the page. */
type Rewrite = { text: string; message: Entry };

type Rewrites = Record<string, Rewrite | undefined>;

const keyOf = (threadId: string): string => `rewrites:${threadId}`;

/** The message whose restore is under way, which leaves the log a moment before its new words are sent. */
const resending = createSignal<string | undefined>(undefined);

function store(threadId: string, entryId: string, rewrite?: Rewrite): void {
  const all = { ...readStoredJson<Rewrites>(keyOf(threadId)), [entryId]: rewrite };
  writeStoredJson(keyOf(threadId), Object.values(all).some(Boolean) ? all : undefined);
}

export function useRewrite(threadId: string, entryId: string): [Rewrite | undefined, (rewrite?: Rewrite) => void] {
  return [useStoredJson<Rewrites>(keyOf(threadId))[0]?.[entryId], (rewrite) => store(threadId, entryId, rewrite)];
}

type Props = { rewrite: Rewrite; previous?: Entry; onChange(rewrite?: Rewrite): void };

export function RewriteEditor({ rewrite: { text, message }, previous, onChange }: Props): ReactNode {
  const { thread } = useThread();
  const { focus } = useSurroundings();
  const { mayChange } = useRights();
  const approvals = useApprovalChoice(thread.id, false).forMessage;
  const canSend = Boolean(text.trim() || message.attachments?.length);
  const resend = useAction(async () => {
    // The hub would refuse it only after the restore.
    if (new Blob([text]).size > limits.message.textBytes)
      throw new Error(`A message can hold ${limits.message.textBytes / 1024} KiB of text. Shorten it.`);
    resending.set(message.id);
    try {
      await restoreTo(thread.id, previous);
      storeOf(thread.id).send({
        ...choiceToSend(thread, mayChange),
        ...toOutgoing(message),
        text: text.trim(),
        approvals,
      });
      close();
    } finally {
      resending.set(undefined);
    }
  });

  function close(): void {
    onChange(undefined);
    focus();
  }
  function onKeyDown(event: KeyboardEvent): void {
    const isEscape = event.key === "Escape" && !isComposing(event);
    if (!isEscape && !isSubmitKey(event)) return;
    event.preventDefault();
    event.stopPropagation();
    if (resend.isPending) return;
    if (isEscape) close();
    else if (canSend) resend.mutate();
  }

  return (
    <div className="mt-3 flex flex-col items-end gap-1.5 pl-10">
      <AttachmentList files={message.attachments} className="justify-end" />
      <textarea
        // biome-ignore lint/a11y/noAutofocus: the person has just asked to edit it
        autoFocus
        aria-label="Edit your message"
        readOnly={resend.isPending}
        value={text}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        onChange={({ target }) => onChange({ text: target.value, message })}
        onKeyDown={onKeyDown}
        className="control field-sizing-content max-h-72 min-h-16 resize-none rounded-2xl px-3.5 py-2"
      />
      <InlineKeyWarning text={text} />
      <div className="flex w-full items-center gap-1.5">
        {resend.error ? (
          <p role="alert" className="flex-1 text-xs text-bad">
            Not sent. {resend.error.message}
          </p>
        ) : (
          <p className="flex-1 text-xs text-muted">What followed is set aside, and the files go back to here.</p>
        )}
        <Button look="quiet" disabled={resend.isPending} onClick={close}>
          Cancel
        </Button>
        <Button look="primary" disabled={!canSend} busy={resend.isPending} onClick={() => resend.mutate()}>
          Send again
        </Button>
      </div>
    </div>
  );
}

/** New words whose message is no longer on show, as when a restore went through and its answer was lost. */
export function StrandedRewrite({ entries }: { entries: Entry[] }): ReactNode {
  const { id, focus } = useSurroundings();
  const [all = {}] = useStoredJson<Rewrites>(keyOf(id));
  const inFlight = resending.use();
  return Object.values(all).map((rewrite) => {
    if (!rewrite || rewrite.text === rewrite.message.text) return null;
    const { text, message } = rewrite;
    if (message.id === inFlight || entries.some((entry) => entry.id === message.id)) return null;
    function settle(keeps: boolean): void {
      if (keeps) giveBack(id, { ...toOutgoing(message), text });
      store(id, message.id);
      focus();
    }
    return (
      <Bubble key={message.id} text={text} files={message.attachments} waiting>
        This edit was not sent.
        <button type="button" className="link" onClick={() => settle(true)}>
          Take it back
        </button>
        <button type="button" className="link" onClick={() => settle(false)}>
          Discard
        </button>
      </Bubble>
    );
  });
}
