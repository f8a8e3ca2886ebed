import { currentActor } from "../access/people.ts";
import type { Conversation, Place, Prisma } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { continuable } from "../threads/continuing.ts";
import type { Arrival } from "./arrival.ts";
import { type Letter, owe } from "./outbox.ts";
import type { Spot } from "./places.ts";
import { linkTo, literal } from "./wording.ts";

// A private chat may go on with a thread from the web app. One of the chat's own places then names the thread, and the
// thread has a place there, so that what is asked from the chat is answered in it.

type Chat = Omit<Spot, "threadId">;

export const backWithCeo = "You are back with the CEO.";
export const wayBack = "The `/new` command takes you back to the CEO.";
const lost = `The thread that this chat was continuing has been deleted, or its project is no longer yours. ${backWithCeo}`;

export const threadName = ({ id, title }: Conversation, publicUrl: string | undefined): string =>
  linkTo(publicUrl, `/threads/${id}`, literal(title)) ?? `**${literal(title)}**`;

const placesOf = ({ app, chatId, topicId }: Chat, actorId: string): Prisma.PlaceWhereInput => ({
  app,
  chatId,
  topicId,
  actorId,
});

/** Says whether the chat was in a thread, or with `threadId` in that one. Replies that it is still owed arrive. */
export async function leaveThread(tx: Tx, chat: Chat, actorId: string, threadId?: string): Promise<boolean> {
  const where = { ...placesOf(chat, actorId), continuesId: threadId ?? { not: null } };
  return (await tx.db.place.updateMany({ where, data: { continuesId: null } })).count > 0;
}

/** Moves a chat on to a thread, or without one back to the CEO, and returns what it is to be told. */
export async function moveChat(
  tx: Tx,
  from: Place,
  threadId: string | undefined,
  publicUrl: string | undefined,
): Promise<Letter> {
  const { app, chatId, topicId, title, actorId, externalId, heardAt } = from;
  await leaveThread(tx, from, actorId);
  if (!threadId) return { text: backWithCeo };
  const thread = await continuable(tx.db, await currentActor(tx.db, actorId), threadId);
  const own = await tx.db.place.findFirst({
    where: { ...placesOf(from, actorId), conversation: { kind: "app" } },
    orderBy: { heardAt: "desc" },
  });
  if (!thread || !own) return { text: lost };

  // A thread has one place, so another topic or account of the person's that had it gives it up.
  for (const other of await tx.db.place.findMany({ where: { actorId, continuesId: threadId } })) {
    await leaveThread(tx, other, actorId);
    await tell(tx, other, `That thread has been continued in another chat. ${backWithCeo}`);
  }
  const place = { app, chatId, topicId, title, actorId, externalId, heardAt };
  await tx.db.place.upsert({
    where: { conversationId: threadId },
    create: { conversationId: threadId, ...place, collectedSeq: thread.lastSeq },
    update: place,
  });
  await tx.db.place.updateMany({ where: { conversationId: own.conversationId }, data: { continuesId: threadId } });
  return {
    text: `This chat now continues the thread ${threadName(thread, publicUrl)}. ${wayBack}`,
    offers: [{ label: "Back to the CEO", action: { type: "leave", threadId } }],
  };
}

const tell = (tx: Tx, place: Place, text: string): Promise<void> =>
  owe(tx, { ...place, threadId: "" }, { text, conversationId: place.conversationId });

/** Each of these chats whose thread has gone is told so, and is back with the CEO. */
export async function endLostVisits(tx: Tx, where: Prisma.PlaceWhereInput): Promise<void> {
  for (const place of await tx.db.place.findMany({ where: { ...where, continuesId: { not: null } } })) {
    const person = await currentActor(tx.db, place.actorId).catch(() => undefined);
    if (person && (await continuable(tx.db, person, place.continuesId as string))) continue;
    await leaveThread(tx, place, place.actorId);
    if (person) await tell(tx, place, lost);
  }
}

/** The thread that a message's chat continues, if it does and still may. */
export async function visitedThread({ line: { store }, spot, actor }: Arrival): Promise<Conversation | undefined> {
  const where = placesOf(spot, actor.id);
  const place = await store.read.place.findFirst({ where: { ...where, continuesId: { not: null } } });
  if (!place?.continuesId) return undefined;
  const thread = await continuable(store.read, actor, place.continuesId);
  if (!thread) await store.write((tx) => endLostVisits(tx, where));
  return thread;
}
