import type { Entry, NewMessage, QueuedMessage, Topic, Turn } from "../../src/protocol/chat.ts";
import type { ServerFrame } from "../../src/protocol/events.ts";
import type { StoredFile } from "../../src/protocol/files.ts";
import { liveOutputChars, replacesLiveText } from "../../src/protocol/live.ts";

export type Outgoing = Omit<NewMessage, "clientId" | "attachments" | "about"> & { files?: StoredFile[]; topic?: Topic };

/** A message that the hub has not yet shown back. With `error`, it refused it. */
export type Pending = Outgoing & { clientId: string; error?: string; isRetrying?: boolean };

/** What the turn in progress shows before it is stored. */
export type LiveTurn = Turn & { text: string; thinking: string; outputs: Record<string, string> };

export type ConversationState = {
  /** Null until the first page has come. */
  entries: Entry[] | null;
  /** The entry just before those, if the log goes further back. After a restore, numbers have gaps and cannot tell. */
  earlier?: Entry;
  error: Error | null;
  live: LiveTurn | null;
  queue: QueuedMessage[];
  /** False until the hub has said what is queued. */
  knowsQueue: boolean;
  pending: Pending[];
};

export function withoutShown(pending: Pending[], shown: { clientId?: string }[]): Pending[] {
  return pending.filter(({ clientId }) => !shown.some((message) => message.clientId === clientId));
}

export function applyFrame(state: ConversationState, frame: ServerFrame): ConversationState {
  const { live } = state;
  switch (frame.type) {
    case "subscribed":
      return { ...state, live: null, queue: [], knowsQueue: false };
    case "queue":
      return { ...state, queue: frame.items, knowsQueue: true, pending: withoutShown(state.pending, frame.items) };
    case "entry":
      return withEntry(state, frame.entry);
    case "turn": {
      if (frame.turn.status !== "running") return { ...state, live: null };
      const { text = "", thinking = "", outputs = {}, stopping = false } = live?.id === frame.turn.id ? live : {};
      return { ...state, live: { ...frame.turn, text, thinking, outputs, stopping: frame.turn.stopping || stopping } };
    }
    case "delta":
      return { ...state, live: live && { ...live, text: live.text + frame.text } };
    case "thinking":
      return { ...state, live: live && { ...live, thinking: live.thinking + frame.text } };
    case "output": {
      const output = ((live?.outputs[frame.callId] ?? "") + frame.text).slice(-liveOutputChars);
      return { ...state, live: live && { ...live, outputs: { ...live.outputs, [frame.callId]: output } } };
    }
    default:
      return state;
  }
}

function withEntry(state: ConversationState, entry: Entry): ConversationState {
  const entries = state.entries ?? [];
  if (entry.seq <= (entries.at(-1)?.seq ?? 0)) return state;
  return {
    ...state,
    entries: [...entries, entry],
    live: state.live && replacesLiveText(entry) ? { ...state.live, text: "", thinking: "" } : state.live,
    queue: state.queue.filter(({ id }) => id !== entry.id),
    pending: withoutShown(state.pending, [entry]),
  };
}
