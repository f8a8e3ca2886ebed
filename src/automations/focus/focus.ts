import { choiceOf, lockFocus } from "../../chat/choice.ts";
import { announceConversation, appendEntries, notice } from "../../chat/entries.ts";
import { requireReach } from "../../chat/relay.ts";
import { stopWork } from "../../chat/stopping.ts";
import { titleForNow, untitled } from "../../chat/titles.ts";
import { formatDollars } from "../../meter/pricing.ts";
import { beginRequest } from "../../meter/requests.ts";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { Focus, FocusSource, FrameTaken, NewFocus } from "../../protocol/focus.ts";
import { focusLimits } from "../../protocol/focus-limits.ts";
import { findKeys, maskKeys } from "../../protocol/keys.ts";
import type { Engines } from "../../sandbox/engines.ts";
import type { Db } from "../../store/store.ts";
import { storable } from "../../store/text.ts";
import { requireThread } from "../../threads/threads.ts";
import { requireAtRest } from "../../threads/workspace.ts";
import {
  announceFocus,
  closeRound,
  describeSource,
  executes,
  type FocusRow,
  hold,
  keptRunning,
  reread,
  sourceOf,
  waitsForPerson,
  withThread,
} from "./rounds.ts";
import { requireStanding, type StandingContext } from "./standing.ts";
import type { Watches } from "./watches.ts";

export type FocusContext = StandingContext & { engines: Engines; focus: Watches };

const notFocusing = (): CadreError => new CadreError("not_found", "This thread has no focus. Start one first.");

async function requireFocus({ store }: FocusContext, actor: Actor, id: string): Promise<FocusRow> {
  const { id: conversationId } = await requireThread(store, actor, id);
  const row = await store.read.focus.findUnique({ where: { conversationId }, include: withThread });
  if (!row) throw notFocusing();
  return row;
}

async function costOf(db: Db, { requestId, earlierMicros }: FocusRow): Promise<number> {
  const request = await db.request.findUnique({ where: { id: requestId } });
  return Number(earlierMicros) + Number(request?.spentMicros ?? 0);
}

export async function getFocus(ctx: FocusContext, actor: Actor, id: string): Promise<Focus> {
  const row = await requireFocus(ctx, actor, id);
  const { requestId, instruction, app, heldFor, rounds, startedAt } = row;
  const watch = ctx.focus.of(row.conversationId);
  return {
    id: requestId,
    source: sourceOf(row),
    instruction,
    allowExecution: executes(row),
    app: app ?? undefined,
    status: heldFor ? "held" : waitsForPerson(row) ? "waiting" : row.turnId ? "working" : "watching",
    note: heldFor ?? watch?.note,
    rounds,
    looks: watch?.looks ?? 0,
    costMicros: await costOf(ctx.store.read, row),
    startedAt: startedAt.toISOString(),
  };
}

async function requireWatchable({ engines }: FocusContext, source: FocusSource): Promise<void> {
  if (findKeys(describeSource(source)).length > 0)
    throw new CadreError("invalid", "That looks as if it holds a key, which the agent would see. Take it out.");
  if (keptRunning(source) && (await engines.kind()) === "builtin") {
    throw new CadreError(
      "invalid",
      "The built-in engine cannot keep a command running. Have it run at an interval, or ask an admin to switch to Docker in Settings.",
    );
  }
}

/** Puts the thread in Focus mode, and keeps it there until `endFocus`. */
export async function startFocus(ctx: FocusContext, actor: Actor, id: string, input: NewFocus): Promise<Focus> {
  const { store } = ctx;
  const { source, app, allowExecution = false } = input;
  const thread = await requireThread(store, actor, id);
  if (thread.automationId)
    throw new CadreError("conflict", "An automation writes to this thread. Use a new chat for Focus.");
  await requireStanding(ctx, thread, { actorId: actor.id, source, executes: allowExecution });
  await requireWatchable(ctx, source);
  if (app) await requireReach(store.read, actor.id, app);
  const instruction = maskKeys(storable(input.instruction));

  await store.write(async (tx) => {
    const conversationId = thread.id;
    const now = await tx.db.conversation.findUnique({ where: { id: conversationId, closedAt: null } });
    if (!now) throw new CadreError("conflict", "This thread has ended.");
    if (choiceOf(now)?.focus) throw new CadreError("conflict", "This thread has a focus already. End that one first.");
    requireAtRest(now);
    if (await tx.db.card.count({ where: { conversationId, status: "open" } }))
      throw new CadreError("conflict", "The agent is waiting for your answer. Give one, or stop it.");

    const { requestId } = await beginRequest(tx, actor.id);
    const fields = { conversationId, actorId: actor.id, requestId, instruction, app, roundsLeft: focusLimits.rounds };
    await tx.db.focus.createMany({ data: { ...fields, source: JSON.stringify(source) } });
    await lockFocus(tx, now, allowExecution ? "executes" : "reads");
    await titleForNow(tx, conversationId, instruction);
    // Its first round would have a model name it after Cadre's words, not the person's.
    if (now.title === untitled)
      await tx.db.conversation.updateMany({ where: { id: conversationId }, data: { needsTitle: false } });
    const text = `Focus has started on ${describeSource(source)}: ${instruction}`;
    await appendEntries(tx, conversationId, [notice("info", "focus_started", text)]);
    announceConversation(tx, now);
    announceFocus(tx, now);
  });
  await ctx.focus.caughtUp();
  return getFocus(ctx, actor, id);
}

