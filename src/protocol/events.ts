import { z } from "zod";
import { type Entry, type QueuedMessage, Seq, type Turn, type TurnStatus } from "./chat.ts";

/** A `project` or `task` change names a key, a `files` change a project's key or a thread, a `document` change its id, and a `conversation`, `delegate`, `focus`, `context` or `memory` change a conversation. */
export type Resource =
  | "person"
  | "project"
  | "task"
  | "files"
  | "document"
  | "skill"
  | "secret"
  | "email"
  | "automation"
  | "provider"
  | "budget"
  | "alert"
  | "usage"
  | "hours"
  | "sandbox"
  | "pool"
  | "service"
  | "conversation"
  | "delegate"
  | "focus"
  | "context"
  | "memory"
  | "bridge"
  | "channel";

/** Published inside the hub after a commit. An event only wakes its listener: the rows decide. */
export type HubEvent =
  | { type: "entry.appended"; conversationId: string; entry: Entry }
  | { type: "turn.changed"; conversationId: string; turnId: string; status: TurnStatus }
  | { type: "turn.halted"; conversationId: string; turnId: string }
  | { type: "log.reset"; conversationId: string }
  | { type: "queue.changed"; conversationId: string }
  | { type: "inbox.changed"; app: string; chatId: string }
  | { type: "outbox.changed"; spot: { app: string; chatId: string; topicId: string; threadId: string } }
  | { type: "relay.asked" }
  | { type: "task.happened" }
  | { type: "credential.revoked"; credentialId: string }
  | { type: "changed"; resource: Resource; id: string; projectId?: string; audience?: string };

export const ClientFrame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("subscribe"),
    conversationId: z.string().max(100),
    after: Seq.optional(),
  }),
  z.object({ type: z.literal("unsubscribe"), conversationId: z.string().max(100) }),
  z.object({ type: z.literal("ping") }),
]);
export type ClientFrame = z.infer<typeof ClientFrame>;

/**
 * What a turn shows before it is stored. A reply or a tool call, once it is an entry,
 * replaces the `delta` and `thinking` text so far; a tool's result replaces that call's `output`.
 */
export type LiveFrame =
  | { type: "delta"; conversationId: string; turnId: string; text: string }
  | { type: "thinking"; conversationId: string; turnId: string; text: string }
  | { type: "output"; conversationId: string; turnId: string; callId: string; text: string }
  | { type: "turn"; conversationId: string; turn: Turn };

/**
 * After `subscribed` come the missed entries, the queue, and the turn in
 * progress from its start, so a client drops its queue and live text when it sees `subscribed`.
 */
export type ServerFrame =
  | LiveFrame
  | { type: "subscribed"; conversationId: string }
  /** A restore has changed the log, now or since the entry that `after` named. Fetch it again. */
  | { type: "reset"; conversationId: string }
  | { type: "entry"; conversationId: string; entry: Entry }
  | { type: "queue"; conversationId: string; items: QueuedMessage[] }
  | { type: "changed"; resource: Resource; id: string }
  | { type: "error"; conversationId?: string; error: { code: string; message: string } }
  | { type: "pong" };
