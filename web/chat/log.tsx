import { RotateCw } from "lucide-react";
import { memo, type ReactNode, useMemo } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { useAction, useAgentsOf } from "../api/queries.ts";
import { CardView } from "../cards/card-view.tsx";
import { useHasDraft } from "../composer/drafts.ts";
import { Button } from "../ui/button.tsx";
import { Chip } from "../ui/chip.tsx";
import { nameOf } from "../ui/format.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { type Shown, useSurroundings } from "./conversation-context.ts";
import type { ConversationState, Outgoing } from "./conversation-state.ts";
import type { ConversationStore } from "./conversation-store.ts";
import { Byline, EntryView, Indented, LiveReply } from "./messages.tsx";
import { hasOpened, type Row, toRows } from "./rows.ts";
import { Timeline } from "./timeline.tsx";
import { TurnCostLabel } from "./turn-cost.tsx";
import { WaitingMessages } from "./waiting-messages.tsx";

type Props = {
  conversation: Shown;
  state: ConversationState;
  store: ConversationStore;
  welcome?: ReactNode;
  onSend(message: Outgoing): void;
  /** Called before older entries are added above. */
  onLoadOlder(): void;
};

const asideNotices = ["compaction_failed", "undelivered", "budget_alert"];

/** Compaction, receipts and word of a budget elsewhere come whenever they like, and do not move the talk on. */
const isAside = ({ type, notice }: Entry): boolean =>
  type === "summary" || type === "receipt" || asideNotices.includes(notice?.code ?? "");

export function Log({ conversation, state, store, welcome, onSend, onLoadOlder }: Props): ReactNode {
  const { entries, live, pending, queue, error } = state;
  const { canWrite } = useSurroundings();
  const isRun = conversation.kind === "run";
  const rows = useMemo(() => toRows(entries ?? []), [entries]);
  const loadOlder = useAction(() => {
    onLoadOlder();
    return store.loadOlder();
  });
  const partner = useAgentsOf(conversation)[0]?.name ?? nameOf(conversation.agent ?? "");
  const speaker = live?.agent ?? (conversation.kind === "room" ? undefined : partner);
  const lastWord =
    canWrite && !live && pending.length === 0 && queue.length === 0
      ? entries?.findLast((entry) => !isAside(entry))
      : undefined;

  return (
    <div
      role="log"
      aria-label={conversation.kind === "room" ? conversation.title : `Conversation with ${partner}`}
      aria-busy={Boolean(live)}
      className="mx-auto flex min-h-full max-w-3xl flex-col gap-2.5 px-4 pt-3 pb-6"
    >
      {!entries && (
        <div className="m-auto">{error ? <Failure error={error} onRetry={() => store.open()} /> : <Loading />}</div>
      )}
      {entries?.length === 0 && pending.length === 0 && welcome}
      {(entries?.[0]?.seq ?? 1) > 1 && (
        <Button look="quiet" className="self-center" busy={loadOlder.isPending} onClick={() => loadOlder.mutate()}>
          {error ? "Could not load more. Try again" : "Show earlier"}
        </Button>
      )}
      {rows.map((row) => (
        <RowView key={row.id} row={row} outputs={row.entry.turnId === live?.id ? live?.outputs : undefined} />
      ))}
      {!isRun && lastWord?.notice?.level === "error" && (
        <Indented>
          <Button icon={RotateCw} onClick={() => onSend({ text: "Try again." })}>
            Try again
          </Button>
        </Indented>
      )}
      {lastWord?.suggestions && <Suggestions replies={lastWord.suggestions} onPick={(text) => onSend({ text })} />}
      {live && speaker && !hasOpened(rows, live.id) && <Byline name={speaker} />}
      {live && (
        // When its words are stored they push it down, and a view anchored to it would be dragged along.
        <div className="[overflow-anchor:none]">
          <LiveReply live={live} agentName={speaker ?? "A teammate"} />
        </div>
      )}
      <WaitingMessages
        queue={queue}
        knowsQueue={state.knowsQueue}
        pending={pending}
        isWorking={Boolean(live)}
        store={store}
      />
    </div>
  );
}

function Suggestions({ replies, onPick }: { replies: string[]; onPick(text: string): void }): ReactNode {
  if (useHasDraft(useSurroundings().id)) return null;
  return (
    <Indented>
      <fieldset aria-label="Suggested replies" className="flex min-w-0 flex-wrap gap-1.5">
        {replies.map((text) => (
          <Chip key={text} onClick={() => onPick(text)}>
            {text}
          </Chip>
        ))}
      </fieldset>
    </Indented>
  );
}

/** `outputs` is there while the row's turn is running. */
export const RowView = memo(
  ({ row: { entry, opens, costOf, items, settled }, outputs }: { row: Row; outputs?: Record<string, string> }) => {
    const { id, kind } = useSurroundings();
    return (
      <>
        {opens && (
          <Byline name={entry.author.name} at={entry.createdAt}>
            {costOf && !outputs && <TurnCostLabel conversationId={id} turnId={costOf} />}
          </Byline>
        )}
        {items ? (
          <Indented>
            <Timeline conversationId={id} items={items} open={kind === "run" || Boolean(outputs)} outputs={outputs} />
          </Indented>
        ) : entry.card ? (
          <Indented>
            <CardView entry={entry} settled={settled} />
          </Indented>
        ) : (
          <EntryView entry={entry} />
        )}
      </>
    );
  },
);
