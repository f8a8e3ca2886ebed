import { createContext, useContext } from "react";
import type { Conversation, Entry } from "../../src/protocol/chat.ts";
import type { Delegate, Restore } from "../../src/protocol/threads.ts";
import type { Checkpoints } from "./use-checkpoints.ts";

/** What the rows of a thread's log, and the strip under it, know of the thread. */
export type ThreadFacts = {
  thread: Conversation;
  isReplying: boolean;
  /** The person's last message, if it has no answer yet. */
  unansweredId?: string;
  /** Oldest first. */
  delegates: Delegate[];
  /** The last report of each subagent, among the entries that are loaded. */
  reports: Map<string, Entry>;
  /** Newest first. */
  restores: Restore[];
  checkpoints: Checkpoints;
};

export const ThreadContext = createContext<ThreadFacts | null>(null);

export const useThread = (): ThreadFacts => useContext(ThreadContext) as ThreadFacts;
