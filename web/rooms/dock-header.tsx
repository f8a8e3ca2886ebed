import { Archive, Maximize2, Plus, Settings2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../../src/protocol/chat.ts";
import { api } from "../api/client.ts";
import { useAction, useProjects } from "../api/queries.ts";
import { QueueCount } from "../chat/queue-count.tsx";
import { usePlace } from "../shell/use-place.ts";
import { threadPath } from "../threads/place.ts";
import { IconButton } from "../ui/button.tsx";
import { showInDock } from "./dock-state.ts";
import { RoomDialog } from "./room-dialog.tsx";
import { RoomSwitcher } from "./room-switcher.tsx";

export function DockHeader({ shown, onClose }: { shown?: Conversation; onClose(): void }): ReactNode {
  const [dialog, setDialog] = useState<"new" | "settings">();
  const { projectKey } = usePlace();
  const projects = useProjects().data?.filter(({ key }) => key !== "HQ") ?? [];
  const own = projects.find(({ key }) => key === shown?.project);
  const current =
    projects.find(({ key }) => key === projectKey) ?? own ?? (projects.length === 1 ? projects[0] : undefined);
  const end = useAction(() => api("POST", `/conversations/${shown?.id}/close`));
  const dismiss = (): void => setDialog(undefined);
  return (
    <div className="relative flex h-12 shrink-0 items-center gap-0.5 border-b pr-2 pl-3">
      <RoomSwitcher shown={shown} project={current} />
      {current && <IconButton icon={Plus} label="New room" onClick={() => setDialog("new")} />}
      <span className="flex-1" />
      {shown && <QueueCount conversationId={shown.id} />}
      {shown?.kind === "room" && !shown.closed && (
        <IconButton icon={Settings2} label="Room settings" onClick={() => setDialog("settings")} />
      )}
      {(shown?.kind === "app" || shown?.kind === "channel") && !shown.closed && (
        <IconButton
          icon={Archive}
          label="End this conversation"
          busy={end.isPending}
          onClick={() =>
            confirm(`End this conversation for good? The next message from ${shown.app} starts a new one.`) &&
            end.mutate()
          }
        />
      )}
      {shown?.choice && (
        <IconButton
          icon={Maximize2}
          label="Open as a page"
          className="[&>svg]:size-3.5"
          onClick={() => {
            navigate(threadPath(shown.id));
            showInDock(null);
          }}
        />
      )}
      <IconButton icon={X} label="Close the chat" onClick={onClose} />
      {dialog === "new" && current && <RoomDialog project={current} onClose={dismiss} />}
      {dialog === "settings" && own && <RoomDialog project={own} room={shown} onClose={dismiss} />}
    </div>
  );
}
