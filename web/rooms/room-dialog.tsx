import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import type { Project } from "../../src/protocol/org.ts";
import { api } from "../api/client.ts";
import { keepConversation } from "../api/conversations.ts";
import { useAction } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { CheckField, Field, Form } from "../ui/form.tsx";
import { showInDock } from "./dock-state.ts";

/** Makes a room, or with `room` changes that one. */
export function RoomDialog({
  project,
  room,
  onClose,
}: {
  project: Project;
  room?: Conversation;
  onClose(): void;
}): ReactNode {
  const roster = project.agents.filter(({ enabled }) => enabled);
  const done = {
    onSuccess(changed: Conversation) {
      showInDock({ id: keepConversation(changed).id });
      onClose();
    },
  };
  const save = useAction(({ title, ...ticked }: Record<string, string>): Promise<Conversation> => {
    const agents = room?.general
      ? undefined
      : roster.map(({ handle }) => handle).filter((handle) => ticked[`@${handle}`]);
    if (agents?.length === 0) throw new Error("Pick at least one teammate.");
    return room
      ? api("PATCH", `/conversations/${room.id}`, { title, agents })
      : api("POST", "/conversations", { kind: "room", project: project.key, title, agents });
  });
  const close = useAction(() => api<Conversation>("POST", `/conversations/${room?.id}/close`));

  return (
    <Dialog title={room ? "Room settings" : `New room in ${project.name}`} onClose={onClose}>
      <Form
        onSubmit={(fields) => save.mutate(fields, done)}
        error={save.error ?? close.error}
        actions={
          <>
            <Button type="submit" look="primary" busy={save.isPending}>
              {room ? "Save" : "Create room"}
            </Button>
            <Button look="quiet" onClick={onClose}>
              Cancel
            </Button>
            {room && !room.general && (
              <Button
                look="quiet"
                className="ml-auto"
                onClick={() =>
                  confirm(`Close ${room.title} for good? It stays readable under History.`) &&
                  close.mutate(undefined, done)
                }
              >
                Close the room
              </Button>
            )}
          </>
        }
      >
        <Field label="Name" name="title" required maxLength={80} autoComplete="off" defaultValue={room?.title} />
        {room?.general ? (
          <p className="text-sm text-muted">This room always holds the whole roster, and cannot be closed.</p>
        ) : (
          <fieldset className="flex min-w-0 flex-col gap-2">
            <legend className="mb-2 text-sm font-medium">Teammates</legend>
            {roster.map(({ handle, name, summary }) => (
              <CheckField
                key={handle}
                name={`@${handle}`}
                label={name}
                hint={summary}
                defaultChecked={room?.agents.includes(handle)}
              />
            ))}
          </fieldset>
        )}
      </Form>
    </Dialog>
  );
}
