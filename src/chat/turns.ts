import type { Cause } from "../meter/requests.ts";
import { windowTokens } from "../models/providers.ts";
import type { TurnStatus } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Agent } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { insert } from "../store/insert.ts";
import type { Tx } from "../store/store.ts";
import { isFromSameAsker, lineAfter, nextBatch, type Room, readRoom, steersFor } from "./addressing.ts";
import { spellChoice } from "./choice.ts";
import { announceConversation, appendEntries, notice } from "./entries.ts";
import { dequeue, enqueue, enqueueMessage, isReport, logMessages, readQueue, type Waiting } from "./queue.ts";
import { endWait } from "./waits.ts";

export type TurnRef = Cause & {
  id: string;
  conversationId: string;
  agentId: string;
  address?: string | null;
  choice?: string | null;
};

/** Why a turn is asked to end: to leave the conversation at rest, or to make way for what is waiting. */
export type Halt = "stop" | "yield";

type Flag = boolean | bigint;
type State = { isRoom: Flag; turnId: string | null; halt: Halt | null; hasQueue: Flag; hasCard: Flag };

async function stateOf(tx: Tx, conversationId: string): Promise<State | undefined> {
  const [state] = await tx.db.$queryRaw<State[]>`
    SELECT (c."kind" = 'room' OR c."roomId" IS NOT NULL) AS "isRoom", c."turnId", t."halt",
      EXISTS (SELECT 1 FROM "Queued" q WHERE q."conversationId" = c."id") AS "hasQueue",
      EXISTS (SELECT 1 FROM "Card" k WHERE k."conversationId" = c."id" AND k."status" = 'open') AS "hasCard"
    FROM "Conversation" c LEFT JOIN "Turn" t ON t."id" = c."turnId"
    WHERE c."id" = ${conversationId} AND c."closedAt" IS NULL`;
  return state;
}

/** Delivers the message, or queues it behind the turn that is running. Says whether it was queued. */
export async function post(tx: Tx, conversationId: string, message: Waiting): Promise<boolean> {
  const state = await stateOf(tx, conversationId);
  if (!state) throw new CadreError("conflict", "This conversation has ended and takes no more messages.");
  const { left } = await makeWay(tx, conversationId, state, message.delivery === "interrupt", message);
  if (left.includes(message)) await enqueueMessage(tx, conversationId, message);
  return left.includes(message);
}

/** As `post`, but it waits behind a card, and behind a Stop until that has taken hold. A message held for it goes now. */
export async function postReport(tx: Tx, conversationId: string, report: Waiting): Promise<void> {
  await enqueue(tx, conversationId, [report]);
  const state = await stateOf(tx, conversationId);
  if (!state || state.hasCard || state.halt) return;
  const cutsIn = (await readQueue(tx.db, conversationId)).some(({ delivery }) => delivery === "interrupt");
  await makeWay(tx, conversationId, state, cutsIn);
}

/** Sets a resting queue going, and says whether a turn began. With `cutsIn`, a turn that is running makes way for it. */
export async function advance(tx: Tx, conversationId: string, cutsIn = false): Promise<boolean> {
  const state = await stateOf(tx, conversationId);
  return Boolean(state?.hasQueue && (await makeWay(tx, conversationId, state, cutsIn)).started);
}

type Progress = { started: boolean; left: Waiting[] };

/** `fresh` is a message that has no row yet. */
async function makeWay(
  tx: Tx,
  conversationId: string,
  state: State,
  cutsIn: boolean,
  fresh?: Waiting,
): Promise<Progress> {
  if (state.turnId) {
    // After Stop the queue rests until the next message or Continue, and this is it.
    const isHeld = cutsIn && (await tx.db.delegate.count({ where: { threadId: conversationId, outcome: null } })) > 0;
    if ((cutsIn && !isHeld) || state.halt) await haltTurn(tx, conversationId, state.turnId, "yield");
    return { started: false, left: fresh ? [fresh] : [] };
  }
  const queue = state.hasQueue ? await readQueue(tx.db, conversationId) : [];
  if (state.hasCard) {
    await endWait(tx, conversationId, "superseded");
    // What is typed under a question is most likely its answer, so it goes ahead of a room's next in line.
    if (fresh && queue.every(({ kind }) => kind === "reply")) fresh.delivery = "interrupt";
  }
  const room = state.isRoom ? await readRoom(tx.db, conversationId) : undefined;
  return startNext(tx, conversationId, room, fresh ? [...queue, fresh] : queue, fresh);
}

