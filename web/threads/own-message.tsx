import { GitBranch, History, type LucideIcon, Pencil, Undo2 } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect, useRef } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { RewriteEditor, useRewrite } from "./rewrite.tsx";
import { useThread } from "./thread-context.ts";

/** A click may be the first of two that select a word. */
const doubleClickMs = 350;

type Props = { entry: Entry; previous?: Entry; children: ReactNode };

/** One of the person's messages, under the divider that leads back to just before it. */
export function OwnMessage({ entry, previous, children }: Props): ReactNode {
  const { thread, unansweredId, checkpoints } = useThread();
  const { canWrite, focus } = useSurroundings();
  const [rewrite, setRewrite] = useRewrite(thread.id, entry.id);
  const isUnanswered = entry.id === unansweredId;

  function restore(): void {
    checkpoints.restore(previous, entry);
    focus();
  }
  const revise = (): void => (isUnanswered ? restore() : setRewrite({ text: entry.text, message: entry }));

  // An answer may come in the pause, and then the message is no longer to be withdrawn.
  const latest = useRef(revise);
  latest.current = revise;
  const pause = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(pause.current), []);
  const hadSelection = useRef(false);
  function onMouseDown(): void {
    clearTimeout(pause.current);
    hadSelection.current = Boolean(getSelection()?.toString());
  }
  function onClick({ target, detail }: MouseEvent): void {
    const isOnText = (target as Element).closest("[data-bubble]") && !(target as Element).closest("a, button");
    if (!isOnText || detail > 1 || hadSelection.current || getSelection()?.toString()) return;
    pause.current = window.setTimeout(() => latest.current(), doubleClickMs);
  }

  if (!canWrite) return children;
  return (
    <div className="group/own">
      <fieldset
        aria-label={`Checkpoint before “${entry.text.slice(0, 60)}”`}
        className="-mb-2.5 flex min-w-0 items-center text-xs text-muted group-hover/own:opacity-100 before:mr-2 before:flex-1 before:border-t before:border-line has-focus-visible:opacity-100 [@media(hover:hover)]:opacity-0"
      >
        <Action icon={History} title="Take the conversation and its files back to here" onClick={restore}>
          Restore
        </Action>
        <Action
          icon={GitBranch}
          title="Begin another thread from here"
          onClick={() => checkpoints.fork(previous, entry)}
        >
          Fork
        </Action>
        {!rewrite && (
          <Action icon={isUnanswered ? Undo2 : Pencil} onClick={revise}>
            {isUnanswered ? "Withdraw" : "Edit"}
          </Action>
        )}
      </fieldset>
      {rewrite ? (
        <RewriteEditor rewrite={rewrite} previous={previous} onChange={setRewrite} />
      ) : (
        // biome-ignore lint/a11y: the divider's last button does the same from the keyboard
        <div onMouseDown={onMouseDown} onClick={onClick} className="**:data-bubble:cursor-pointer">
          {children}
        </div>
      )}
    </div>
  );
}

type ActionProps = { icon: LucideIcon; title?: string; onClick(): void; children: string };

function Action({ icon: Icon, children, ...rest }: ActionProps): ReactNode {
  return (
    <button
      type="button"
      aria-disabled={useThread().checkpoints.isBusy || undefined}
      className="relative flex h-6 items-center gap-1 rounded-md px-1.5 hover:bg-wash hover:text-ink aria-disabled:opacity-45 pointer-coarse:h-8 pointer-coarse:px-2"
      {...rest}
    >
      <Icon size={12} />
      {children}
    </button>
  );
}
