import { type ReactNode, useMemo } from "react";
import type { Entry } from "../../src/protocol/chat.ts";
import { CardView } from "../cards/card-view.tsx";
import { ConversationContext, type Surroundings } from "../chat/conversation-context.ts";
import { openCardOf } from "../chat/rows.ts";
import { useCanChange } from "./queries.ts";

const nothing = (): void => {};

export function openCardEntry(entries: Entry[] | null): Entry | undefined {
  const card = openCardOf(entries);
  return card && entries?.findLast((entry) => entry.card === card);
}

/** A run's question or approval, answerable away from its log. */
export function OpenCard({ runId, entry }: { runId: string; entry: Entry }): ReactNode {
  const canWrite = useCanChange();
  const surroundings = useMemo(
    (): Surroundings => ({
      id: runId,
      kind: "run",
      agents: [],
      canWrite,
      draft: nothing,
      focus: nothing,
      convert: nothing,
    }),
    [runId, canWrite],
  );
  return (
    <ConversationContext value={surroundings}>
      <CardView key={entry.id} entry={entry} />
    </ConversationContext>
  );
}
