import type { SlashCommand } from "@slack/bolt";
import { commands, type Inbound, type InboundFile } from "../../src/protocol/bridge.ts";
import { isDirect, isFromPerson, msOf, type Self, type SlackFile, type SlackMessage } from "./api.ts";
import type { Directory } from "./directory.ts";
import type { Threads } from "./threads.ts";

/** What it takes to make sense of an event. */
export type Workspace = { self: Self; directory: Directory; threads: Threads };

export type SlackEvent = SlackMessage & {
  type: string;
  channel: string;
  inviter?: string;
  deleted_ts?: string;
  message?: SlackMessage;
  previous_message?: SlackMessage;
};

export const idOf = ({ teamId, userId }: Self, ...parts: string[]): string => [teamId, userId, ...parts].join(":");

function toFiles({
  url_private_download: ref,
  is_external,
  name,
  size,
  subtype,
  duration_ms,
}: SlackFile): InboundFile[] {
  if (!ref || is_external) return [];
  const voiceSeconds = subtype === "slack_audio" ? Math.ceil((duration_ms ?? 1000) / 1000) : undefined;
  return [{ ref, name: name ?? "file", size, voiceSeconds }];
}

/** A message that is meant for the bot. Other talk is left to `history`. */
export async function fromMessage(workspace: Workspace, chatId: string, message: SlackMessage): Promise<Inbound[]> {
  const { self, directory, threads } = workspace;
  const { ts, thread_ts: root = ts, user = "", text = "", files: attached = [] } = message;
  threads.note(chatId, message);
  if (!isFromPerson(message, self)) return [];
  directory.noteDirect(user, chatId);

  const isPrivate = isDirect(chatId);
  const mentions = [...text.matchAll(/<(?:@(\w+)|!(?:channel|here|everyone|subteam))/g)].map(([, id]) => id);
  const isCalled = isPrivate || mentions.includes(self.userId);
  if (!isCalled && mentions.length > 0) return [];
  const replyToId = await threads.answered(chatId, message, self).catch((error: unknown) => {
    if (!isCalled) throw error;
    return undefined;
  });
  if (!isCalled && !replyToId) return [];

  const [name, channel, readable] = await Promise.all([
    directory.userName(user),
    isPrivate ? undefined : directory.channel(chatId),
    directory.readable(message, self),
  ]);
  // Slack may deliver a message again after the bot was removed.
  if (channel?.hasBot === false) return [];
  const own = attached.flatMap(toFiles);
  const files = isPrivate ? own : [...own, ...threads.filesUnread(chatId, message, self).flatMap(toFiles)];
  const threadId = isPrivate && root === ts ? undefined : root;
  return [
    {
      // One mention comes as `message`, as `app_mention` and from history, each with an event id of its own.
      id: idOf(self, chatId, ts),
      type: "message",
      messageId: ts,
      address: { chatId, threadId },
      chat: { title: channel?.title ?? name, isPrivate },
      sender: { id: user, name },
      text: readable,
      isAddressed: true,
      sentAt: msOf(ts),
      replyToId,
      files: files.length > 0 ? files : undefined,
      unsupported: own.length < attached.length ? "a file that Slack does not hand to bots" : undefined,
    },
  ];
}

async function fromChange({ self, directory, threads }: Workspace, event: SlackEvent): Promise<Inbound[]> {
  const { channel: chatId, message, previous_message: previous } = event;
  const messageId = event.deleted_ts ?? message?.ts;
  if (!messageId) return [];
  // A deleted root with replies stays behind as a tombstone.
  if (!message || message.subtype === "tombstone") {
    threads.forget(chatId, previous?.thread_ts ?? messageId);
    if (previous && !isFromPerson(previous, self)) return [];
    return [{ id: idOf(self, chatId, messageId, "delete"), type: "delete", chatId, messageId }];
  }
  // A link preview or a new reply changes a message too.
  if (!isFromPerson(message, self) || message.text === previous?.text) return [];
  const id = idOf(self, chatId, messageId, "edit", event.ts);
  return [{ id, type: "edit", chatId, messageId, text: await directory.readable(message, self) }];
}

export async function fromEvent(workspace: Workspace, event: SlackEvent, eventId: string): Promise<Inbound[]> {
  const { self, directory } = workspace;
  const { type, subtype, channel: chatId, inviter } = event;
  if (subtype === "message_changed" || subtype === "message_deleted") return fromChange(workspace, event);
  if (type === "message" || type === "app_mention") return fromMessage(workspace, chatId, event);
  if (/^(channel|group)_(left|archive|deleted)$/.test(type)) {
    directory.forgetChannel(chatId);
    return [{ id: idOf(self, eventId), type: "left", chatId }];
  }
  if (type !== "member_joined_channel" || event.user !== self.userId) return [];
  const [{ title, hasBot }, by] = await Promise.all([
    directory.channel(chatId),
    inviter ? directory.userName(inviter).then((name) => ({ id: inviter, name })) : undefined,
  ]);
  return hasBot ? [{ id: idOf(self, eventId), type: "joined", chatId, chat: { title, isPrivate: false }, by }] : [];
}

/** Slack offers the command everywhere. It gives nothing in a channel that the bot is not in. */
export async function fromCommand({ self, directory }: Workspace, command: SlashCommand): Promise<Inbound | undefined> {
  const { channel_id, user_id, trigger_id } = command;
  const isPrivate = isDirect(channel_id);
  const [name, channel, chatId] = await Promise.all([
    directory.userName(user_id),
    isPrivate ? undefined : directory.channel(channel_id),
    // Typed in a DM with somebody else, it is answered in the bot's own.
    isPrivate ? directory.direct(user_id) : channel_id,
  ]);
  if (!chatId || channel?.hasBot === false) return undefined;
  const [word = "", ...rest] = command.text.trim().split(/\s+/);
  const asked = word.toLowerCase();
  return {
    id: idOf(self, "command", trigger_id),
    type: "message",
    messageId: `command-${trigger_id}`,
    address: { chatId },
    chat: { title: channel?.title ?? name, isPrivate },
    sender: { id: user_id, name },
    text: Object.hasOwn(commands, asked) ? [`/${asked}`, ...rest].join(" ") : "/help",
    isAddressed: true,
    sentAt: Date.now(),
  };
}
