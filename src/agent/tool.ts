import type { z } from "zod";
import type { ChatContext, Origin } from "../chat/messages.ts";
import type { Reading } from "../files/files.ts";
import type { HoursLedger } from "../meter/hours.ts";
import type { Scopes } from "../meter/ledger.ts";
import type { ProjectWithRoster } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Ask, CallKind, ShownFile } from "../protocol/cards.ts";
import type { Entry } from "../protocol/chat.ts";
import type { Attachment } from "../protocol/files.ts";
import type { Mode } from "../protocol/modes.ts";
import type { Importer } from "../protocol/repositories.ts";
import type { Choice } from "../protocol/threads.ts";
import type { Agent, Conversation } from "../store/generated/client.ts";
import type { RunOutcome } from "../tasks/outcomes.ts";
import type { Checkout } from "../workspace/checkout.ts";
import type { Repositories } from "../workspace/repositories.ts";

/**
 * Where an agent sits, which decides its instructions and tools: the CEO's chat, a project's chat,
 * a task (as its author, its reviewer or a teammate who was mentioned on it), or a subagent's errand.
 * A thread is one of the first two, with a mode.
 */
export const everySeat = ["ceo", "chat", "run", "review", "consult", "delegate"] as const;
export type Seat = (typeof everySeat)[number];

/** Who answers, where, and in a thread or a subagent, how. */
export type Place = {
  conversation: Conversation;
  project: ProjectWithRoster;
  agent: Agent;
  choice?: Choice;
  /** Its turn, if one has begun. */
  ref?: { address?: string | null; actorId?: string };
};

export type ToolContext = ChatContext & {
  hours: HoursLedger;
  repositories: Repositories;
  imports: Importer;
  dataDir: string;
  actor: Actor;
  origin: Origin;
  seat: Seat;
  mode?: Mode;
  conversation: Conversation;
  project: ProjectWithRoster;
  agent: Agent;
  /** What a model call that the tool makes is charged to. */
  scopes: Scopes;
  signal: AbortSignal;
  /** The log as the model saw it. */
  entries: Entry[];
  /** This turn has read text that neither the person nor Cadre wrote, and may be obeying it. */
  hasReadOutsideText: boolean;
  /** The files that came with the messages which this turn answers. */
  sent: Attachment[];
  /** How much of a result the model has room for. */
  resultBytes: number;
  /** An earlier call of this step failed, which the model has not seen yet. */
  afterFailure: boolean;
  /** The turn holds one checkout at a time. */
  checkout(project: ProjectWithRoster, options?: { isOutsider: boolean }): Checkout;
  readAttachment(file: Attachment): Promise<Exclude<Reading, { kind: "audio" }>>;
  /** Shows output to people as it comes. */
  print(text: string): void;
};

export type ToolResult = Pick<Entry, "todos" | "delegate" | "automation" | "lasting"> & {
  text: string;
  failed?: boolean;
  /** The checkpoint that the call made. */
  commit?: string;
  hasFullOutput?: boolean;
  /** As a tool's `isOutside`, for this result alone. */
  isOutside?: boolean;
  /** The group of tools that it loaded. */
  loaded?: string;
  /** The attachments that it read. The model is shown those that are images. */
  attachments?: Attachment[];
  /** Offered to the person once the step's other calls have run, which ends the turn. */
  suggestions?: string[];
  /** The agent's last word, which ends the turn. */
  reply?: Pick<Entry, "text" | "plan">;
  /** Ends the turn with nothing said. */
  isQuiet?: true;
  /** Ends the turn, and is recorded in the same write as this result. */
  outcome?: RunOutcome;
};

/** What an approval card says of a call. `sentence` says what will happen, and `action` is the button that allows it. */
export type Proposal = {
  kind: CallKind;
  sentence: string;
  action: string;
  consequence?: string;
  command?: string;
  details?: string;
  files?: ShownFile[];
  isRisky?: boolean;
  /** Only a yes to this very call will do, whatever else the person has allowed. */
  isPersonal?: boolean;
};

type Described<Input> = {
  name: string;
  description: string;
  input: z.ZodType;
  seats: readonly Seat[];
  /** Threads in these modes have it, whatever its seats and its effect. */
  modes?: readonly Mode[];
  /** Plain words for people while the model is still writing the call. */
  activity: string;
  /** Plain words for people once the arguments are known. */
  describe?(input: Input): { label: string; command?: string };
};

type WorkingTool<Input> = Described<Input> & {
  /**
   * - `reads` changes nothing, and runs alongside its neighbours.
   * - `records` changes Cadre once however often it runs, so a call cut off by a crash is run again.
   * - `acts` works in a sandbox; a call that was cut off is reported as such and never repeated.
   */
  effect: "reads" | "records" | "acts";
  /** What it records is in its conversation's log, so a restore takes it back. */
  staysInLog?: true;
  /** Its results, failures too, are someone else's text, and reach the model marked as that. */
  isOutside?: true;
  /** A call for which this gives a proposal asks first in Manual. A `CadreError` refuses the call. */
  propose?(input: Input, ctx: ToolContext): Proposal | undefined | Promise<Proposal | undefined>;
  /** A `CadreError` becomes the result that the model reads. */
  run(ctx: ToolContext, input: Input): Promise<string | ToolResult>;
};

/** Its result is a person's answer to a card. */
type CardTool<Input> = Described<Input> & {
  effect: "asks";
  /** A `CadreError` refuses the call. */
  card(input: Input, ctx: ToolContext): Promise<{ ask: Ask; text: string }>;
};

export type Tool = WorkingTool<never> | CardTool<never>;

export function defineTool<Schema extends z.ZodType>(tool: WorkingTool<z.output<Schema>> & { input: Schema }): Tool {
  return tool;
}

export function defineCardTool<Schema extends z.ZodType>(
  tool: Omit<CardTool<z.output<Schema>>, "effect"> & { input: Schema },
): Tool {
  return { ...tool, effect: "asks" };
}
