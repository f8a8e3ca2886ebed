import { createContext, useContext } from "react";
import type { Conversation, Entry } from "../../src/protocol/chat.ts";

/** What a view needs to know of its conversation. A run's page has no more than this. */
export type Shown = Pick<Conversation, "id" | "kind" | "project" | "agent" | "agents" | "closed"> &
  Partial<Pick<Conversation, "unread" | "title">>;

/** What anything in a log can do to the conversation around it. */
export type Surroundings = {
  id: string;
  kind: Conversation["kind"];
  agents: string[];
  canWrite: boolean;
  /** Fills the composer and waits. */
  draft(text: string): void;
  /** Gives the composer the keys again, after a control that had them has gone. It raises no on-screen keyboard. */
  focus(): void;
  convert(entry: Entry): void;
};

export const ConversationContext = createContext<Surroundings | null>(null);

export const useSurroundings = (): Surroundings => useContext(ConversationContext) as Surroundings;
