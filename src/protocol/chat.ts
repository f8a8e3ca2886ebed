import { z } from "zod";
import { FiredStep, Revision } from "./automations.ts";
import { ApprovalMode, Card } from "./cards.ts";
import { Timestamp } from "./common.ts";
import { Attachment, FileIds } from "./files.ts";
import { threadLimits } from "./modes.ts";
import { Handle, ProjectKey } from "./org.ts";
import { Kept, Subject } from "./thread-files.ts";
import { Choice, ChoiceChange, DelegateEvent, Plan, PlanOutcome, Todo } from "./threads.ts";

export const ConversationKind = z.enum(["stream", "room", "app", "channel", "run", "thread", "delegate"]);
export type ConversationKind = z.infer<typeof ConversationKind>;

export const Conversation = z.object({
  id: z.string(),
  kind: ConversationKind,
  title: z.string(),
  project: z.string(),
  /** The chat app that it lives in, by its name. */
  app: z.string().optional(),
  /** Who answers a message that names nobody. A room has none until someone has been called on. */
  agent: z.string().optional(),
  /** Everyone who can answer here. */
  agents: z.array(z.string()),
  /** The room that every project has, which holds the whole roster and cannot be closed. */
  general: z.boolean().optional(),
  /** A closed conversation can be read and takes no more messages. */
  closed: z.boolean(),
  /** How many entries the caller has yet to read, counted up to 99. */
  unread: z.number(),
  /** A card here waits for the caller. */
  needsYou: z.boolean(),
  /** Of a thread or a subagent: how the next message is to be answered. */
  choice: Choice.optional(),
  /** A thread is replying, or has subagents at work. */
  working: z.boolean().optional(),
  /** The thread that sent this subagent, or that asked this project. */
  sentBy: z.string().optional(),
  /** The automation whose thread of one day this is. */
  automationId: z.string().optional(),
  /** The last thing said, in one line. */
  preview: z.object({ author: z.string(), text: z.string(), createdAt: Timestamp }).optional(),
});
export type Conversation = z.infer<typeof Conversation>;

const Room = z.object({
  title: z.string().trim().min(1).max(80),
  agents: z.array(Handle).min(1, "Pick at least one teammate").max(100),
});

/** By default it is at HQ, with whoever leads the project, in Agent mode. */
export const NewThread = ChoiceChange.extend({
  kind: z.literal("thread"),
  project: ProjectKey.optional(),
  agent: Handle.optional(),
});
export type NewThread = z.infer<typeof NewThread>;

export const ThreadChange = ChoiceChange.extend({
  title: z.string().trim().min(1).max(threadLimits.titleChars).optional(),
}).strict();
export type ThreadChange = z.infer<typeof ThreadChange>;

export const NewConversation = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("stream"), project: ProjectKey, agent: Handle }),
  Room.extend({ kind: z.literal("room"), project: ProjectKey }),
  NewThread,
]);
export type NewConversation = z.infer<typeof NewConversation>;

export const RoomChange = Room.partial().strict();
export type RoomChange = z.infer<typeof RoomChange>;

/** Conversations come newest first; pass a list's `next` as `cursor` for the ones before. */
export const ConversationFilter = z.object({
  project: z.string().toUpperCase().optional(),
  /** Several are parted by commas. */
  kind: z
    .string()
    .transform((kinds) => kinds.split(","))
    .pipe(z.array(ConversationKind))
    .optional(),
  cursor: z.string().optional(),
});
export type ConversationFilter = z.infer<typeof ConversationFilter>;

export const Author = z.object({
  kind: z.enum(["person", "agent", "guest", "system"]),
  name: z.string(),
  handle: z.string().optional(),
  /** A person's id. */
  id: z.string().optional(),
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
    /** It is someone else's text, such as a page or an e-mail. */
    isOutside: z.boolean().optional(),
    /** The group of tools that it loaded. */
    loaded: z.string().optional(),
  }),
]);
export type ToolUse = z.infer<typeof ToolUse>;

export const Receipt = z.object({
  kind: z.enum(["created", "completed", "blocked", "review"]),
  taskKey: z.string(),
  title: z.string(),
  /** The agent's summary, or why it is blocked. */
  detail: z.string().optional(),
  /** The handle of the agent that filed it, if one did. */
  filedBy: z.string().optional(),
});
export type Receipt = z.infer<typeof Receipt>;

/** Agents read `info` too; the others are for people. `code` is an error code when something failed. */
export const Notice = z.object({
  level: z.enum(["info", "hint", "error"]),
  code: z.string(),
  taskKey: z.string().optional(),
  /** It marks the conversation as unread, as an error does. */
  isNews: z.boolean().optional(),
  /** The project that an admin is offered to link. */
  projectKey: z.string().optional(),
  /** The message to a chat app that can be tried again. */
  deliveryId: z.string().optional(),
  /** The automation that has paused itself. */
  automationId: z.string().optional(),
  /** The thread that a private chat in an app goes on to. */
  threadId: z.string().optional(),
});
export type Notice = z.infer<typeof Notice>;

