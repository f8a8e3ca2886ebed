import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { limits } from "../../src/protocol/limits.ts";
import type { Memory, Summary } from "../../src/protocol/memory.ts";
import { api } from "../api/client.ts";
import { useAction, useApi, useList } from "../api/queries.ts";
import { useSurroundings } from "../chat/conversation-context.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, Form, TextField } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";

export function MemoryDialog({ conversationId, onClose }: { conversationId: string; onClose(): void }): ReactNode {
  const path = `/conversations/${conversationId}`;
  const memories = useList<Memory>(`${path}/memories`, ["memory"]);
  const summary = useApi<Summary>(`${path}/summary`, ["memory"]).data?.text;
  const [isAdding, setAdding] = useState(false);
  const about =
    useSurroundings().kind === "room"
      ? "Shared by everyone in this room, and used nowhere else."
      : "Private to you and this agent. No room or teammate sees it.";
  return (
    <Dialog title="Memory" onClose={onClose}>
      <p className="-mt-3 mb-3 text-sm text-muted">{about}</p>
      <Loaded query={memories}>
        {(items) =>
          items.length === 0 ? (
            <p className="border-y py-5 text-center text-sm text-muted">
              Nothing yet. Ask the agent to remember something, or add it here.
            </p>
          ) : (
            <ul aria-label="Memories" className="max-h-[40dvh] divide-y overflow-y-auto border-y">
              {items.map(({ id, text }) => (
                <li key={id}>
                  <Note
                    name="memory"
                    text={text}
                    path={`${path}/memories/${id}`}
                    onDelete={() => api("DELETE", `${path}/memories/${id}`)}
                  />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {summary && (
        <section aria-label="Summary" className="mt-4 border-b">
          <h3 className="text-sm font-medium">Summary of earlier messages</h3>
          <Note
            name="summary"
            text={summary}
            path={`${path}/summary`}
            onDelete={() => api("PUT", `${path}/summary`, { text: "" })}
          />
        </section>
      )}
      {isAdding ? (
        <Editor
          name="memory"
          save={(text) => api("POST", `${path}/memories`, { text })}
          onDone={() => setAdding(false)}
        />
      ) : (
        <div className="mt-4 flex justify-between">
          <Button icon={Plus} onClick={() => setAdding(true)}>
            Add a memory
          </Button>
          <Button look="quiet" onClick={onClose}>
            Done
          </Button>
        </div>
      )}
    </Dialog>
  );
}

type Name = "memory" | "summary";

function Note({
  name,
  text,
  path,
  onDelete,
}: {
  name: Name;
  text: string;
  path: string;
  onDelete(): Promise<void>;
}): ReactNode {
  const [isEditing, setEditing] = useState(false);
  const remove = useAction(onDelete, "memory");
  if (isEditing)
    return (
      <Editor
        name={name}
        text={text}
        save={(next) => api("PUT", path, { text: next })}
        onDone={() => setEditing(false)}
      />
    );
  return (
    <div className="flex items-start gap-0.5 py-1.5 text-sm">
      <p className="min-w-0 flex-1 py-1.5 whitespace-pre-wrap wrap-anywhere">
        {text}
        {remove.error && (
          <span role="alert" className="block text-bad">
            {remove.error.message}
          </span>
        )}
      </p>
      <IconButton
        icon={Pencil}
        label={`Edit the ${name}`}
        onClick={() => setEditing(true)}
        className="[&>svg]:size-3.5"
      />
      <IconButton
        icon={Trash2}
        label={`Delete the ${name}`}
        busy={remove.isPending}
        onClick={() => confirm(`Delete this ${name}?`) && remove.mutate()}
        className="[&>svg]:size-3.5"
      />
    </div>
  );
}

function Editor({
  name,
  text,
  save,
  onDone,
}: {
  name: Name;
  text?: string;
  save(text: string): Promise<void>;
  onDone(): void;
}): ReactNode {
  const saving = useAction(save, "memory");
  const shape =
    name === "memory"
      ? { label: "What to remember", rows: 2, maxLength: limits.memory.chars }
      : { label: "Summary", rows: 10 };
  return (
    <div className="px-0.5 py-3">
      <Form
        onSubmit={(fields) => saving.mutate(fields.text ?? "", { onSuccess: onDone })}
        error={saving.error}
        actions={<Actions action={saving} onCancel={onDone} />}
      >
        {/* One stray Escape would close the dialog, and the words with it. */}
        <TextField
          onKeyDown={(event) =>
            event.key === "Escape" && event.currentTarget.value !== (text ?? "") && event.preventDefault()
          }
          name="text"
          required
          autoFocus
          defaultValue={text}
          {...shape}
        />
      </Form>
    </div>
  );
}
