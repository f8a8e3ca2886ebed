import { RotateCw } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { useAction, useAgentsOf } from "../api/queries.ts";
import { CardView } from "../cards/card-view.tsx";
import { useHasDraft } from "../composer/drafts.ts";
import { LazyEmailCard } from "../mail/lazy-card.tsx";
import { lazily } from "../shell/lazily.tsx";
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
  end?: ReactNode;
  hasSubagentsAtWork?: boolean;
  onSend(message: Outgoing): void;
  /** Called before older entries are added above. */
  onLoadOlder(): void;
};

const RevisionLine = lazily(async () => (await import("../automations/revision.tsx")).RevisionLine, null);

const isTimeline = (row?: Row): boolean => Boolean(row?.items && !row.sent && !row.built);

const asideNotices = ["compaction_failed", "undelivered", "budget_alert", "email", "automation_paused"];

/** Compaction, receipts and word of a budget elsewhere come whenever they like, and do not move the talk on. */
const isAside = ({ type, notice }: Entry): boolean =>
  type === "summary" || type === "receipt" || asideNotices.includes(notice?.code ?? "");

export function Log({
  conversation,
  state,
  store,
  welcome,
  end,
  hasSubagentsAtWork,
  onSend,
  onLoadOlder,
}: Props): ReactNode {
  const { entries, earlier, live, pending, queue, error } = state;
  const { canWrite } = useSurroundings();
  const isRun = conversation.kind === "run";
  const rows = useMemo(() => toRows(entries ?? [], earlier), [entries, earlier]);
  const loadOlder = useAction((goesOn?: (entry: Entry) => boolean) => {
    onLoadOlder();
    return store.loadOlder(goesOn);
  });
  // A long timeline begins further back than the first page does. Opening it fetches the rest.
  const cut = earlier?.tool && isTimeline(rows[0]) ? rows[0] : undefined;
  const [unfolded, setUnfolded] = useState<string>();
  function unfold(): void {
    setUnfolded(cut?.items?.[0]?.id);
    loadOlder.mutate(({ type, turnId }) => type !== "message" && turnId === cut?.entry.turnId);
  }
  const growing = isTimeline(rows.at(-1)) && rows.at(-1)?.entry.turnId === live?.id && rows.at(-1);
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
      {earlier && (
        <Button
          look="quiet"
          className="self-center"
          busy={loadOlder.isPending}
          onClick={() => loadOlder.mutate(undefined)}
        >
          {error ? "Could not load more. Try again" : "Show earlier"}
        </Button>
      )}
      {rows.map((row) => (
        <RowView
          key={row.id}
          row={row}
          outputs={row.entry.turnId === live?.id ? live?.outputs : undefined}
          thinking={row === growing ? live?.thinking : undefined}
          isUnfolded={unfolded !== undefined && row.items?.some(({ id }) => id === unfolded)}
          onUnfold={row === cut ? unfold : undefined}
        />
      ))}
      {end}
      {!isRun && lastWord?.notice?.level === "error" && lastWord.notice.code !== "focus_held" && (
        <Indented>
          <Button icon={RotateCw} onClick={() => onSend({ text: "Try again." })}>
            Try again
          </Button>
        </Indented>
      )}
      {lastWord?.suggestions && <Suggestions replies={lastWord.suggestions} onPick={(text) => onSend({ text })} />}
      {live && speaker && !hasOpened(rows, live.id) && <Byline name={speaker} />}
      {live?.thinking && !growing && (
        <Indented>
          <Timeline conversationId={conversation.id} items={[]} thinking={live.thinking} open />
        </Indented>
      )}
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
        hasSubagentsAtWork={hasSubagentsAtWork}
        turnChoice={entries?.findLast(({ choice }) => choice)?.choice}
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

type RowProps = {
  row: Row;
  /** It is there while the row's turn is running. */
  outputs?: Record<string, string>;
  thinking?: string;
  isUnfolded?: boolean;
  onUnfold?(): void;
};

export const RowView = memo(({ row, outputs, thinking, isUnfolded, onUnfold }: RowProps) => {
  const { entry, opens, costOf, items, settled } = row;
  const { id, kind, Frame } = useSurroundings();
  const byline = opens && (
    <Byline name={entry.author.name} at={entry.createdAt}>
      {costOf && !outputs && <TurnCostLabel conversationId={id} turnId={costOf} />}
    </Byline>
  );
  const body = row.built ? (
    <Indented>
      <RevisionLine entry={row.built} />
    </Indented>
  ) : items ? (
    <Indented>
      <Timeline
        conversationId={id}
        items={items}
        open={kind === "run" || kind === "delegate" || Boolean(outputs || isUnfolded)}
        outputs={outputs}
        thinking={thinking}
        onUnfold={onUnfold}
      />
    </Indented>
  ) : entry.card ? (
    <Indented>
      <CardView entry={entry} settled={settled} />
    </Indented>
  ) : entry.emailId ? (
    <Indented>
      <LazyEmailCard id={entry.emailId} shownIn={id} />
    </Indented>
  ) : (
    <EntryView entry={entry} />
  );
  return Frame ? (
    <Frame row={row} byline={byline}>
      {body}
    </Frame>
  ) : (
    <>
      {byline}
      {body}
    </>
  );
});
