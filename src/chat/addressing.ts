import { limits } from "../protocol/limits.ts";
import { mentionsIn } from "../protocol/mentions.ts";
import type { Agent, Conversation } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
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
  const room = await db.conversation.findUniqueOrThrow({ where: { id }, include: { members: true } });
  const roster = await db.agent.findMany({ where: { projectId: room.projectId }, orderBy: { position: "asc" } });
  return { roster, members: membersOf(room, roster), lastAgentId: room.agentId };
}

const mostNamedInHint = 10;

const named = (handles: string[]): string =>
  handles
    .slice(0, mostNamedInHint)
    .map((handle) => `@${handle}`)
    .join(", ") + (handles.length > mostNamedInHint ? " and more" : "");

function address({ roster, members, lastAgentId }: Room, text: string): Omit<Batch, "items"> {
  const handles = mentionsIn(text);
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
 * What is delivered next: those that cut in, else a room's next reply, else the oldest messages.
 * Messages go together for as long as they have the same actor and are meant for the same agents.
 */
export function nextBatch(queue: Waiting[], room?: Room): Batch | undefined {
  const cutIns = queue.filter(({ delivery }) => delivery === "interrupt");
  const reply = queue.find(({ kind }) => kind === "reply");
  if (reply && cutIns.length === 0) {
    return {
      items: [reply],
      agentIds: (room?.members ?? []).flatMap(({ id }) => (id === reply.agentId ? id : [])),
      hints: [],
    };
  }

  const [first, ...rest] = cutIns.length > 0 ? cutIns : queue;
  if (!first) return undefined;
  const meantFor = ({ agentId, text }: Waiting): Omit<Batch, "items"> => {
    if (room && !agentId) return address(room, text);
    return {
      agentIds: agentId && (!room || room.members.some(({ id }) => id === agentId)) ? [agentId] : [],
      hints: [],
    };
  };
  const { agentIds, hints } = meantFor(first);
  const joins = (message: Waiting): boolean => {
    if (message.actorId !== first.actorId) return false;
    if (!message.agentId && mentionsIn(message.text).length === 0) return true;
    const own = meantFor(message);
    return own.hints.length === 0 && own.agentIds.join() === agentIds.join();
  };
  const parting = rest.findIndex((message) => !joins(message));
  return { items: [first, ...(parting < 0 ? rest : rest.slice(0, parting))], agentIds, hints };
}

/**
 * The messages that a running turn reads before its next step. None widens anybody's rights: a stream has one person,
 * all who may steer a run could themselves do whatever its tools can, and in a room people steer only their own turn.
 */
export function steersFor(queue: Waiting[], turn: { actorId: string; handle: string }): Waiting[] {
  const isMeantForIt = ({ agentId, actorId, text }: Waiting): boolean =>
    agentId !== null || (actorId === turn.actorId && mentionsIn(text).every((handle) => handle === turn.handle));
  return queue.filter((message) => message.delivery === "steer" && isMeantForIt(message));
}
