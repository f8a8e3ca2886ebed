import { type ReactNode, useState } from "react";
import type { BridgeStatus, Channel, ChannelChange } from "../../src/protocol/apps.ts";
import { api } from "../api/client.ts";
import { useConversations } from "../api/conversations.ts";
import { useAction, useList, useProjects } from "../api/queries.ts";
import { Section } from "../settings/section.tsx";
import { Button } from "../ui/button.tsx";
import { Callout } from "../ui/callout.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Actions, CheckField, Field, Form, SelectField } from "../ui/form.tsx";
import { dollars } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";

const change = (id: string, fields: ChannelChange): Promise<Channel> => api("PATCH", `/channels/${id}`, fields);

function about({ status, projects, spentMicros, monthlyUsd }: Channel): string {
  if (status === "active")
    return `${projects.join(", ") || "No project yet"} · ${dollars(spentMicros)} of $${monthlyUsd}`;
  return {
    pending: "Nobody linked has invited the bot, so it is silent",
    left: "The bot was removed",
    refused: "Turned away",
  }[status];
}

export function Channels({ bridges }: { bridges: BridgeStatus[] }): ReactNode {
  const channels = useList<Channel>("/channels", ["channel", "project", "usage"]);
  const [editing, setEditing] = useState<Channel>();
  const projects = useProjects().data?.filter(({ key }) => key !== "HQ");
  const rooms = useConversations().data?.filter(({ kind, closed }) => kind === "room" && !closed);
  const setStatus = useAction(
    ([{ id }, status]: [Channel, ChannelChange["status"]]) => change(id, { status }),
    "channel",
  );
  const actions = (channel: Channel): ReactNode => (
    <div className="flex gap-1.5 empty:hidden">
      {channel.status === "active" && <Button onClick={() => setEditing(channel)}>Settings</Button>}
      {(channel.status === "pending" || channel.status === "refused") && (
        <Button onClick={() => setStatus.mutate([channel, "active"])}>Accept</Button>
      )}
      {channel.status === "pending" && (
        <Button look="quiet" onClick={() => setStatus.mutate([channel, "refused"])}>
          Turn away
        </Button>
      )}
    </div>
  );
  return (
    <Section
      title="Linked channels"
      about="Anyone in one can mention the bot. It sees only the projects linked to it, and spends from a budget of its own."
    >
      {setStatus.error && <Callout tone="bad">{setStatus.error.message}</Callout>}
      <Loaded query={channels}>
        {(items) =>
          items.length === 0 ? (
            <p className="text-sm text-muted">None yet. Add the bot to a channel and mention it there.</p>
          ) : (
            <ul aria-label="Channels" className="divide-y rounded-lg border text-sm">
              {items.map((channel) => (
                <li key={channel.id} className="flex flex-wrap items-center gap-x-3 gap-y-2 px-3 py-2">
                  <div className="min-w-40 flex-1">
                    <p className="font-medium wrap-anywhere">
                      {channel.title}{" "}
                      <span className="font-normal text-muted">
                        · {bridges.find(({ app }) => app === channel.app)?.label}
                      </span>
                    </p>
                    <p className="text-xs text-muted">{about(channel)}</p>
                  </div>
                  {actions(channel)}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {/* Saving sends what is on show, so with either list missing it would undo the channel's links. */}
      {editing && projects && rooms && (
        <ChannelDialog channel={editing} projects={projects} rooms={rooms} onClose={() => setEditing(undefined)} />
      )}
    </Section>
  );
}

type DialogProps = {
  channel: Channel;
  projects: { key: string; name: string }[];
  rooms: { id: string; project: string; title?: string | null }[];
  onClose(): void;
};

function ChannelDialog({ channel, projects, rooms, onClose }: DialogProps): ReactNode {
  const { id, title, topics } = channel;
  const save = useAction(async (fields: Record<string, string>) => {
    const linked = projects.map(({ key }) => key).filter((key) => fields[key]);
    await change(id, {
      projects: linked,
      monthlyUsd: Number(fields.monthlyUsd),
      approvals: fields.approvals as Channel["approvals"],
    });
    for (const { topicId, roomId } of topics) {
      const chosen = fields[`room-${topicId}`] || null;
      if (chosen !== roomId) await change(id, { bind: { topicId, roomId: chosen } });
    }
  }, "channel");
  const refuse = useAction(() => change(id, { status: "refused" }), "channel");

  return (
    <Dialog title={title} onClose={onClose}>
      <Form
        onSubmit={(fields) => save.mutate(fields, { onSuccess: onClose })}
        error={save.error ?? refuse.error}
        actions={
          <>
            <Actions action={save} onCancel={onClose} />
            <Button
              look="quiet"
              className="ml-auto"
              onClick={() => confirm(`End the access of ${title}?`) && refuse.mutate(undefined, { onSuccess: onClose })}
            >
              End access
            </Button>
          </>
        }
      >
        <fieldset className="flex max-h-48 min-w-0 flex-col gap-2 overflow-y-auto">
          <legend className="mb-2 text-sm font-medium">Projects that everyone there can read and give work to</legend>
          {projects.length === 0 && <p className="text-sm text-muted">There are no projects yet.</p>}
          {projects.map(({ key, name }) => (
            <CheckField key={key} name={key} label={name} hint={key} defaultChecked={channel.projects.includes(key)} />
          ))}
        </fieldset>
        <div className="grid grid-cols-2 gap-3">
          <Field
            label="Budget"
            hint="$ a month"
            name="monthlyUsd"
            type="number"
            min={0}
            step="any"
            required
            defaultValue={channel.monthlyUsd}
          />
          <SelectField
            label="Approvals"
            hint="Manual asks a project member"
            name="approvals"
            defaultValue={channel.approvals}
          >
            <option value="auto">Auto</option>
            <option value="manual">Manual</option>
          </SelectField>
        </div>
        {topics.map(({ topicId, title, roomId }) => (
          <SelectField
            key={topicId}
            label={topicId ? `Who answers in ${title}` : "Who answers"}
            name={`room-${topicId}`}
            defaultValue={roomId ?? ""}
          >
            <option value="">The CEO</option>
            {rooms.map((room) => (
              <option key={room.id} value={room.id}>
                The agents of {room.project} {room.title}
              </option>
            ))}
          </SelectField>
        ))}
      </Form>
    </Dialog>
  );
}
