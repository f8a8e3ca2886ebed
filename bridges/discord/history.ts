import { type APIMessage, Routes } from "discord.js";
import type { InboundMessage, Said } from "../../src/protocol/bridge.ts";
import { type Api, pageSize } from "./api.ts";
import { channelIdOf, type Directory } from "./directory.ts";
import { toFailure } from "./failures.ts";
import { isFromPerson, readableText } from "./inbound.ts";

const mostPages = 3;

async function talkBefore(api: Api, channelId: string, messageId: string, limit: number): Promise<APIMessage[]> {
  const talk: APIMessage[] = [];
  let before: string | undefined = messageId;
  for (let pages = 0; before && pages < mostPages && talk.length < limit; pages++) {
    const page = await api.page(channelId, before);
    talk.push(...page.filter(isFromPerson));
    before = page[pageSize - 1]?.id;
  }
  return talk;
}

/** A thread has the id of the message that it began from, if there is one, and that lies in the parent. */
async function starterOf(api: Api, parentId: string, threadId: string): Promise<APIMessage[]> {
  try {
    return [await api.read<APIMessage>(Routes.channelMessage(parentId, threadId))].filter(isFromPerson);
  } catch (error) {
    if (toFailure(error).kind === "passing") throw error;
    return [];
  }
}

export async function history(
  api: Api,
  directory: Directory,
  { address, messageId }: InboundMessage,
  limit: number,
): Promise<Said[]> {
  if (limit < 1) return [];
  const [talk, starter] = await Promise.all([
    talkBefore(api, channelIdOf(address), messageId, limit),
    address.topicId && address.topicId !== messageId ? starterOf(api, address.chatId, address.topicId) : [],
  ]);
  const guildId = directory.channels.get(address.chatId)?.guildId;
  return [...starter, ...talk.slice(0, limit - starter.length).reverse()]
    .map((message) => {
      const files = (message.attachments ?? []).map(({ filename }) => `[file: ${filename}]`);
      const text = [readableText(message, directory, guildId), ...files].join(" ").trim();
      return { messageId: message.id, name: directory.nameOf(message.author, guildId), text };
    })
    .filter(({ text }) => text);
}
