import { limits } from "../protocol/limits.ts";
import { mentionsIn } from "../protocol/mentions.ts";
import type { Agent, Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db } from "../store/store.ts";
import { spellChoice } from "./choice.ts";
import { agentAuthor } from "./entries.ts";
import type { Waiting } from "./queue.ts";

// Who answers what. Only what people send is ever addressed, which is why agents cannot set each other off.

export type Room = { roster: Agent[]; members: Agent[]; lastAgentId: string | null };

/** What goes into the log next, who answers it in order, and what people should know about that. */
export type Batch = { items: Waiting[]; agentIds: string[]; hints: string[] };

export const generalSlot = (projectId: string): string => `general/${projectId}`;

export const isGeneral = ({ slot, projectId }: Conversation): boolean => slot === generalSlot(projectId);

export function membersOf(room: Conversation & { members: { agentId: string }[] }, roster: Agent[]): Agent[] {
  return roster.filter(
    ({ id, enabled }) => enabled && (isGeneral(room) || room.members.some(({ agentId }) => agentId === id)),
  );
}

export async function readRoom(db: Db, id: string): Promise<Room> {
  const own = await db.conversation.findUniqueOrThrow({ where: { id }, include: { members: true } });
  const room = own.roomId
    ? await db.conversation.findUniqueOrThrow({ where: { id: own.roomId }, include: { members: true } })
    : own;
  const roster = await db.agent.findMany({
    where: { projectId: room.projectId, removedAt: null },
    orderBy: { position: "asc" },
  });
  return { roster, members: membersOf(room, roster), lastAgentId: own.agentId };
}

/** Whether several agents answer here: in a room, or in a channel that borrows one. */
export const isRoom = ({ kind, roomId }: Conversation): boolean => kind === "room" || roomId !== null;

type Asker = { actorId: string; address?: string | null };

/** A reply goes only to the surface that asked, so what was asked in two places is never answered as one. */
const isSameSurface = (a: Asker, b: Asker): boolean => (a.address ?? null) === (b.address ?? null);

export const isFromSameAsker = (a: Asker, b: Asker): boolean => a.actorId === b.actorId && isSameSurface(a, b);

/** A turn has one mode and one model, so a message that asks for another waits for a turn of its own. */
const choiceFor = ({ extras }: Waiting): string | null => spellChoice(extras?.choice);

const mostNamedInHint = 10;

const named = (handles: string[]): string =>
  handles
    .slice(0, mostNamedInHint)
    .map((handle) => `@${handle}`)
    .join(", ") + (handles.length > mostNamedInHint ? " and more" : "");

function address({ roster, members, lastAgentId }: Room, handles: string[]): Omit<Batch, "items"> {
  const whoIsHere =
    members.length > 0
      ? `Here you can mention ${named(members.map(({ handle }) => handle))}.`
      : "This room has no agents.";
  if (handles.length === 0) {
    if (lastAgentId && members.some(({ id }) => id === lastAgentId)) return { agentIds: [lastAgentId], hints: [] };
    return { agentIds: [], hints: [`Mention a teammate to get a reply. ${whoIsHere}`] };
  }

  const called = handles.flatMap((handle) => members.find((agent) => agent.handle === handle) ?? []);
  const absent = roster.filter((agent) => handles.includes(agent.handle) && !members.includes(agent));
  const unknown = handles.filter((handle) => !roster.some((agent) => agent.handle === handle));
  const leftOut = called.splice(limits.room.replies).map(({ handle }) => handle);
  const hints = absent.map(
    ({ handle, enabled }) => `@${handle} is ${enabled ? "not in this room" : "disabled"}, and will not reply.`,
  );
  if (unknown.length > 0) hints.push(`Nobody here is called ${named(unknown)}. ${whoIsHere}`);
  if (leftOut.length > 0)
    hints.push(`At most ${limits.room.replies} teammates reply to one message. Left out: ${named(leftOut)}.`);
  return { agentIds: called.map(({ id }) => id), hints };
}

/**
 * What is delivered next: those that cut in, else a room's next reply, else the oldest messages. Messages go together
 * for as long as they have the same actor and surface, are meant for the same agents, and stay within `maxBytes`.
 */
export function nextBatch(queue: Waiting[], room: Room | undefined, maxBytes: number): Batch | undefined {
  const meantFor = ({ agentId, text }: Waiting): Omit<Batch, "items"> => {
    if (!room) return { agentIds: agentId ? [agentId] : [], hints: [] };
    const named = room.roster.find(({ id }) => id === agentId);
    return address(room, named ? [named.handle] : mentionsIn(text));
  };
  const cutIns = queue.filter(({ delivery }) => delivery === "interrupt");
  const reply = queue.find(({ kind }) => kind === "reply");
  if (reply && cutIns.length === 0) return { items: [reply], ...meantFor(reply) };

  const [first, ...rest] = cutIns.length > 0 ? cutIns : queue;
  if (!first) return undefined;
  const { agentIds, hints } = meantFor(first);
  const bytesOf = ({ text, context = "" }: Waiting): number => Buffer.byteLength(text + context);
  let bytes = bytesOf(first);
  const joins = (message: Waiting): boolean => {
    bytes += bytesOf(message);
    if (!isFromSameAsker(message, first) || agentIds.length === 0 || bytes > maxBytes) return false;
    if (choiceFor(message) !== choiceFor(first)) return false;
    if (!message.agentId && mentionsIn(message.text).length === 0) return true;
    const own = meantFor(message);
    return own.hints.length === 0 && own.agentIds.join() === agentIds.join();
  };
  const parting = rest.findIndex((message) => !joins(message));
  return { items: [first, ...(parting < 0 ? rest : rest.slice(0, parting))], agentIds, hints };
}

/**
 * Who is in line once a room's new message has been given to its first agent. Those whom it names come first. Those who were
 * in line keep a place behind them, unless the message is another person's: they would answer it with the wrong rights.
 */
export function lineAfter(cause: Waiting, agents: Agent[], before: Waiting[]): Waiting[] {
  const { actorId, requestId, hop, approvals, address } = cause;
  const named = agents.slice(1).map((agent): Waiting => {
    const place = { id: newId(), agentId: agent.id, author: agentAuthor(agent) };
    return { ...place, kind: "reply", text: "", delivery: "queue", actorId, requestId, hop, approvals, address };
  });
  return [
    ...named,
    ...before.filter((reply) => reply.actorId === actorId && !agents.some(({ id }) => id === reply.agentId)),
  ];
}

/**
 * The messages that a running turn reads before its next step. None widens anybody's rights: a stream has one person,
 * all who may steer a run could themselves do whatever its tools can, and in a room people steer only their own turn.
 */
export function steersFor(
  queue: Waiting[],
  turn: Asker & { agent: Agent; inRoom: boolean; choice?: string | null },
): Waiting[] {
  const isMeantForIt = ({ agentId, actorId, text }: Waiting): boolean =>
    actorId === turn.actorId &&
    (agentId ? agentId === turn.agent.id : mentionsIn(text).every((handle) => handle === turn.agent.handle));
  return queue.filter(
    (item) =>
      item.kind === "message" &&
      item.delivery === "steer" &&
      isSameSurface(item, turn) &&
      choiceFor(item) === (turn.choice ?? null) &&
      (!turn.inRoom || isMeantForIt(item)),
  );
}
