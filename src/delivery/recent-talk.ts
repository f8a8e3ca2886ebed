import { windowTokens } from "../models/providers.ts";
import { BridgeFailure, type Said } from "../protocol/bridge.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import { unlessAborted } from "../store/patience.ts";
import { clip, storable } from "../store/text.ts";
import type { Arrival } from "./arrival.ts";
import type { Stored } from "./receive.ts";

const mostBytes = 24_000;
const mostBytesEach = 4000;

async function overheardBefore({ line, spot: { app, chatId, topicId }, rows }: Arrival): Promise<Said[]> {
  const where = { status: "overheard" as const, app, chatId, topicId, position: { lt: rows[0]?.position } };
  const heard = await line.store.read.inbox.findMany({
    where,
    orderBy: { position: "desc" },
    take: limits.channel.context,
  });
  const others = heard.filter(({ key }) => !rows.some((row) => row.key === key));
  return others.reverse().map(({ payload }) => {
    const { messageId, sender, text, files = [] }: Stored = JSON.parse(payload ?? "{}");
    return { messageId, name: sender.name, text: [text, ...files.map(({ name }) => `[${name}]`)].join(" ") };
  });
}

/** What people said in the channel before this message, and the agent has not yet been given. */
export async function recentTalk(
  arrival: Arrival,
  conversationId: string,
): Promise<{ text?: string; messageIds: string[] }> {
  const { line, message } = arrival;
  const { store, bridge, signal } = line;
  let said: Said[];
  try {
    said = await (bridge.history
      ? unlessAborted(bridge.history(message, limits.channel.context), signal)
      : overheardBefore(arrival));
  } catch (error) {
    if (!(error instanceof BridgeFailure)) throw error;
    line.noteError(error.message);
    return { text: `(The earlier messages could not be read. ${error.message})`, messageIds: [] };
  }

  const earlier = await store.read.inbox.findMany({
    where: { conversationId },
    orderBy: { position: "desc" },
    take: 2 * limits.channel.context,
    select: { messageId: true, seen: true },
  });
  const given = new Set(earlier.flatMap(({ messageId, seen }) => [messageId, ...JSON.parse(seen ?? "[]")]));
  const fresh = said.filter(({ messageId, text }) => !given.has(messageId) && text.trim());
  if (fresh.length === 0) return { messageIds: [] };

  // The newest that leave a small model room to answer. A line that goes on is indented, so that it cannot pass for another speaker's.
  let room = Math.min(mostBytes, (await windowTokens(store.read)) / 2);
  const lines: string[] = [];
  for (const { name, text } of fresh.toReversed()) {
    const said = clip(maskKeys(storable(`${name}: ${text}`)), Math.min(mostBytesEach, room)).replaceAll("\n", "\n  ");
    lines.unshift(said);
    room -= Buffer.byteLength(said);
    if (room < 200) break;
  }
  return { text: lines.join("\n"), messageIds: fresh.map(({ messageId }) => messageId) };
}
