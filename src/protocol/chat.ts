import { z } from "zod";
import { Timestamp } from "./common.ts";
import { Handle, ProjectKey } from "./org.ts";

export const ConversationKind = z.enum(["stream", "room", "app", "channel", "run"]);
export type ConversationKind = z.infer<typeof ConversationKind>;

export const Conversation = z.object({
  id: z.string(),
  kind: ConversationKind,
  title: z.string(),
  project: z.string(),
  agent: z.string(),
  /** A closed conversation can be read and takes no more messages. */
  closed: z.boolean(),
});
export type Conversation = z.infer<typeof Conversation>;

export const NewConversation = z.object({ kind: z.literal("stream"), project: ProjectKey, agent: Handle });
export type NewConversation = z.infer<typeof NewConversation>;

export const Author = z.object({
  kind: z.enum(["person", "agent", "guest", "system"]),
  name: z.string(),
  handle: z.string().optional(),
});
export type Author = z.infer<typeof Author>;

export const ToolOutcome = z.enum(["ok", "error", "interrupted"]);
export type ToolOutcome = z.infer<typeof ToolOutcome>;

/** A tool's use is two entries that share `id`. The call's text is plain words; the result's is what the model read. */
export const ToolUse = z.discriminatedUnion("phase", [
  z.object({ phase: z.literal("call"), id: z.string(), name: z.string(), command: z.string().optional() }),
  z.object({
    phase: z.literal("result"),
    id: z.string(),
    name: z.string(),
    outcome: ToolOutcome,
    /** The output was cut for the model; more of it is at `/api/conversations/:id/outputs/:callId`. */
    hasFullOutput: z.boolean().optional(),
  }),
]);
export type ToolUse = z.infer<typeof ToolUse>;

export const Receipt = z.object({
  kind: z.enum(["created", "completed", "blocked"]),
  taskKey: z.string(),
  title: z.string(),
  /** The agent's summary, or why it is blocked. */
  detail: z.string().optional(),
});
export type Receipt = z.infer<typeof Receipt>;

/** `code` is an error code when something failed, so that a page can link to the remedy. */
export const Notice = z.object({ level: z.enum(["info", "error"]), code: z.string(), taskKey: z.string().optional() });
export type Notice = z.infer<typeof Notice>;

export const Entry = z.object({
  id: z.string(),
  seq: z.number(),
  type: z.enum(["message", "tool", "receipt", "notice", "card", "summary"]),
  author: Author,
  text: z.string(),
  status: z.enum(["complete", "interrupted", "failed"]).optional(),
  createdAt: Timestamp,
  turnId: z.string().optional(),
  clientId: z.string().optional(),
  /** What the model showed of its thinking, on the first entry of a step. */
  reasoning: z.string().optional(),
  /** The checkpoint that this step made. */
  commit: z.string().optional(),
  tool: ToolUse.optional(),
  receipt: Receipt.optional(),
  notice: Notice.optional(),
});
export type Entry = z.infer<typeof Entry>;

/** A place in a log. The bound is that of the database's column. */
export const Seq = z
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const EntryRange = z.object({
  after: z.coerce.number().pipe(Seq).optional(),
  before: z.coerce.number().pipe(Seq).optional(),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});
export type EntryRange = z.infer<typeof EntryRange>;

export const Delivery = z.enum(["queue", "steer", "interrupt"]);
export type Delivery = z.infer<typeof Delivery>;

export const NewMessage = z.object({
  text: z.string().regex(/\S/, "Write something first"),
  clientId: z.string().min(1).max(200).optional(),
  /** By default a stream queues and a run is steered. */
  delivery: Delivery.optional(),
});
export type NewMessage = z.infer<typeof NewMessage>;

export const AcceptedMessage = z.object({ id: z.string(), conversationId: z.string(), queued: z.boolean() });
export type AcceptedMessage = z.infer<typeof AcceptedMessage>;

/** It keeps its `id` when it becomes an entry. */
export const QueuedMessage = z.object({
  id: z.string(),
  text: z.string(),
  delivery: Delivery,
  clientId: z.string().optional(),
});
export type QueuedMessage = z.infer<typeof QueuedMessage>;

export type TurnStatus = "running" | "waiting" | "done" | "interrupted" | "failed";

/** `activity` is plain words for what the agent is doing now, such as "Reading src/app.ts". */
export type Turn = { id: string; status: TurnStatus; activity?: string };