/** Messages that each fit the model must not fail together. A byte for each token is about a third of its window. */
async function batchBytes(tx: Tx, queue: Waiting[]): Promise<number> {
  const picked = queue.map(({ extras }) => extras?.choice);
  return queue.length > 1 ? Math.min(await windowTokens(tx.db, picked), limits.message.textBytes) : 0;
}

/** Of messages that are read together, one that asks for Manual gets it. */
const approvalsOf = (items: Waiting[]): Waiting["approvals"] =>
  items.some(({ approvals }) => approvals === "manual") ? "manual" : items.at(-1)?.approvals;

/** Delivers from the queue until an agent has something to answer. */
async function startNext(
  tx: Tx,
  conversationId: string,
  room: Room | undefined,
  queue: Waiting[],
  fresh?: Waiting,
): Promise<Progress> {
  const maxBytes = await batchBytes(tx, queue);
  let left = queue;
  for (let batch = nextBatch(left, room, maxBytes); batch; batch = nextBatch(left, room, maxBytes)) {
    const { items, agentIds, hints } = batch;
    const cause = { ...(items.at(-1) as Waiting), approvals: approvalsOf(items) };
    left = left.filter((item) => !items.includes(item));
    await dequeue(
      tx,
      conversationId,
      items.filter((item) => item !== fresh),
    );

    const turnId = agentIds[0] && (await beginTurn(tx, conversationId, agentIds[0], cause));
    await logMessages(tx, conversationId, items, turnId);
    await appendEntries(
      tx,
      conversationId,
      hints.map((text) => ({ ...notice("hint", "mention", text), address: cause.address })),
    );
    if (room && cause.kind === "message") {
      const before = left.filter(({ kind }) => kind === "reply");
      const line = lineAfter(
        cause,
        agentIds.flatMap((id) => room.members.find((agent) => agent.id === id) ?? []),
        before,
      );
      await dequeue(tx, conversationId, before);
      await enqueue(tx, conversationId, line);
      left = [...line, ...left.filter((item) => !before.includes(item))];
    }
    if (!turnId) continue;
    tx.emit({ type: "turn.changed", conversationId, turnId, status: "running" });
    return { started: true, left };
  }
  return { started: false, left };
}

async function beginTurn(tx: Tx, conversationId: string, agentId: string, cause: Waiting): Promise<string> {
  const { actorId, requestId, hop, approvals, address } = cause;
  const id = newId();
  await insert(tx.db, "Turn", {
    id,
    conversationId,
    agentId,
    actorId,
    requestId,
    hop,
    approvals,
    address,
    choice: spellChoice(cause.extras?.choice) ?? undefined,
    status: "running",
    createdAt: new Date(),
  });
  await hold(tx, { id, conversationId, agentId });
  // A subagent that is set going again, by whatever means, owes another report.
  if (cause.extras?.choice) {
    const where = { conversationId, outcome: { not: null }, conversation: { kind: "delegate" as const } };
    await tx.db.delegate.updateMany({ where, data: { outcome: null, endedAt: null } });
  }
  return id;
}

async function hold(tx: Tx, { id, conversationId, agentId }: Omit<TurnRef, keyof Cause>): Promise<void> {
  const taken = await tx.db.$executeRaw`
    UPDATE "Conversation" SET "turnId" = ${id}, "agentId" = ${agentId} WHERE "id" = ${conversationId} AND "turnId" IS NULL`;
  if (!taken) throw new CadreError("conflict", "Another turn is under way here.");
}

/** Puts a turn that waited for a person back to work. */
export async function resumeTurn(tx: Tx, turnId: string): Promise<void> {
  const turn = await tx.db.turn.update({ where: { id: turnId }, data: { status: "running", tries: 0 } });
  await hold(tx, turn);
  tx.emit({ type: "turn.changed", conversationId: turn.conversationId, turnId, status: "running" });
}