/** Stops whatever the agent is doing, and unlocks the mode. */
export async function endFocus(ctx: FocusContext, actor: Actor, id: string): Promise<void> {
  const { conversationId } = await requireFocus(ctx, actor, id);
  await ctx.store.write(async (tx) => {
    const row = await tx.db.focus.findUnique({ where: { conversationId }, include: withThread });
    if (!row) return;
    await closeRound(tx, row);
    await stopWork(tx, conversationId);
    await lockFocus(tx, row.conversation, undefined);
    await tx.db.focus.deleteMany({ where: { conversationId } });
    const rounds = `${row.rounds} ${row.rounds === 1 ? "round" : "rounds"}`;
    const text = `Focus has ended, after ${rounds} and ${formatDollars(await costOf(tx.db, row))}.`;
    await appendEntries(tx, conversationId, [notice("info", "focus_ended", text)]);
    announceConversation(tx, row.conversation);
    announceFocus(tx, row.conversation);
  });
  await ctx.focus.caughtUp();
}

/** Sets a focus that is on hold going again, as a new request with fresh limits. */
export async function resumeFocus(ctx: FocusContext, actor: Actor, id: string): Promise<Focus> {
  const known = await requireFocus(ctx, actor, id);
  const source = sourceOf(known);
  await requireStanding(ctx, known.conversation, { actorId: actor.id, source, executes: executes(known) });
  await requireWatchable(ctx, source);
  await ctx.store.write(async (tx) => {
    const row = await reread(tx.db, known);
    // A screen may be shared afresh before its last share has been missed.
    if (!row || !(row.heldFor || source.kind === "screen")) return;
    const { requestId } = await beginRequest(tx, actor.id);
    const afresh = { heldFor: null, roundsLeft: focusLimits.rounds, busyRounds: 0, fixes: 0, failures: 0 };
    await tx.db.focus.updateMany({
      where: { conversationId: row.conversationId },
      data: { ...afresh, requestId, earlierMicros: await costOf(tx.db, row), resumedAt: new Date() },
    });
    await appendEntries(tx, row.conversationId, [notice("hint", "focus_resumed", "Focus is watching again.")]);
    announceFocus(tx, row.conversation);
  });
  await ctx.focus.caughtUp();
  return getFocus(ctx, actor, id);
}

type Share = { threadId: string; id?: string };

async function requireShare(ctx: FocusContext, actor: Actor, { threadId, id }: Share): Promise<FocusRow> {
  const row = await requireFocus(ctx, actor, threadId);
  if (sourceOf(row).kind !== "screen") throw new CadreError("conflict", "This focus does not watch a screen.");
  if (id && id !== row.requestId) throw new CadreError("conflict", "Another share has taken this one's place.");
  return row;
}

/** Takes a frame, or without one the word that the share goes on. */
export async function showFrame(ctx: FocusContext, actor: Actor, share: Share, image?: Buffer): Promise<FrameTaken> {
  const { conversationId, heldFor } = await requireShare(ctx, actor, share);
  if (heldFor) throw new CadreError("conflict", `Focus is on hold. ${heldFor}`);
  return (await ctx.focus.of(conversationId)?.source.show?.(image)) ?? { wantsFrame: true };
}

export async function endShare(ctx: FocusContext, actor: Actor, share: Share): Promise<void> {
  const row = await requireShare(ctx, actor, share);
  await ctx.store.write((tx) => hold(tx, row, "The screen is no longer being shared."));
}
