import { channelAudience, personAudience } from "../access/rights.ts";
import { beginConversation } from "../chat/conversations.ts";
import { requireListener } from "../chat/messages.ts";
import { headquarters, projectById, requireAgent, visibleProjects } from "../org/directory.ts";
import { isHeld } from "../protocol/task-moves.ts";
import type { Conversation, Outbox } from "../store/generated/client.ts";
import { requireTask } from "../tasks/read-tasks.ts";
import { openRunAt } from "../tasks/runs.ts";
import { currentRunOf } from "../tasks/summaries.ts";
import type { Arrival } from "./arrival.ts";
import { toTitle } from "./channels.ts";
import { openConversationsAt } from "./places.ts";
import { visitedThread } from "./visits.ts";

/** Where a message goes. `text` is what is left once any name at its start is taken off. */
export type Route =
  | { to: "conversation"; conversation: Conversation; text: string; agentId?: string }
  | { to: "task"; conversation: Conversation; key: string }
  | { to: "question"; row: Outbox }
  | { to: "unlinked"; project: string };

const byName = /^([a-z][a-z\d]{1,9})\/@?([a-z][a-z\d-]*)(?:[,:]?\s+|$)/i;
const lookBack = 200;

/** By an agent's name at its start; else by what it replies to; else to a question that is open; else to the thread that the chat continues, the room or the CEO. */
export async function routeOf(arrival: Arrival): Promise<Route> {
  const {
    line: { store },
    spot,
    message,
    actor,
  } = arrival;
  const { app, chatId, topicId } = spot;
  const { text } = message;
  const open = await openConversationsAt(store.read, spot, actor.id);
  const thread = await visitedThread(arrival);

  const [name = "", key = "", handle = ""] = byName.exec(text) ?? [];
  const project = key && (await visibleProjects(store, actor)).find((candidate) => candidate.key === key.toUpperCase());
  if (project) {
    const agent = requireAgent(project, handle.toLowerCase());
    const known = open.find(({ agentId, roomId }) => agentId === agent.id && !roomId);
    const conversation =
      known ?? (await begin(arrival, { projectId: project.id, agentId: agent.id }, `${project.key}/${agent.handle}`));
    return { to: "conversation", conversation, text: text.slice(name.length) };
  }
  if (actor.role === "channel" && key && key === key.toUpperCase() && handle === handle.toLowerCase())
    return { to: "unlinked", project: key };

  const repliedTo = await rowRepliedTo(arrival);
  const task = repliedTo?.taskKey && (await requireTask(store, actor, repliedTo.taskKey).catch(() => undefined));
  const run = task && isHeld(task) && (await openRunAt(store.read, currentRunOf(task)));
  if (task && run) return { to: "task", key: task.key, conversation: await requireListener(store, actor, run.id) };

  const newest =
    repliedTo ?? (actor.role === "channel" ? undefined : await openCardAt(arrival, thread ? [thread] : open));
  if (newest && !message.files?.length && (await takesTypedAnswer(arrival, newest, newest === repliedTo)))
    return { to: "question", row: newest };

  const continued = open.find(({ id }) => id === repliedTo?.conversationId);
  if (continued) {
    const turn =
      continued.roomId &&
      repliedTo?.turnId &&
      !text.includes("@") &&
      (await store.read.turn.findUnique({ where: { id: repliedTo.turnId } }));
    return { to: "conversation", conversation: continued, text, agentId: turn ? turn.agentId : undefined };
  }

  if (thread) return { to: "conversation", conversation: thread, text };

  const binding =
    actor.role === "channel" &&
    (await store.read.binding.findUnique({ where: { channelId_topicId: { channelId: actor.id, topicId } } }));
  const room = binding && (await store.read.conversation.findUnique({ where: { id: binding.roomId, closedAt: null } }));
  if (room) {
    const known = open.find(({ roomId }) => roomId === room.id);
    const { key } = await projectById(store, room.projectId);
    return {
      to: "conversation",
      conversation:
        known ?? (await begin(arrival, { projectId: room.projectId, roomId: room.id }, `${key} ${room.title}`)),
      text,
    };
  }
  const hq = await headquarters(store);
  const ceo =
    open.find(({ projectId }) => projectId === hq.id) ??
    (await begin(arrival, { projectId: hq.id, agentId: requireAgent(hq).id }));
  return { to: "conversation", conversation: ceo, text };

  async function rowRepliedTo({ message: { replyToId } }: Arrival): Promise<Outbox | undefined> {
    if (!replyToId) return undefined;
    const rows = await store.read.outbox.findMany({
      where: { app, chatId },
      orderBy: { position: "desc" },
      take: lookBack,
      select: { id: true, messageIds: true },
    });
    const id = rows.find(({ messageIds }) => JSON.parse(messageIds).includes(replyToId))?.id;
    return id ? store.read.outbox.findUniqueOrThrow({ where: { id } }) : undefined;
  }
}

async function openCardAt({ line: { store }, spot }: Arrival, open: Conversation[]): Promise<Outbox | undefined> {
  const cards = await store.read.card.findMany({
    where: { conversationId: { in: open.map(({ id }) => id) }, status: "open" },
    select: { id: true },
  });
  if (cards.length === 0) return undefined;
  const rows = await store.read.outbox.findMany({ where: { cardId: { in: cards.map(({ id }) => id) } } });
  return rows.filter(({ threadId }) => threadId === spot.threadId).sort((a, b) => b.position - a.position)[0];
}

/** A question that a private chat waits on takes whatever is typed next. Any other takes only a reply to it. */
async function takesTypedAnswer({ line: { store }, actor }: Arrival, row: Outbox, isReply: boolean): Promise<boolean> {
  if (!row.cardId || !row.buttons?.includes('"type":"answer"')) return false;
  const card = await store.read.card.findUnique({ where: { id: row.cardId } });
  return (
    card?.actorId === actor.id && (isReply || (card.status === "open" && card.conversationId === row.conversationId))
  );
}

/** `partner` names whoever answers there, if that is not the CEO. */
async function begin(
  { line, spot, message, actor }: Arrival,
  fields: Pick<Conversation, "projectId"> & Partial<Pick<Conversation, "agentId" | "roomId">>,
  partner?: string,
): Promise<Conversation> {
  const { app, chatId, topicId } = spot;
  const inChannel = actor.role === "channel";
  const topic = topicId && toTitle(message.topicTitle ?? `Topic ${topicId}`);
  const title = [inChannel ? actor.name : line.app.label, topic, partner].filter(Boolean).join(" · ");
  return line.store.write(async (tx) => {
    const audience = (inChannel ? channelAudience : personAudience)(actor.id);
    const conversation = await beginConversation(tx, {
      ...fields,
      kind: inChannel ? "channel" : "app",
      app: line.app.label,
      title,
      audience,
    });
    const { id: conversationId } = conversation;
    const externalId = inChannel ? undefined : message.sender.id;
    await tx.db.place.createMany({
      data: {
        conversationId,
        app,
        chatId,
        topicId,
        title: topic,
        actorId: actor.id,
        externalId,
        heardAt: new Date(message.sentAt),
      },
    });
    line.conversationIds.add(conversationId);
    return conversation;
  });
}
