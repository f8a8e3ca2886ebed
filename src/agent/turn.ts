import type { Watches } from "../automations/focus/watches.ts";
import { isRoom } from "../chat/addressing.ts";
import { choiceOf } from "../chat/choice.ts";
import { agentAuthor } from "../chat/entries.ts";
import type { Live } from "../chat/live.ts";
import type { Stage } from "../chat/stage.ts";
import type { TurnRef } from "../chat/turns.ts";
import type { Files } from "../files/files.ts";
import type { HoursLedger } from "../meter/hours.ts";
import type { Scopes } from "../meter/ledger.ts";
import type { CallContext } from "../models/call-model.ts";
import type { ProviderContext } from "../models/providers.ts";
import { agentById, type ProjectWithRoster } from "../org/directory.ts";
import type { Author } from "../protocol/chat.ts";
import { acts } from "../protocol/modes.ts";
import type { Importer } from "../protocol/repositories.ts";
import type { Choice } from "../protocol/threads.ts";
import type { Engines } from "../sandbox/engines.ts";
import type { Agent, Conversation } from "../store/generated/client.ts";
import { Checkout, type CheckoutContext } from "../workspace/checkout.ts";
import type { Compactor } from "./compactor.ts";
import { seatOf, toolsetOf } from "./compose.ts";
import type { Histories } from "./history.ts";
import type { Namer } from "./namer.ts";
import type { Seat } from "./tool.ts";
import type { Toolset, Toolsets } from "./toolsets.ts";

export type AgentContext = CallContext &
  ProviderContext &
  CheckoutContext & {
    dataDir: string;
    engines: Engines;
    hours: HoursLedger;
    live: Live;
    histories: Histories;
    files: Files;
    focus: Watches;
    imports: Importer;
    compactor: Compactor;
    namer: Namer;
    toolsets: Toolsets;
  };

/** How the scheduler reaches a turn at work. */
export type Controls = {
  /** Aborted by Stop, by a message that cuts in, and by the hub's shutdown. */
  signal: AbortSignal;
  /** Set when the queue changes, so that a step need not look at it otherwise. */
  queueChanged: boolean;
  /** The hub is stopping: the turn is left for the next start to carry on. */
  suspended: boolean;
};

/** One turn at work: who answers, where, and what it holds meanwhile. */
export class Turn {
  readonly ctx: AgentContext;
  readonly ref: TurnRef;
  readonly controls: Controls;
  readonly conversation: Conversation;
  readonly project: ProjectWithRoster;
  readonly agent: Agent;
  readonly author: Author;
  readonly seat: Seat;
  readonly choice: Choice | undefined;
  /** It works on a task, in any seat. */
  readonly isRun: boolean;
  readonly lane: "chat" | "run";
  readonly toolset: Toolset;
  readonly stage: Stage;
  /** What its model calls are charged to. */
  readonly scopes: Scopes;
  /** The hub has stopped since it last finished a step, so a call may have been cut off. */
  readonly wasRestarted: boolean;
  /** The conversation's files, as its log last recorded them. */
  checkpoint: string | null;
  #checkout: Checkout | undefined;
  #activity = "";

  constructor(
    ctx: AgentContext,
    ref: TurnRef & { tries: number },
    controls: Controls,
    conversation: Conversation,
    project: ProjectWithRoster,
  ) {
    this.ctx = ctx;
    this.ref = ref;
    this.controls = controls;
    this.conversation = conversation;
    this.project = project;
    this.agent = agentById(project, ref.agentId);
    this.author = agentAuthor(this.agent);
    this.isRun = conversation.kind === "run";
    this.choice = choiceOf(ref);
    this.checkpoint = conversation.checkpoint;
    this.lane = this.isRun || conversation.kind === "delegate" ? "run" : "chat";
    this.seat = seatOf(this);
    this.scopes = {
      projectId: project.id,
      agentId: ref.agentId,
      requestId: ref.requestId,
      conversationId: conversation.id,
      turnId: ref.id,
    };
    this.wasRestarted = ref.tries > 0;
    this.toolset = toolsetOf(ctx, this);
    this.stage = ctx.live.stage(conversation.id, ref.id);
    if (isRoom(conversation)) this.stage.introduce(this.agent.name);
  }

  /** Says what the agent is doing. The wait for a sandbox speaks over it for as long as that lasts. */
  doing(activity: string): void {
    this.#activity = activity;
    this.stage.doing(activity);
  }

  /** Moving to another project gives up the last one's sandbox, so that a turn never holds one while waiting for another. */
  checkout(project: ProjectWithRoster, { isOutsider = false } = {}): Checkout {
    if (this.#checkout?.projectId === project.id) return this.#checkout;
    this.#checkout?.leave();
    this.#checkout = undefined;
    const { audience } = this.conversation;
    const isOwn = project.id === this.project.id;
    const watched = isOwn && this.ctx.focus.of(this.conversation.id)?.bench?.lend(this);
    if (watched) return watched;
    const isActing = acts(this.choice?.mode) || this.choice?.focus === "executes";
    // In a thread at HQ, the CEO only looks at other projects.
    const isAtWork = isOwn && (this.isRun || isActing);
    const { signal } = this.controls;
    const onProgress = (activity: string): void => this.stage.doing(activity || this.#activity);
    this.#checkout = new Checkout(this.ctx, {
      projectId: project.id,
      audience,
      branch: isAtWork ? this.conversation.branch : null,
      checkpoint: isOwn ? this.checkpoint : null,
      // A look from chat does not wait for a build, and the cached result holds the project's files.
      setup: isAtWork && !isOutsider ? project.setup : null,
      isOutsider,
      egress: isAtWork,
      lane: this.lane === "chat" && isActing ? "thread" : this.lane,
      conversationId: this.conversation.id,
      signal,
      onProgress,
    });
    return this.#checkout;
  }

  get holdsSandbox(): boolean {
    return this.#checkout?.holdsSandbox ?? false;
  }

  releaseSandbox(): void {
    this.#checkout?.release();
  }
}
