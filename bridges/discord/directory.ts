import { type APIRole, type APIUser, ChannelFlags, ChannelType, Routes, SnowflakeUtil } from "discord.js";
import type { Address, Chat } from "../../src/protocol/bridge.ts";
import type { Api } from "./api.ts";

export type RawChannel = {
  id: string;
  type: ChannelType;
  name?: string | null;
  guild_id?: string;
  parent_id?: string | null;
  flags?: number;
  last_message_id?: string | null;
};

export type Channel = {
  id: string;
  kind: "private" | "channel" | "topic" | "private-thread" | "category";
  name: string;
  guildId?: string;
  /** Only a thread has one. */
  parentId?: string;
  isHidden?: boolean;
};

export type Location = { address: Address; chat: Chat; topicTitle?: string; guildId?: string };

const kinds: Partial<Record<ChannelType, Channel["kind"]>> = {
  [ChannelType.DM]: "private",
  [ChannelType.PublicThread]: "topic",
  [ChannelType.AnnouncementThread]: "topic",
  [ChannelType.PrivateThread]: "private-thread",
  [ChannelType.GuildCategory]: "category",
};

/** The bot may not view it. */
export const isHidden = ({ flags = 0 }: RawChannel): boolean => Boolean(flags & ChannelFlags.ChannelObfuscated);

/** An id holds the time at which it was made. */
export const timeOf = (id: string): number => SnowflakeUtil.timestampFrom(id);

export const channelIdOf = ({ chatId, topicId }: Address): string => topicId ?? chatId;

export const privateChat = (chatId: string): Location => ({
  address: { chatId },
  chat: { title: "Direct message", isPrivate: true },
});

/** Puts an entry last, and drops the stalest when there are too many. */
export function keepRecent<Value>(map: Map<string, Value>, key: string, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value ?? key);
}

/** All that the bridge caches: the names of channels and roles, and recent nicknames. */
export class Directory {
  botId = "";
  readonly channels = new Map<string, Channel>();
  readonly roles = new Map<string, { name: string; isOwn: boolean; guildId: string }>();
  readonly #nicknames = new Map<string, string | undefined>();
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  addChannel(raw: RawChannel, guildId = raw.guild_id): Channel {
    const kind = kinds[raw.type] ?? "channel";
    const channel = {
      id: raw.id,
      kind,
      name: raw.name ?? "channel",
      guildId,
      parentId: (kind !== "channel" && raw.parent_id) || undefined,
      isHidden: isHidden(raw),
    };
    keepRecent(this.channels, raw.id, channel, 10_000);
    return channel;
  }

  addRole({ id, name, tags }: APIRole, guildId: string): void {
    keepRecent(this.roles, id, { name, isOwn: tags?.bot_id === this.botId, guildId }, 5000);
  }

  /** Forgets a server, channel or thread with all that is in it, and returns the ids of the chats among them. */
  remove(id: string): string[] {
    for (const [roleId, { guildId }] of this.roles) if (guildId === id) this.roles.delete(roleId);
    const gone = [...this.channels.values()].filter((one) => [one.id, one.guildId, one.parentId].includes(id));
    for (const channel of gone) this.channels.delete(channel.id);
    return gone
      .filter((one) => !one.isHidden && (one.kind === "channel" || one.kind === "private-thread"))
      .map((channel) => channel.id);
  }

  /** Only live events carry `member`, so nicknames are kept for history. */
  nameOf(user: APIUser, guildId?: string, member?: { nick?: string | null }): string {
    const key = `${guildId}:${user.id}`;
    if (member) keepRecent(this.#nicknames, key, member.nick ?? undefined, 1000);
    return this.#nicknames.get(key) ?? user.global_name ?? user.username;
  }

  async #channel(id: string): Promise<Channel> {
    return this.channels.get(id) ?? this.addChannel(await this.#api.read<RawChannel>(Routes.channel(id)));
  }

  /** A private thread is a chat of its own, so that nothing of it reaches its parent. */
  async locate(channelId: string): Promise<Location> {
    const { kind, name, guildId, parentId } = await this.#channel(channelId);
    if (kind === "private") return privateChat(channelId);
    if (kind !== "topic" || !parentId)
      return { address: { chatId: channelId }, chat: { title: name, isPrivate: false }, guildId };
    const chat = { title: (await this.#channel(parentId)).name, isPrivate: false };
    return { address: { chatId: parentId, topicId: channelId }, chat, topicTitle: name, guildId };
  }
}
