import { GripVertical } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect } from "react";
import type { QueuedMessage } from "../../src/protocol/chat.ts";
import { useMe } from "../api/queries.ts";
import { InlineKeyWarning } from "../composer/key-warning.tsx";
import { Button } from "../ui/button.tsx";
import { isSubmitKey } from "../ui/device.ts";
import { Dismiss } from "../ui/dismiss.tsx";
import { isComposing } from "../ui/form.tsx";
import { readStoredJson, useStoredJson } from "../ui/use-stored.ts";
import { useSurroundings } from "./conversation-context.ts";
import { Bubble } from "./messages.tsx";
import { useReorder } from "./use-reorder.ts";

/** Says whether the hub did it. */
export type QueueAction = (
  method: "POST" | "PUT" | "PATCH" | "DELETE",
  path: string,
  body?: object,
) => Promise<boolean>;

/** Edits in progress, by message. They are drafts like any other, and outlive the view. */
type Edits = Record<string, { text: string; was: string } | undefined>;

const states = { queue: "Queued", steer: "Read before the next step", interrupt: "Cutting in" };

/** What keeps a thread's message waiting for longer than its delivery says. */
export type Holds = { hasSubagentsAtWork?: boolean; turnChoice?: QueuedMessage["choice"] };

function stateOf({ delivery, choice }: QueuedMessage, { hasSubagentsAtWork, turnChoice = choice }: Holds): string {
  if (delivery === "interrupt" && hasSubagentsAtWork) return "Sends when the agent finishes";
  // In another mode, or for another model, it needs a turn of its own.
  if (delivery === "steer" && JSON.stringify(choice) !== JSON.stringify(turnChoice)) return "Read when this reply ends";
  return states[delivery];
}

const quietly = "rounded-sm px-0.5 py-1 hover:text-ink pointer-coarse:px-1.5 pointer-coarse:py-2.5";

/** What was typed during a reply. Each can be changed, moved or taken back until it is read. */
export function QueuedMessages({
  messages,
  isWorking,
  isKnown,
  act,
  ...holds
}: Holds & {
  messages: QueuedMessage[];
  isWorking: boolean;
  /** The hub has said what is queued. */
  isKnown: boolean;
  act: QueueAction;
}): ReactNode {
  const me = useMe().data;
  const { id: conversationId, kind, draft, focus } = useSurroundings();
  const [edits, setEdits] = useStoredJson<Edits>(`edits:${conversationId}`);
  const setEdit = (id: string, edit: Edits[string]): void => setEdits({ ...edits, [id]: edit });
  const { list, orderOf, handle } = useReorder(
    messages.map(({ id }) => id),
    (order) => act("PUT", "/queue", { order }),
  );

  // A message was read while it was being edited. The new words are still the person's.
  const [orphanId, orphan] =
    (isKnown && Object.entries(edits ?? {}).find(([id]) => !messages.some((message) => message.id === id))) || [];
  useEffect(() => {
    if (!orphanId || !readStoredJson<Edits>(`edits:${conversationId}`)?.[orphanId]) return;
    setEdit(orphanId, undefined);
    if (orphan && orphan.text !== orphan.was) draft(orphan.text);
  });

  async function save(id: string, text: string): Promise<void> {
    // Should it be read before the answer comes, there is nothing left to give back.
    setEdit(id, { text, was: text });
    setEdit(id, (await act("PATCH", `/queue/${id}`, { text })) ? undefined : { text, was: "" });
  }

  function cancel(id: string): void {
    setEdit(id, undefined);
    focus();
  }

  if (messages.length === 0) return null;
  return (
    <ol ref={list} aria-label="Queued messages" className="flex flex-col">
      {messages.map(({ id, author, text, delivery, attachments, about, references, openFile }, index) => (
        <li key={id} style={{ order: orderOf(id) }}>
          {edits?.[id] ? (
            <Editor
              text={edits[id].text}
              onChange={(next) => setEdit(id, { text: next, was: text })}
              onSave={(next) => save(id, next)}
              onCancel={() => cancel(id)}
            />
          ) : author.id !== me?.id ? (
            <Bubble text={text} files={attachments} topic={about} waiting>
              Queued by {author.name}
            </Bubble>
          ) : (
            <Bubble
              text={text}
              files={attachments}
              topic={about}
              subject={{ references, openFile }}
              waiting
              beside={
                messages.filter((message) => message.author.id === me?.id).length > 1 && (
                  <button
                    type="button"
                    aria-label="Reorder"
                    title="Drag, or use the arrow keys"
                    className="cursor-grab! touch-none rounded-sm p-1 text-muted hover:text-ink"
                    {...handle(id)}
                  >
                    <GripVertical size={16} />
                  </button>
                )
              }
            >
              <span className="font-medium">
                {isWorking ? stateOf(messages[index] as QueuedMessage, holds) : "Not read yet"}
              </span>
              <button type="button" className={quietly} onClick={() => setEdit(id, { text, was: text })}>
                Edit
              </button>
              {isWorking && delivery === "queue" && (
                <button
                  type="button"
                  className={quietly}
                  title="Have it read before the next step"
                  onClick={() => act("PATCH", `/queue/${id}`, { delivery: "steer" })}
                >
                  Steer
                </button>
              )}
              {isWorking && delivery === "steer" && kind === "thread" && (
                <button
                  type="button"
                  className={quietly}
                  title="Hold it until this reply ends"
                  onClick={() => act("PATCH", `/queue/${id}`, { delivery: "queue" })}
                >
                  Queue
                </button>
              )}
              {isWorking && delivery === "interrupt" && holds.hasSubagentsAtWork ? (
                <button
                  type="button"
                  className={quietly}
                  title="Stop the subagents, and send it now"
                  onClick={() => act("PATCH", `/queue/${id}`, { delivery, anyway: true })}
                >
                  Send anyway
                </button>
              ) : (
                <button
                  type="button"
                  className={quietly}
                  onClick={() => act("PATCH", `/queue/${id}`, { delivery: "interrupt" })}
                >
                  Send now
                </button>
              )}
              <Dismiss label="Remove" onClick={() => act("DELETE", `/queue/${id}`)} />
            </Bubble>
          )}
        </li>
      ))}
    </ol>
  );
}

function Editor({
  text,
  onChange,
  onSave,
  onCancel,
}: {
  text: string;
  onChange(text: string): void;
  onSave(text: string): void;
  onCancel(): void;
}): ReactNode {
  function onKeyDown(event: KeyboardEvent): void {
    const isEscape = event.key === "Escape" && !isComposing(event);
    if (!isEscape && !isSubmitKey(event)) return;
    event.preventDefault();
    event.stopPropagation();
    if (isEscape) onCancel();
    else onSave(text);
  }
  return (
    <div className="mt-3 flex flex-col items-end gap-1.5 pl-10">
      <textarea
        // biome-ignore lint/a11y/noAutofocus: the person has just asked to edit it
        autoFocus
        aria-label="Edit the queued message"
        rows={3}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        value={text}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={onKeyDown}
        className="control rounded-2xl border-dashed"
      />
      <InlineKeyWarning text={text} />
      <div className="flex gap-1.5">
        <Button look="quiet" onClick={() => onCancel()}>
          Cancel
        </Button>
        <Button onClick={() => onSave(text)}>Save</Button>
      </div>
    </div>
  );
}
