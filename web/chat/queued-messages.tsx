import { GripVertical, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import type { QueuedMessage } from "../../src/protocol/chat.ts";
import { useMe } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { isComposing } from "../ui/form.tsx";
import { useSurroundings } from "./conversation-context.ts";
import { Bubble } from "./messages.tsx";
import { useReorder } from "./use-reorder.ts";

/** Says whether the hub did it. */
export type QueueAction = (
  method: "POST" | "PUT" | "PATCH" | "DELETE",
  path: string,
  body?: object,
) => Promise<boolean>;

type Edit = { id: string; text: string; was: string };

const states = { queue: "Queued", steer: "Read before the next step", interrupt: "Cutting in" };

const quietly = "rounded-sm px-0.5 py-1 hover:text-ink";

/** What was typed during a reply. Each can be changed, moved or taken back until it is read. */
export function QueuedMessages({
  messages,
  isWorking,
  act,
}: {
  messages: QueuedMessage[];
  isWorking: boolean;
  act: QueueAction;
}): ReactNode {
  const me = useMe().data;
  const { draft } = useSurroundings();
  const [edit, setEdit] = useState<Edit>();
  const { list, orderOf, handle } = useReorder(
    messages.map(({ id }) => id),
    (order) => act("PUT", "/queue", { order }),
  );

  // The message was read while it was being edited. The new words are still the person's.
  const orphan = edit && !messages.some(({ id }) => id === edit.id) ? edit : undefined;
  useEffect(() => {
    if (!orphan) return;
    if (orphan.text !== orphan.was) draft(orphan.text);
    setEdit(undefined);
  }, [orphan, draft]);

  async function save({ id, text }: Edit): Promise<void> {
    if (await act("PATCH", `/queue/${id}`, { text })) setEdit(undefined);
  }

  if (messages.length === 0) return null;
  return (
    <ol ref={list} aria-label="Queued messages" className="flex flex-col">
      {messages.map(({ id, author, text, delivery, attachments }) => (
        <li key={id} style={{ order: orderOf(id) }}>
          {edit?.id === id ? (
            <Editor
              text={edit.text}
              onChange={(next) => setEdit({ ...edit, text: next })}
              onSave={() => save(edit)}
              onCancel={() => setEdit(undefined)}
            />
          ) : author.id !== me?.id ? (
            <Bubble text={text} files={attachments} waiting>
              Queued by {author.name}
            </Bubble>
          ) : (
            <Bubble
              text={text}
              files={attachments}
              waiting
              beside={
                messages.length > 1 && (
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
              <span className="font-medium">{isWorking ? states[delivery] : "Not read yet"}</span>
              <button type="button" className={quietly} onClick={() => setEdit({ id, text, was: text })}>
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
              <button
                type="button"
                className={quietly}
                onClick={() => act("PATCH", `/queue/${id}`, { delivery: "interrupt" })}
              >
                Send now
              </button>
              <button
                type="button"
                aria-label="Remove"
                title="Remove"
                className="rounded-sm p-1.5 hover:text-ink"
                onClick={() => act("DELETE", `/queue/${id}`)}
              >
                <X size={13} />
              </button>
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
  onSave(): void;
  onCancel(): void;
}): ReactNode {
  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
    event.preventDefault();
    event.stopPropagation();
    (event.key === "Escape" ? onCancel : onSave)();
  }
  return (
    <div className="mt-3 flex flex-col items-end gap-1.5 pl-10">
      <textarea
        // biome-ignore lint/a11y/noAutofocus: the person has just asked to edit it
        autoFocus
        aria-label="Edit the queued message"
        rows={3}
        value={text}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={onKeyDown}
        className="control rounded-2xl border-dashed"
      />
      <div className="flex gap-1.5">
        <Button look="quiet" onClick={onCancel}>
          Cancel
        </Button>
        <Button onClick={onSave}>Save</Button>
      </div>
    </div>
  );
}