/** What a message's sender has on show: a task, or a project and perhaps a file of it. */
export const About = z.union(
  [
    z.strictObject({ task: z.string().trim().toUpperCase().max(24) }),
    z.strictObject({ project: ProjectKey, file: z.string().min(1).max(4096).optional() }),
  ],
  "Name a task, or a project and perhaps a file",
);
export type About = z.infer<typeof About>;

/** An `About` as it was when the message was sent. `title` is the task's, the file's path or the project's name. */
export const Topic = z.object({
  project: z.string(),
  task: z.string().optional(),
  file: z.string().optional(),
  title: z.string(),
});
export type Topic = z.infer<typeof Topic>;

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
  /** What a thread's changes are counted from, from here on. */
  base: z.string().optional(),
  /** Plain words for something that was done outside the conversation, which no restore takes back. */
  lasting: z.string().optional(),
  /** On a message to a thread: how it was to be answered. */
  choice: Choice.optional(),
  ...Subject.shape,
  kept: Kept.optional(),
  plan: Plan.optional(),
  planOutcome: PlanOutcome.optional(),
  /** The to-do list, from here on. */
  todos: z.array(Todo).optional(),
  delegate: DelegateEvent.optional(),
  automation: Revision.optional(),
  fired: FiredStep.optional(),
  tool: ToolUse.optional(),
  receipt: Receipt.optional(),
  notice: Notice.optional(),
  card: Card.optional(),
  /** On a notice: a skill that a message named, as the agent was given it. */
  skill: z.object({ name: z.string(), text: z.string() }).optional(),
  /** On a card, the e-mail that it shows; on a notice, the one that it tells the agent of. */
  emailId: z.string().optional(),
  /** On a summary: the last entry that it stands for. */
  covers: z.number().optional(),
  attachments: z.array(Attachment).optional(),
  about: Topic.optional(),
  /** The vault's names for the keys that were taken out of the text. */
  keys: z.array(z.string()).optional(),
  /** In a channel: what people said before this message, a line each. */
  context: z.string().optional(),
  /** Someone else's text that came with a message, such as a webhook's body. */
  outside: z.object({ source: z.string(), text: z.string() }).optional(),
  /** On the message that begins a round of Focus. */
  round: z.object({ number: z.number(), headline: z.string() }).optional(),
  /** Where in a chat app it is owed, if its turn does not say. */
  address: z.string().optional(),
  /** On a reply that was cut off: the same turn then began it again. */
  retried: z.boolean().optional(),
  /** On words between the steps of an unattended turn, which are not its result. */
  isAside: z.boolean().optional(),
  /** On a reply that is only for the turn that follows. */
  isPassedOn: z.boolean().optional(),
  /** Replies that the agent offers the person. */
  suggestions: z.array(z.string()).optional(),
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

/** A thread's message may change its choice, such as `mode`, for itself and those that follow. */
export const NewMessage = ChoiceChange.extend({
  /** It may be empty if something is attached. */
  text: z.string().default(""),
  clientId: z.string().min(1).max(200).optional(),
  /** By default streams and rooms queue, and anything else is steered. */
  delivery: Delivery.optional(),
  /** An `interrupt` waits for a thread's subagents, unless this stops them. */
  anyway: z.boolean().optional(),
  attachments: FileIds.optional(),
  about: About.optional(),
  ...Subject.shape,
  /** For the turn that answers this message, in place of the sender's saved choice. */
  approvals: ApprovalMode.optional(),
});
export type NewMessage = z.infer<typeof NewMessage>;

/** A `delivery` of `interrupt` sends it now. */
export const QueuedChange = z.strictObject({
  text: z.string().optional(),
  delivery: Delivery.optional(),
  anyway: z.boolean().optional(),
});
export type QueuedChange = z.infer<typeof QueuedChange>;

export const AcceptedMessage = z.object({ id: z.string(), conversationId: z.string(), queued: z.boolean() });
export type AcceptedMessage = z.infer<typeof AcceptedMessage>;

/** A message keeps its `id` when it becomes an entry. */
export const QueuedMessage = z.object({
  id: z.string(),
  author: Author,
  text: z.string(),
  delivery: Delivery,
  clientId: z.string().optional(),
  attachments: z.array(Attachment).optional(),
  about: Topic.optional(),
  choice: Choice.optional(),
  ...Subject.shape,
  /** Set in place of a text: this agent is in line to answer a room's last message. */
  replyFrom: z.string().optional(),
});
export type QueuedMessage = z.infer<typeof QueuedMessage>;

export type TurnStatus = "running" | "waiting" | "done" | "interrupted" | "failed";

/** `activity` is plain words for what the agent is doing now, such as "Reading src/app.ts". In a room, `agent` is its name. */
export type Turn = { id: string; status: TurnStatus; activity?: string; stopping?: boolean; agent?: string };

/** How full the agent's context is. Past three quarters, older exchanges are compacted. */
export const ContextUse = z.object({ usedTokens: z.number(), limitTokens: z.number(), compacting: z.boolean() });
export type ContextUse = z.infer<typeof ContextUse>;
