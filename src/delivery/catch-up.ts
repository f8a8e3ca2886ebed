import type { Host } from "../protocol/bridge.ts";
import type { Line } from "./line.ts";
import { type Spot, toAddress } from "./places.ts";

const dayMs = 24 * 3_600_000;
const mostPlaces = 500;

/** Each place that has been talked in, each channel that the bot is in, and the threads of the last day. */
export async function placesToCatchUp({ store, app: { name: app } }: Line): ReturnType<Host["places"]> {
  const db = store.read;
  const dayAgo = Date.now() - dayMs;
  const channels = await db.channel.findMany({ where: { app } });
  const places = await db.place.findMany({
    where: { app },
    orderBy: { heardAt: "desc" },
    distinct: ["chatId", "topicId"],
    take: mostPlaces,
  });
  const recent = await db.inbox.groupBy({
    by: ["chatId", "topicId", "threadId"],
    where: { app, createdAt: { gt: new Date(dayAgo) }, messageId: { not: null } },
    _max: { sentAt: true, createdAt: true },
  });
  const sightings: (Omit<Spot, "app"> & { at: Date; storedAt?: Date | null })[] = [
    ...channels.map(({ chatId, createdAt }) => ({ chatId, topicId: "", threadId: "", at: createdAt })),
    ...places.map(({ chatId, topicId, heardAt }) => ({ chatId, topicId, threadId: "", at: heardAt })),
    ...recent.map(({ _max, ...spot }) => ({ ...spot, at: _max.sentAt ?? new Date(), storedAt: _max.createdAt })),
  ];

  const found = new Map<string, Awaited<ReturnType<Host["places"]>>[number]>();
  for (const { at, storedAt, ...spot } of sightings) {
    const channel = channels.find(({ chatId }) => chatId === spot.chatId);
    if (channel && channel.status !== "active") continue;
    const key = JSON.stringify(spot);
    // Nothing from before the bot joined is looked for, except that a channel is met by a message sent a moment before.
    const from = channel && (storedAt ?? at) < channel.createdAt ? channel.createdAt : at;
    found.set(key, {
      address: toAddress({ app, ...spot }),
      isPrivate: !channel,
      since: Math.max(dayAgo, from.getTime()),
    });
  }
  return [...found.values()];
}
