import type { Host, Inbound } from "../../src/protocol/bridge.ts";
import { type Client, sdkSignal } from "./client.ts";
import { isRefusal, movedTo } from "./failures.ts";
import { isIn, toMove } from "./inbound.ts";

async function changeIn(
  chatId: string,
  { api }: Client,
  botId: number,
  signal: AbortSignal,
): Promise<Inbound | undefined> {
  const left: Inbound = { id: `${botId}:gone:${chatId}:${Date.now()}`, type: "left", chatId };
  try {
    const member = await api.getChatMember(Number(chatId), botId, sdkSignal(signal));
    return isIn(member) ? undefined : left;
  } catch (error) {
    const toChatId = movedTo(error);
    if (toChatId) return toMove(botId, chatId, toChatId);
    const isOut = isRefusal(error, 403, /kicked|not a member|deleted/i) || isRefusal(error, 400, /chat not found/i);
    return isOut ? left : undefined;
  }
}

/** Asks after each known group, since Telegram forgets a removal or an upgrade after 24 hours. */
export async function* missedChanges(
  client: Client,
  botId: number,
  host: Host,
  signal: AbortSignal,
): AsyncGenerator<Inbound & { chatId: string }> {
  const groups = (await host.places()).filter(({ isPrivate }) => !isPrivate).map(({ address }) => address.chatId);
  for (const chatId of new Set(groups)) {
    if (signal.aborted) return;
    const change = await changeIn(chatId, client, botId, signal);
    if (change) yield { ...change, chatId };
  }
}
