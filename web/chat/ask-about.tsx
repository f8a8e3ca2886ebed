import { MessageCircle } from "lucide-react";
import type { ReactNode } from "react";
import { useConversations } from "../api/conversations.ts";
import { useProjects } from "../api/queries.ts";
import { ceoTarget, showInDock, useDockTarget } from "../rooms/dock-state.ts";
import { matches } from "../rooms/listing.ts";
import { Button } from "../ui/button.tsx";
import { isTouchScreen } from "../ui/device.ts";
import { pickTopic, suits } from "./topic.ts";

/** Names the task in the chat that is open if it can be asked there, and otherwise in one with the project's lead. */
export function AskAboutTask({ taskKey, title }: { taskKey: string; title: string }): ReactNode {
  const topic = { project: taskKey.slice(0, taskKey.lastIndexOf("-")), task: taskKey, title };
  const lead = useProjects()
    .data?.find(({ key }) => key === topic.project)
    ?.agents.find(({ enabled }) => enabled);
  const target = useDockTarget();
  const open = useConversations().data?.find((conversation) => target && matches(target, conversation));

  function ask(): void {
    pickTopic(topic);
    if (!open || open.closed || open.kind === "channel" || !suits(topic, open))
      showInDock(lead ? { project: topic.project, agent: lead.handle } : ceoTarget);
    else if (!isTouchScreen()) document.querySelector<HTMLElement>(`[data-composer="${open.id}"]`)?.focus();
  }

  return (
    <Button icon={MessageCircle} onClick={ask}>
      Ask about this task
    </Button>
  );
}
