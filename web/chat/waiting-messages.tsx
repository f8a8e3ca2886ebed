import { Play } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { QueuedMessage } from "../../src/protocol/chat.ts";
import { maskKeys } from "../../src/protocol/keys.ts";
import { api } from "../api/client.ts";
import { useAction } from "../api/queries.ts";
import { useOnline } from "../api/socket.ts";
import { giveBack } from "../composer/give-back.ts";
import { Button } from "../ui/button.tsx";
import { Dismiss } from "../ui/dismiss.tsx";
import { useSurroundings } from "./conversation-context.ts";
import type { Pending } from "./conversation-state.ts";
import type { ConversationStore } from "./conversation-store.ts";
import { Bubble, Indented } from "./messages.tsx";
import { type Holds, type QueueAction, QueuedMessages } from "./queued-messages.tsx";

type Props = Holds & {
  queue: QueuedMessage[];
  knowsQueue: boolean;
  pending: Pending[];
  isWorking: boolean;
  store: ConversationStore;
};

/** What the person has sent and no agent has yet read. */
export const WaitingMessages = memo(({ queue, knowsQueue, pending, isWorking, store, ...holds }: Props) => {
  const { id, focus } = useSurroundings();
  const action = useAction(([method, path, body]: Parameters<QueueAction>) =>
    api(method, `/conversations/${id}${path}`, body),
  );
  const act: QueueAction = (...request) => {
    // Every control but the handle for reordering goes away with what it does.
    if (request[0] !== "PUT") focus();
    return action.mutateAsync(request).then(
      () => true,
      () => false,
    );
  };
  const replies = queue.filter(({ replyFrom }) => replyFrom);
  return (
    <>
      {replies.length > 0 && (
        <Indented>
          <ReplyChips replies={replies} onCancel={(reply) => act("DELETE", `/queue/${reply.id}`)} />
        </Indented>
      )}
      <QueuedMessages
        messages={queue.filter(({ replyFrom }) => !replyFrom)}
        isWorking={isWorking}
        isKnown={knowsQueue}
        act={act}
        {...holds}
      />
      {action.error && queue.length > 0 && (
        <p role="alert" className="text-right text-xs text-bad">
          {action.error.message}
        </p>
      )}
      {!isWorking && queue.length > 0 && (
        <div className="flex items-center justify-end gap-2.5 text-xs text-muted">
          The queue is paused.
          <Button icon={Play} className="text-ink" onClick={() => act("POST", "/continue")}>
            Continue
          </Button>
        </div>
      )}
      {pending.map((message) => (
        <Unconfirmed
          key={message.clientId}
          message={message}
          isWorking={isWorking}
          onDiscard={() => store.discard(message.clientId)}
        />
      ))}
    </>
  );
});

function ReplyChips({
  replies,
  onCancel,
}: {
  replies: QueuedMessage[];
  onCancel(reply: QueuedMessage): void;
}): ReactNode {
  return (
    <div className="flex items-center gap-2 text-xs text-muted">
      Next
      <ol aria-label="Next to reply" className="flex flex-wrap gap-1.5">
        {replies.map((reply) => (
          <li
            key={reply.id}
            className="flex items-center rounded-full border border-dashed border-edge pl-2.5 text-sm text-ink"
          >
            @{reply.replyFrom}
            <Dismiss label={`Cancel @${reply.replyFrom}`} onClick={() => onCancel(reply)} />
          </li>
        ))}
      </ol>
    </div>
  );
}

function Unconfirmed({
  message,
  isWorking,
  onDiscard,
}: {
  message: Pending;
  isWorking: boolean;
  onDiscard(): void;
}): ReactNode {
  const { id, focus } = useSurroundings();
  const isDelayed = !useOnline() || message.isRetrying;
  const { text, files, topic, error } = message;
  function edit(): void {
    giveBack(id, message);
    focus();
    onDiscard();
  }
  return (
    <Bubble
      text={maskKeys(text)}
      files={files}
      topic={topic}
      subject={message}
      waiting={Boolean(error || isWorking || isDelayed)}
    >
      {error ? (
        <>
          <span role="alert" className="text-bad">
            Not sent. {error}
          </span>
          <button type="button" className="link" onClick={edit}>
            Edit
          </button>
        </>
      ) : (
        isDelayed && (
          <>
            Waiting to send{" "}
            <button type="button" className="link" onClick={edit}>
              Take it back
            </button>
          </>
        )
      )}
    </Bubble>
  );
}
