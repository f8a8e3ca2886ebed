import { type ComponentType, createContext, type ReactNode, useContext } from "react";
import type { Conversation, Entry } from "../../src/protocol/chat.ts";
import type { Row } from "./rows.ts";

/** What a view needs to know of its conversation. A run's page has no more than this. */
export type Shown = Pick<Conversation, "id" | "kind" | "project" | "agent" | "agents" | "closed"> &
  Partial<Pick<Conversation, "unread" | "title">>;

/** `children` is the row as any conversation would show it. */
export type FrameProps = { row: Row; byline: ReactNode; children: ReactNode };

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
  /** In a thread: copies it up to this entry. */
  branch?(entry: Entry): void;
  /** In a thread: draws each row, with what only a thread has. */
  Frame?: ComponentType<FrameProps>;
};

export const ConversationContext = createContext<Surroundings | null>(null);

export const useSurroundings = (): Surroundings => useContext(ConversationContext) as Surroundings;
