import { stopWork } from "../chat/stopping.ts";
import { endConversation } from "../chat/turns.ts";
import type { Address } from "../protocol/bridge.ts";
import type { Conversation, Place, Prisma } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";

/** An address as its columns hold it, with "" for what it lacks. */
export type Spot = { app: string; chatId: string; topicId: string; threadId: string };

export const toSpot = (app: string, { chatId, topicId = "", threadId = "" }: Address): Spot => ({
  app,
  chatId,
  topicId,
  threadId,
});

export const spotOf = ({ app, chatId, topicId, threadId }: Spot): Spot => ({ app, chatId, topicId, threadId });

export const toAddress = ({ chatId, topicId, threadId }: Spot): Address => ({
  chatId,
  topicId: topicId || undefined,
  threadId: threadId || undefined,
});

/** A message's reply address. The conversation says which chat that is in, so it holds if the app gives the chat a new id. */
export const replyAddress = ({ threadId }: Spot): string => `app/${threadId}`;

export const spotAt = ({ app, chatId, topicId }: Place, address: string): Spot => ({
  app,
  chatId,
  topicId,
  threadId: address.slice("app/".length),
});

/** A thread is only visited from an app, so nothing that is done there ends it. */
const livingThere = { closedAt: null, kind: { not: "thread" } } satisfies Prisma.ConversationWhereInput;

/** An actor's open conversations at a place: the CEO's or a room's, and one for each agent who has been addressed by name. */
export async function openConversationsAt(
  db: Db,
  { app, chatId, topicId }: Spot,
  actorId: string,
): Promise<Conversation[]> {
  const places = await db.place.findMany({
    where: { app, chatId, topicId, actorId, conversation: livingThere },
    select: { conversation: true },
  });
  return places.map(({ conversation }) => conversation);
}

export async function closeConversations(tx: Tx, where: Prisma.PlaceWhereInput): Promise<void> {
  for (const { conversationId } of await tx.db.place.findMany({
    where: { AND: [where, { conversation: livingThere }] },
  })) {
    await stopWork(tx, conversationId);
    await endConversation(tx, conversationId);
  }
}
