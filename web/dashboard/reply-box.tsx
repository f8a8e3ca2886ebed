import type { ReactNode } from "react";
import { useAction } from "../api/queries.ts";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { isSubmitKey } from "../ui/device.ts";
import { useStored } from "../ui/use-stored.ts";

type Props = {
  /** Where the browser keeps what is typed until the hub has taken it. */
  draftKey: string;
  label: string;
  action: string;
  autoFocus?: boolean;
  onSend(text: string): Promise<void>;
  onCancel?(): void;
};

/** A few words to a task, without leaving the page. */
export function ReplyBox({ draftKey, label, action, autoFocus, onSend, onCancel }: Props): ReactNode {
  const [text, setText] = useStored(draftKey);
  const send = useAction(() => onSend(text.trim()).then(() => setText("")), "task");
  return (
    <div className="flex flex-col gap-2">
      <div className="flex flex-wrap items-end justify-end gap-2">
        <textarea
          // biome-ignore lint/a11y/noAutofocus: only when the person has just asked for the box
          autoFocus={autoFocus}
          rows={1}
          aria-label={label}
          placeholder={label}
          value={text}
          readOnly={send.isPending}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            if (!isSubmitKey(event)) return;
            event.preventDefault();
            if (text.trim() && !send.isPending) send.mutate();
          }}
          className="control field-sizing-content max-h-40 min-w-44 flex-1 resize-none py-1.25 text-sm"
        />
        <Button look="primary" disabled={!text.trim()} busy={send.isPending} onClick={() => send.mutate()}>
          {action}
        </Button>
        {onCancel && (
          <Button look="quiet" onClick={onCancel}>
            Cancel
          </Button>
        )}
      </div>
      <InlineKeyWarning text={text} />
      {send.error && <Callout tone="bad">{send.error.message}</Callout>}
    </div>
  );
}
