import type { Inbound } from "../protocol/bridge.ts";
import type { Tx } from "../store/store.ts";
import { announceChannels } from "./channels.ts";
import { withButtons } from "./outbox.ts";
import { closeConversations } from "./places.ts";

type Move = Extract<Inbound, { type: "moved" }>;

/** The app has given a chat a new id. Its first message under that id may have come before the news. */
export async function moveChannel(tx: Tx, app: string, move: Move): Promise<boolean> {
  const { chatId, toChatId } = move;
  const [where, data] = [{ app, chatId }, { chatId: toChatId }];
  if (!(await tx.db.channel.findUnique({ where: { app_chatId: where } }))) return false;
  const twin = await tx.db.channel.findUnique({ where: { app_chatId: { app, ...data } } });
  if (twin) {
    await closeConversations(tx, { actorId: twin.id });
    await tx.db.inbox.updateMany({ where: { app, ...data, actorId: twin.id }, data: { actorId: null } });
    await tx.db.channel.delete({ where: { id: twin.id } });
  }
  const { id: actorId } = await tx.db.channel.update({ where: { app_chatId: where }, data });
  await tx.db.inbox.updateMany({
    where: { app, chatId: { in: [chatId, toChatId] }, status: "pending" },
    data: { actorId },
  });
  await readdress(tx, app, move);
  announceChannels(tx);
  return true;
}

/** Work that was under way can write the old id after a move, so this is done again whenever the app repeats the news. */
export async function readdress(tx: Tx, app: string, { chatId, toChatId }: Move): Promise<void> {
  const [where, data] = [{ app, chatId }, { chatId: toChatId }];
  // The messages that it had are not in the new chat, so there is nothing to edit, and an open card is sent anew.
  await tx.db.inbox.updateMany({ where, data: { ...data, messageId: null } });
  await tx.db.place.updateMany({ where, data });
  await tx.db.outbox.updateMany({
    where: { ...where, ...withButtons, cardId: { not: null } },
    data: { status: "pending", sentParts: 0, dueAt: new Date(), version: { increment: 1 } },
  });
  await tx.db.outbox.updateMany({ where, data: { ...data, messageIds: "[]" } });
  for (const spot of await tx.db.outbox.groupBy({
    by: ["app", "chatId", "topicId", "threadId"],
    where: { status: "pending", app, ...data },
  })) {
    tx.emit({ type: "outbox.changed", spot });
  }
  tx.emit({ type: "inbox.changed", app, ...data });
}
