import type { Entry } from "../../src/protocol/chat.ts";
import type { DelegateEvent } from "../../src/protocol/threads.ts";
import { outcomeOf, resultsByCall } from "../../src/protocol/tool-results.ts";

/** One line of a timeline: the model's thinking, or a tool call with its result once that has come. */
export type TimelineItem = { id: string; thinking: string } | { id: string; call: Entry; result?: Entry };

/** `opens` marks the first thing that an agent says or does after someone else, which gets its name above it. */
export type Row = {
  id: string;
  entry: Entry;
  opens: boolean;
  /** The turn whose cost goes beside that name. A turn that is steered opens twice, and is charged once. */
  costOf?: string;
  items?: TimelineItem[];
  settled?: Entry;
  /** The entry before this one in the log, unless it is the first. */
  previous?: Entry;
  /** The `seq` at which the row above began, or 0. */
  aboveSeq: number;
  /** The subagent that this row's one call sent. */
  sent?: DelegateEvent;
  /** The entry in which an automation was drawn up or saved, which is all that this row shows. */
  built?: Entry;
  planOutcome?: Entry["planOutcome"];
};

/** These show as a card or as chips, and as a step only if they failed. */
const shownOtherwise = ["ask_user", "suggest_replies", "present_plan"];

const isAgents = ({ status, tool, type, turnId, card }: Entry): boolean =>
  Boolean(status || tool || card || (type === "card" && turnId));

/** Folds the log into what is shown: each run of tool calls and thinking becomes one timeline. */
export function toRows(entries: Entry[], earlier?: Entry): Row[] {
  const results = resultsByCall(entries);
  const settlements = new Map(
    entries.flatMap((entry) => (entry.card?.kind === "settled" ? [[entry.card.id, entry]] : [])),
  );
  const planOutcomes = new Map(
    entries.flatMap(({ planOutcome }) => (planOutcome ? [[planOutcome.seq, planOutcome]] : [])),
  );
  const cardIds = new Set(entries.map(({ card }) => card?.id));
  const awaitingCard = new Map<string, Extract<TimelineItem, { call: Entry }>>();
  const rows: Row[] = [];
  const opened = new Set<string | undefined>();
  let timeline: Row | undefined;
  let speakingTurn: string | undefined;
  let previous = earlier;
  let aboveSeq = earlier?.seq ?? 0;

  function add(id: string, entry: Entry, items?: TimelineItem[]): Row {
    const isOwn = isAgents(entry);
    const row = {
      id,
      entry,
      items,
      previous,
      aboveSeq,
      planOutcome: planOutcomes.get(entry.seq),
      settled: entry.card && settlements.get(entry.card.id),
      opens: isOwn && speakingTurn !== entry.turnId,
      costOf: isOwn && !opened.has(entry.turnId) ? entry.turnId : undefined,
    };
    if (isOwn) opened.add(entry.turnId);
    if (isOwn || entry.type === "message") speakingTurn = isOwn ? entry.turnId : undefined;
    aboveSeq = Math.max(aboveSeq, entry.seq);
    rows.push(row);
    return row;
  }
  function addToTimeline(entry: Entry, item: TimelineItem): void {
    const result = "call" in item ? item.result : undefined;
    if (result?.delegate || result?.automation) {
      Object.assign(add(entry.id, entry, [item]), { sent: result.delegate, built: result.automation && result });
      timeline = undefined;
      return;
    }
    if (!timeline || timeline.entry.turnId !== entry.turnId) timeline = add(`timeline-${entry.id}`, entry, []);
    timeline.items?.push(item);
  }

  for (const [index, entry] of entries.entries()) {
    previous = entries[index - 1] ?? earlier;
    if (entry.reasoning) addToTimeline(entry, { id: `thinking-${entry.id}`, thinking: entry.reasoning });
    if (entry.tool?.phase === "call") {
      const { id, name } = entry.tool;
      const item = { id: entry.id, call: entry, result: results.get(id) };
      if (cardIds.has(id)) awaitingCard.set(id, item);
      else if (!shownOtherwise.includes(name) || outcomeOf(item.result) === "error") addToTimeline(entry, item);
    }
    // A call that had to be allowed is a step only from then on.
    const allowed =
      entry.card?.kind === "settled" && entry.card.outcome === "allowed" && awaitingCard.get(entry.card.id);
    if (allowed) addToTimeline(allowed.call, allowed);
    if (entry.tool || entry.card?.kind === "settled" || entry.notice?.code === "email") continue;
    add(entry.id, entry).built = entry.automation && entry;
    if (entry.type === "message" || entry.type === "card") timeline = undefined;
  }
  return rows;
}

/** Whether the turn already has its agent's name above what it will say next. */
export function hasOpened(rows: Row[], turnId: string): boolean {
  const last = rows.findLast(({ entry }) => isAgents(entry) || entry.type === "message")?.entry;
  return last?.turnId === turnId && isAgents(last);
}

/** At most one card is open, and it is the last. */
export function openCardOf(entries: Entry[] | null): Entry["card"] {
  const card = entries?.findLast((entry) => entry.card)?.card;
  return card?.kind === "settled" ? undefined : card;
}
