import { type ReactNode, useCallback, useMemo } from "react";
import type { Conversation, Entry } from "../../src/protocol/chat.ts";
import type { Delegate, Restore } from "../../src/protocol/threads.ts";
import { api } from "../api/client.ts";
import { useAgentsOf, useList } from "../api/queries.ts";
import { useConversation } from "../chat/conversation-store.ts";
import { ConversationView } from "../chat/conversation-view.tsx";
import { toRows } from "../chat/rows.ts";
import { WithThreadFiles } from "../files/open-panes.tsx";
import { FocusSlot } from "../focus/focus-slot.tsx";
import { useRights } from "../org/queries.ts";
import { Callout } from "../ui/callout.tsx";
import { Dismiss } from "../ui/dismiss.tsx";
import { ModeMenu } from "./mode-menu.tsx";
import { StrandedRewrite } from "./rewrite.tsx";
import { SetAside } from "./set-aside.tsx";
import { Controls, Strip } from "./slots.tsx";
import { isAtWork } from "./subagent-status.tsx";
import { SubagentStrip } from "./subagent-strip.tsx";
import { SubagentView } from "./subagent-view.tsx";
import { ThreadContext, type ThreadFacts } from "./thread-context.ts";
import { ThreadRow } from "./thread-row.tsx";
import { TodoList } from "./todo-list.tsx";
import { useCheckpoints } from "./use-checkpoints.ts";
import { choiceToSend } from "./use-choice.ts";

type Props = { thread: Conversation; isDocked?: boolean; isCovered?: boolean };

/** A thread's chat or a subagent's, on its page or in the dock. */
export function ThreadView(props: Props): ReactNode {
  return props.thread.kind === "delegate" ? <SubagentView subagent={props.thread} autoFocus /> : <Thread {...props} />;
}

function unansweredIn(entries: Entry[] | null): string | undefined {
  const last = entries?.findLast(({ type }) => type === "message" || type === "tool" || type === "card");
  return last?.author.kind === "person" && last.type === "message" ? last.id : undefined;
}

function Thread({ thread, isDocked, isCovered }: Props): ReactNode {
  const { id } = thread;
  const [{ entries, earlier, live }] = useConversation(id);
  const { mayChange } = useRights();
  const delegates = useList<Delegate>(`/conversations/${id}/delegates`, ["delegate", "files"]).data;
  const restores = useList<Restore>(`/conversations/${id}/restores`, ["files"]).data;
  const [checkpoints, failure] = useCheckpoints(id, isDocked);
  const partner = thread.agent === "ceo" ? "the CEO" : undefined;
  const agent = useAgentsOf(thread)[0];

  const isReplying = Boolean(live);
  const unansweredId = live?.text ? undefined : unansweredIn(entries);
  const facts = useMemo(
    (): ThreadFacts => ({
      thread,
      isReplying,
      unansweredId,
      delegates: delegates?.toReversed() ?? [],
      reports: new Map(
        entries?.flatMap((one) => (one.type === "message" && one.delegate ? [[one.delegate.id, one]] : [])),
      ),
      restores: restores ?? [],
      checkpoints,
    }),
    [thread, isReplying, unansweredId, delegates, entries, restores, checkpoints],
  );
  const branch = useCallback((entry: Entry) => checkpoints.fork(entry), [checkpoints]);

  // The log is drawn again for each frame of a reply, and these need not be.
  const { error, reset } = failure;
  const parts = useMemo(
    () => ({
      strip: (
        <>
          {error && (
            <div className="mb-2 flex items-center gap-1 *:first:flex-1">
              <Callout tone="bad">{error.message}</Callout>
              <Dismiss label="Dismiss the error" onClick={reset} />
            </div>
          )}
          <TodoList conversationId={id} entries={entries ?? []} earlier={earlier} />
          <SubagentStrip entries={entries ?? []} />
          <Strip thread={thread} />
          {!thread.closed && (
            <FocusSlot
              thread={thread}
              prepare={() => api("PATCH", `/conversations/${id}`, choiceToSend(thread, mayChange))}
            />
          )}
        </>
      ),
      controls: (
        <>
          <Controls thread={thread} />
          <ModeMenu thread={thread} />
        </>
      ),
      end: entries && (
        <>
          <SetAside from={Math.max(earlier?.seq ?? 0, ...toRows(entries).map(({ entry }) => entry.seq))} />
          <StrandedRewrite entries={entries} />
        </>
      ),
    }),
    [id, thread, entries, earlier, error, reset, mayChange],
  );

  return (
    <ThreadContext value={facts}>
      <WithThreadFiles threadId={id}>
        <ConversationView
          conversation={thread}
          prompt={`Message ${partner ?? agent?.name ?? "the team"}`}
          autoFocus
          isCovered={isCovered}
          choice={() => choiceToSend(thread, mayChange)}
          hasSubagentsAtWork={delegates?.some(isAtWork)}
          branch={thread.closed ? undefined : branch}
          Frame={ThreadRow}
          {...parts}
        />
      </WithThreadFiles>
    </ThreadContext>
  );
}
