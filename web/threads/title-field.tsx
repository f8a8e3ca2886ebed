import { type ReactNode, useRef } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { threadLimits } from "../../src/protocol/modes.ts";
import { api } from "../api/client.ts";
import { keepConversation } from "../api/conversations.ts";
import { useAction } from "../api/queries.ts";
import { isComposing } from "../ui/form.tsx";

const takeOver = (input: HTMLInputElement | null): void => input?.select();

/** Stands where a thread's title was. Enter or leaving it saves, Escape does not, and a failure keeps it open. */
export function TitleField({ thread, onDone }: { thread: Conversation; onDone(byKey: boolean): void }): ReactNode {
  // The title may write itself meanwhile, and what was left untouched must not go back over it.
  const was = useRef(thread.title);
  const isOver = useRef(false);
  const rename = useAction((title: string) =>
    api<Conversation>("PATCH", `/conversations/${thread.id}`, { title }).then(keepConversation),
  );
  function finish(typed: string, byKey: boolean): void {
    if (rename.isPending || isOver.current) return;
    function end(): void {
      isOver.current = true;
      onDone(byKey);
    }
    const title = typed.trim();
    if (!title || title === was.current) end();
    else rename.mutate(title, { onSuccess: end });
  }
  return (
    <div className="relative min-w-0 flex-1">
      <input
        ref={takeOver}
        // biome-ignore lint/a11y/noAutofocus: the person has just asked to rename it
        autoFocus
        aria-label="Title"
        aria-invalid={rename.isError || undefined}
        defaultValue={was.current}
        maxLength={threadLimits.titleChars}
        onBlur={({ target }) => finish(target.value, false)}
        onKeyDown={(event) => {
          if (isComposing(event) || (event.key !== "Enter" && event.key !== "Escape")) return;
          event.preventDefault();
          event.stopPropagation();
          finish(event.key === "Enter" ? event.currentTarget.value : "", true);
        }}
        className="control h-8 px-2 text-sm -outline-offset-1"
      />
      {rename.error && (
        <p
          role="alert"
          className="absolute top-full z-20 mt-1 rounded-lg border bg-raised px-2 py-1 text-xs text-bad shadow-md"
        >
          {rename.error.message}
        </p>
      )}
    </div>
  );
}