/** The wish is stored, so that a restart does not bring back a turn that was stopped. */
async function haltTurn(tx: Tx, conversationId: string, turnId: string, halt: Halt): Promise<void> {
  await tx.db.turn.updateMany({ where: { id: turnId }, data: { halt } });
  tx.emit({ type: "turn.halted", conversationId, turnId });
}

/** Leaves subagents at work, and says whether there was anything to stop. `word` is the message that asked. */
export async function stopTurnOnly(
  tx: Tx,
  conversationId: string,
  { word, evenIfIdle }: { word?: Waiting; evenIfIdle?: boolean } = {},
): Promise<boolean> {
  const state = await stateOf(tx, conversationId);
  if (!(state && (evenIfIdle || state.turnId || state.hasCard || state.hasQueue))) return false;
  const words = word ? [{ ...word, kind: "stop" as const }] : [];
  if (state.turnId) {
    await haltTurn(tx, conversationId, state.turnId, "stop");
    await enqueue(tx, conversationId, words);
  } else {
    await endWait(tx, conversationId, "stopped");
    await logMessages(tx, conversationId, words);
  }
  return true;
}

/** Moves steering messages from the queue into the log. */
export async function takeSteers(tx: Tx, turn: TurnRef, agent: Agent, inRoom: boolean): Promise<void> {
  const steers = steersFor(await readQueue(tx.db, turn.conversationId), { ...turn, agent, inRoom });
  await dequeue(tx, turn.conversationId, steers);
  await logMessages(tx, turn.conversationId, steers, turn.id);
  if (approvalsOf(steers) === "manual")
    await tx.db.turn.updateMany({ where: { id: turn.id }, data: { approvals: "manual" } });
}

/** Frees the conversation and, unless the turn was stopped or waits, starts one for what is queued. Says whether it did. */
export async function endTurn(tx: Tx, turn: TurnRef, status: Exclude<TurnStatus, "running">): Promise<boolean> {
  const { id: turnId, conversationId } = turn;
  const [state] = await tx.db.$queryRaw<Pick<State, "halt" | "hasQueue">[]>`
    UPDATE "Turn" SET "status" = ${status}, "partial" = '' WHERE "id" = ${turnId}
    RETURNING "halt", EXISTS (SELECT 1 FROM "Queued" WHERE "conversationId" = ${conversationId}) AS "hasQueue"`;
  await tx.db
    .$executeRaw`UPDATE "Conversation" SET "turnId" = NULL WHERE "id" = ${conversationId} AND "turnId" = ${turnId}`;
  tx.emit({ type: "turn.changed", conversationId, turnId, status });
  // A list of threads shows which are at work.
  if (turn.choice)
    announceConversation(tx, await tx.db.conversation.findUniqueOrThrow({ where: { id: conversationId } }));

  const queue = state?.hasQueue ? await readQueue(tx.db, conversationId) : [];
  const wasStopped = state?.halt === "stop";
  if (status === "waiting") {
    // Nobody should be asked a question that a steer or a cut-in may already answer.
    const isSteered = queue.some((item) => item.delivery === "steer" && !isReport(item) && isFromSameAsker(item, turn));
    if (!state?.halt && !isSteered) return false;
    await endWait(tx, conversationId, wasStopped ? "stopped" : "superseded");
  }
  const stopWords = queue.filter(({ kind }) => kind === "stop");
  await dequeue(tx, conversationId, stopWords);
  await logMessages(tx, conversationId, stopWords);
  return queue.length > 0 && !wasStopped && advance(tx, conversationId);
}

/** Ends a conversation for good. What was still waiting goes into the log, so that nobody's words vanish. */
export async function endConversation(tx: Tx, conversationId: string): Promise<void> {
  announceConversation(
    tx,
    await tx.db.conversation.update({ where: { id: conversationId }, data: { closedAt: new Date() } }),
  );
  const unread = await readQueue(tx.db, conversationId);
  await dequeue(tx, conversationId, unread);
  await logMessages(tx, conversationId, unread);
  if (!unread.some(({ kind }) => kind === "message")) return;
  await appendEntries(tx, conversationId, [
    notice("error", "unread", "The work ended before this was read. File a new task if it still matters."),
  ]);
}
