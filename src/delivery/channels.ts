import { personBehind } from "../access/identities.ts";
import { isContributor } from "../access/rights.ts";
import { writeLimits } from "../meter/budget.ts";
import type { App, Sender } from "../protocol/bridge.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { Channel } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Tx } from "../store/store.ts";
import { oneLine, storable } from "../store/text.ts";
import { closeConversations } from "./places.ts";

export const announceChannels = (tx: Tx): void => tx.emit({ type: "changed", resource: "channel", id: "all" });

export const toTitle = (text: string): string => oneLine(maskKeys(storable(text)), 80) || "Untitled";

/** The channel that an event is from. `inviter` added or mentioned the bot there, which may count as an invitation. */
export async function meetChannel(
  tx: Tx,
  app: App,
  chatId: string,
  title: string,
  inviter?: Sender,
): Promise<Channel | undefined> {
  const key = { app: app.name, chatId };
  const known = await tx.db.channel.findUnique({
    where: { app_chatId: key },
    include: { actor: { select: { name: true } } },
  });
  const name = toTitle(title);
  if (known && known.actor.name !== name) await tx.db.person.updateMany({ where: { id: known.id }, data: { name } });
  if (known?.status === "active" || known?.status === "refused") return known;

  const person = inviter && app.strangersCanAdd ? await personBehind(tx.db, app.name, inviter.id) : undefined;
  const status = inviter && (!app.strangersCanAdd || (person && isContributor(person))) ? "active" : "pending";
  if (known?.status === status) return known;
  // Strangers cannot fill the database by adding the bot to group after group.
  if (!known && status === "pending" && (await tx.db.channel.count({ where: { status } })) >= limits.channel.pending)
    return undefined;
  announceChannels(tx);
  // Catching up goes back to `createdAt` at most, and must not find what was said while the bot was out.
  const createdAt = known?.status === "left" ? new Date() : undefined;
  if (known) return tx.db.channel.update({ where: { id: known.id }, data: { status, createdAt } });
  const actor = { id: newId(), name, role: "channel" as const };
  await writeLimits(tx, `actor:${actor.id}`, { monthlyUsd: limits.channel.monthlyUsd });
  return tx.db.channel.create({ data: { ...key, status, actor: { create: actor } } });
}

/** Ends a channel's conversations and links, and forgets what was overheard there. Its own project stays, with its work. */
export async function endAccess(tx: Tx, { id, app, chatId }: Channel, status: "left" | "refused"): Promise<void> {
  await tx.db.channel.updateMany({ where: { id }, data: { status } });
  await closeConversations(tx, { actorId: id });
  await tx.db.membership.deleteMany({
    where: { personId: id, project: { OR: [{ channelId: null }, { channelId: { not: id } }] } },
  });
  await tx.db.binding.deleteMany({ where: { channelId: id } });
  await tx.db.inbox.updateMany({
    where: { app, chatId, payload: { not: null } },
    data: { status: "done", payload: null },
  });
  announceChannels(tx);
}

export async function leaveChannel(tx: Tx, app: string, chatId: string): Promise<boolean> {
  const channel = await tx.db.channel.findUnique({ where: { app_chatId: { app, chatId } } });
  if (channel && channel.status !== "refused") await endAccess(tx, channel, "left");
  return channel !== null;
}
