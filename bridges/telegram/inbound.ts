import type {
  ChatMember,
  ChatMemberUpdated,
  Message,
  Chat as TelegramChat,
  Update,
  User,
  UserFromGetMe,
} from "grammy/types";
import type { Chat, Inbound, Sender } from "../../src/protocol/bridge.ts";
import { fileIn, unsupportedIn, wordsIn } from "./contents.ts";

const nameOf = ({ first_name, last_name }: { first_name?: string; last_name?: string }): string =>
  [first_name, last_name].filter(Boolean).join(" ") || "Someone";

const toChat = (chat: TelegramChat): Chat => ({
  title: chat.title ?? nameOf(chat),
  isPrivate: chat.type === "private",
});

/** An anonymous admin acts through a placeholder bot, which is nobody's identity. */
export const toSender = (user: User): Sender => ({ id: user.is_bot ? undefined : String(user.id), name: nameOf(user) });

export const isIn = (member: ChatMember): boolean =>
  member.status === "restricted" ? member.is_member : member.status !== "left" && member.status !== "kicked";

/** Both the old chat and the new one announce an upgrade, and so does a failed call. */
export const toMove = (botId: number, from: number | string, to: number): Inbound => ({
  id: `${botId}:moved:${from}`,
  type: "moved",
  chatId: String(from),
  toChatId: String(to),
});

/** Nothing for a bot. With `sender_chat`, `from` is only a placeholder. */
function senderOf({ sender_chat, author_signature, from }: Message): Sender | undefined {
  if (sender_chat) return { name: author_signature ?? toChat(sender_chat).title };
  return from && !from.is_bot ? toSender(from) : undefined;
}

function fromMessage(message: Message, me: UserFromGetMe): Inbound | undefined {
  const { chat, reply_to_message: parent } = message;
  if (message.migrate_to_chat_id) return toMove(me.id, chat.id, message.migrate_to_chat_id);
  if (message.migrate_from_chat_id) return toMove(me.id, message.migrate_from_chat_id, chat.id);

  const [sender, file, unsupported] = [senderOf(message), fileIn(message), unsupportedIn(message)];
  if (!sender || !(message.text || message.caption || file || unsupported)) return undefined;
  const { text, aimedAt } = wordsIn(message, me);
  // Every plain message in a topic comes as a reply to the topic's root.
  const repliedTo = parent?.forum_topic_created ? undefined : parent;
  const isForMe = aimedAt ? aimedAt === "this bot" : repliedTo?.from?.id === me.id;
  // In a group the bot has not been given a file that is only being pointed at.
  const pointedAt =
    aimedAt === "this bot" && chat.type !== "private" && repliedTo && repliedTo.from?.id !== me.id
      ? fileIn(repliedTo)
      : undefined;
  const files = [file, pointedAt].filter((one) => one !== undefined);
  return {
    id: `${me.id}:message:${chat.id}:${message.message_id}`,
    type: "message",
    messageId: String(message.message_id),
    // An ordinary chain of replies has a thread id too.
    address: {
      chatId: String(chat.id),
      topicId: message.is_topic_message ? message.message_thread_id?.toString() : undefined,
    },
    chat: toChat(chat),
    topicTitle: parent?.forum_topic_created?.name,
    sender,
    text,
    isAddressed: chat.type === "private" || isForMe,
    sentAt: message.date * 1000,
    replyToId: repliedTo?.message_id.toString(),
    files: files.length > 0 ? files : undefined,
    albumId: message.media_group_id,
    unsupported,
  };
}

function fromEdit(id: string, message: Message, me: UserFromGetMe): Inbound | undefined {
  // A live location reports each step as an edit.
  if (!senderOf(message) || !(message.text || fileIn(message))) return undefined;
  const { text } = wordsIn(message, me);
  return { id, type: "edit", chatId: String(message.chat.id), messageId: String(message.message_id), text };
}

function fromMembership(id: string, change: ChatMemberUpdated): Inbound | undefined {
  const { chat, from, old_chat_member: before, new_chat_member: after } = change;
  // A block, a broadcast channel and a change of rights are neither an invitation nor a removal.
  if (chat.type === "private" || chat.type === "channel" || isIn(before) === isIn(after)) return undefined;
  const chatId = String(chat.id);
  return isIn(after)
    ? { id, type: "joined", chatId, chat: toChat(chat), by: toSender(from) }
    : { id, type: "left", chatId };
}

function fromStop(id: string, { chat, message_thread_id }: NonNullable<Update["stopped_message_generation"]>): Inbound {
  return {
    id,
    type: "message",
    // A press of Stop is no message, so it has no id or time of its own.
    messageId: id,
    sentAt: Date.now(),
    address: { chatId: String(chat.id), topicId: message_thread_id?.toString() },
    chat: toChat(chat),
    // A private chat has its person's id.
    sender: { id: String(chat.id), name: nameOf(chat) },
    text: "/stop",
    isAddressed: true,
  };
}

/** Nothing for an update that is of no use to the hub. */
export function toInbound(update: Update, me: UserFromGetMe): Inbound | undefined {
  const id = `${me.id}:update:${update.update_id}`;
  try {
    if (update.message) return fromMessage(update.message, me);
    if (update.edited_message) return fromEdit(id, update.edited_message, me);
    if (update.my_chat_member) return fromMembership(id, update.my_chat_member);
    if (update.stopped_message_generation) return fromStop(id, update.stopped_message_generation);
  } catch {
    // A malformed update would come back for ever, and hold up all those behind it.
  }
  return undefined;
}
