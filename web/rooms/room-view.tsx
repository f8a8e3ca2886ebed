import type { ReactNode } from "react";
import type { Conversation } from "../../src/protocol/chat.ts";
import { engineFacts } from "../../src/protocol/engines.ts";
import { isCeoStream } from "../api/conversations.ts";
import { useProviders, useSandbox } from "../api/queries.ts";
import { ConversationView } from "../chat/conversation-view.tsx";
import { lazily } from "../shell/lazily.tsx";
import { nameOf } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { ceoTarget, type Target, useDockCoversPage } from "./dock-state.ts";
import { useTarget } from "./use-target.ts";
import { Welcome } from "./welcome.tsx";

const DockedThread = lazily(async () => (await import("../threads/docked-thread.tsx")).DockedThread);

function promptOf(conversation: Conversation): string {
  if (conversation.kind === "app")
    return `Message ${conversation.agent === "ceo" ? "the CEO" : nameOf(conversation.agent ?? "")}`;
  return `Message ${isCeoStream(conversation) ? "the CEO" : conversation.title}`;
}

/** A stream or a room, wherever it is shown, or a thread in the dock. */
export function RoomView({
  target,
  footnote,
  isCovered,
}: {
  target: Target;
  footnote?: string;
  isCovered?: boolean;
}): ReactNode {
  return (
    <Loaded query={useTarget(target)}>
      {(conversation) =>
        conversation.choice ? (
          <DockedThread key={conversation.id} thread={conversation} />
        ) : (
          <ConversationView
            key={conversation.id}
            conversation={conversation}
            prompt={promptOf(conversation)}
            autoFocus
            footnote={conversation.app ? `What you ask here is answered here, not in ${conversation.app}.` : footnote}
            isCovered={isCovered}
            welcome={(draft) => <Welcome conversation={conversation} onPick={draft} />}
          />
        )
      }
    </Loaded>
  );
}

export function CeoPage(): ReactNode {
  useTitle("CEO");
  const model = useProviders().data?.find(({ defaultModel }) => defaultModel)?.defaultModel;
  const engine = useSandbox().data?.engine;
  const footnote = [model, engine && `${engineFacts[engine].name} sandbox: ${engineFacts[engine].inShort}`]
    .filter(Boolean)
    .join(" · ");
  return <RoomView target={ceoTarget} footnote={footnote} isCovered={useDockCoversPage()} />;
}
