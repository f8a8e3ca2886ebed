import { type APIMessage, type APIUser, MessageFlags, MessageType } from "discord.js";
import type { Inbound, InboundFile } from "../../src/protocol/bridge.ts";
import type { Directory, Location } from "./directory.ts";
import { toFile } from "./files.ts";

type Member = { nick?: string | null };

/** A message from the gateway or from history, which lacks the server's fields. */
export type RawMessage = Omit<APIMessage, "mentions"> & {
  guild_id?: string;
  member?: Member;
  mentions?: (APIUser & { member?: Member })[];
};

export const isFromPerson = ({ author, webhook_id, type }: RawMessage): boolean =>
  Boolean(author) &&
  !author.bot &&
  !author.system &&
  !webhook_id &&
  (type === MessageType.Default || type === MessageType.Reply);

/** `@everyone` and the roles that the bot shares with people do not count. Its own role bears its name, so that does. */
export const callsBot = (message: RawMessage, { botId, roles }: Directory): boolean =>
  message.referenced_message?.author?.id === botId ||
  Boolean(message.mentions?.some(({ id }) => id === botId)) ||
  Boolean(message.mention_roles?.some((id) => roles.get(id)?.isOwn));

/** The text as a person sees it, with what it forwards. */
export function readableText(message: RawMessage, directory: Directory, guildId?: string): string {
  const nameOfUser = (id: string): string => {
    const user = message.mentions?.find((mentioned) => mentioned.id === id);
    return user ? directory.nameOf(user, guildId, user.member) : "someone";
  };
  const forwarded = message.message_snapshots?.map((snapshot) => `Forwarded: ${snapshot.message.content}`) ?? [];
  return [message.content, ...forwarded]
    .join("\n")
    .replace(/<@!?(\d+)>/g, (_, id) => `@${nameOfUser(id)}`)
    .replace(/<@&(\d+)>/g, (_, id) => `@${directory.roles.get(id)?.name.replace(/^@/, "") ?? "role"}`)
    .replace(/<#(\d+)>/g, (_, id) => `#${directory.channels.get(id)?.name ?? "channel"}`)
    .replace(/<a?(:\w+:)\d+>/g, "$1")
    .replace(/<(\/[\w -]+):\d+>/g, "$1")
    .replace(/<t:(\d{1,11})(?::\w)?>/g, (_, seconds) => new Date(seconds * 1000).toISOString())
    .trim();
}

export function textWithoutBot(message: RawMessage, directory: Directory, guildId?: string): string {
  const content = message.content.replace(/<@[!&]?(\d+)> ?/g, (token, id) =>
    id === directory.botId || directory.roles.get(id)?.isOwn ? "" : token,
  );
  return readableText({ ...message, content }, directory, guildId);
}

const isVoiceNote = ({ flags = 0 }: Pick<APIMessage, "flags">): boolean => Boolean(flags & MessageFlags.IsVoiceMessage);

/** The files of the message that this one replies to, which in a channel the bot has not been given. */
function pointedAt({ referenced_message: parent }: RawMessage, { botId }: Directory): InboundFile[] {
  if (!parent || parent.author?.id === botId) return [];
  return (parent.attachments ?? []).map((one) => toFile(parent, one, isVoiceNote(parent)));
}

/** For a message that is addressed to the bot. The rest of a channel's talk is read from history when it is needed. */
export function toInbound(message: RawMessage, { guildId, ...where }: Location, directory: Directory): Inbound {
  const isVoice = isVoiceNote(message);
  const attachments = [message, ...(message.message_snapshots ?? []).map((snapshot) => snapshot.message)].flatMap(
    (holder) => holder.attachments ?? [],
  );
  const files = [
    ...attachments.map((one) => toFile(message, one, isVoice)),
    ...(guildId ? pointedAt(message, directory) : []),
  ];
  return {
    id: `${directory.botId}:${message.id}`,
    type: "message",
    messageId: message.id,
    ...where,
    sender: { id: message.author.id, name: directory.nameOf(message.author, guildId, message.member) },
    text: textWithoutBot(message, directory, guildId),
    isAddressed: true,
    sentAt: Date.parse(message.timestamp),
    replyToId: message.type === MessageType.Reply ? message.message_reference?.message_id : undefined,
    files: files.length > 0 ? files : undefined,
    unsupported: message.sticker_items?.length ? "a sticker" : message.poll && "a poll",
  };
}

/** Discord gives a removal no id, and a bot can be removed twice, so the time tells them apart. */
export const toLeft = (chatId: string, { botId }: Directory): Inbound => ({
  id: `${botId}:left:${chatId}:${Date.now()}`,
  type: "left",
  chatId,
});
