// What the fake Discord holds: one server, its channels and their messages.
import { EventEmitter } from "node:events";
import type { Trouble, User } from "../fake-app.ts";

export type Author = { id: string; username: string; global_name?: string; bot?: boolean };
export type Row = { type: number; components: { type: number; style: number; custom_id: string; label: string }[] };
export type Attachment = { id: string; filename: string; size: number; url: string; duration_secs?: number };

export type Message = {
  id: string;
  channel_id: string;
  type: number;
  author: Author;
  content: string;
  timestamp: string;
  edited_timestamp: string | null;
  flags: number;
  mentions: Author[];
  mention_roles: string[];
  mention_everyone: boolean;
  attachments: Attachment[];
  components: Row[];
};

export type Channel = {
  id: string;
  type: number;
  name?: string;
  guild_id?: string;
  parent_id?: string;
  messages: Message[];
  showings: { text: string; at: number }[];
  typings: number;
  isBlocked?: boolean;
  isHidden?: boolean;
};

export type Interaction = { at: number; isPress: boolean; isAnswered?: boolean; tell(line?: string): void };

export const channelTypes = { text: 0, dm: 1, publicThread: 11, privateThread: 12 };

let lastId = 0n;

/** A snowflake, which holds the time. */
export function newId(): string {
  const now = BigInt(Date.now() - 1_420_070_400_000) << 22n;
  lastId = now > lastId ? now : lastId + 1n;
  return String(lastId);
}

export const toAuthor = ({ id, name }: User): Author => ({ id, username: name.toLowerCase(), global_name: name });

export class World {
  readonly bot: Author = { id: newId(), username: "Cadre", bot: true };
  readonly token = `${Buffer.from(this.bot.id).toString("base64url")}.fake.${newId()}`;
  readonly guildId = newId();
  readonly roles = {
    own: { id: newId(), name: "Cadre", tags: { bot_id: this.bot.id } },
    shared: { id: newId(), name: "Staff" },
  };
  readonly users = new Map<string, Author>([[this.bot.id, this.bot]]);
  readonly channels = new Map<string, Channel>();
  readonly files = new Map<string, { data: Buffer; fails?: boolean }>();
  readonly interactions = new Map<string, Interaction>();
  readonly nonces = new Map<string, Message>();
  readonly changes = new EventEmitter().setMaxListeners(0);
  /** The ids of messages that a bridge has been given. */
  readonly delivered = new Set<string>();
  origin = "";
  /** Part of every file's address. Those with an older one have expired. */
  signature = newId();
  isRevoked = false;
  isInGuild = true;

  /** What tests set and read directly. */
  readonly knobs = {
    losesAcknowledgements: false,
    limitsRate: true,
    troubles: [] as Trouble[],
    violations: [] as string[],
    allowsContent: true,
    /** Without it, whatever the bridge can do without answers 404. */
    hasOptionalRoutes: true,
    identifies: { used: 0, remaining: 1000 },
    commands: [] as string[],
    requests: [] as string[],
  };

  changed(): void {
    this.changes.emit("change");
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new Error(`The fake Discord has no channel ${id}.`);
    return channel;
  }

  canSee({ guild_id, isHidden, parent_id = "" }: Channel): boolean {
    return !guild_id || (this.isInGuild && !isHidden && !this.channels.get(parent_id)?.isHidden);
  }

  channelJson({ id, type, name, guild_id, parent_id, isHidden, messages }: Channel) {
    const last_message_id = messages.at(-1)?.id ?? null;
    const seen = { id, type, name, guild_id, parent_id, last_message_id, flags: 0 };
    return isHidden ? { ...seen, name: "___hidden___", flags: 1 << 17 } : seen;
  }

  /** A message as the gateway tells it, which is more than history does. */
  eventJson(message: Message) {
    const { guild_id, type } = this.channel(message.channel_id);
    return { ...structuredClone(message), guild_id, channel_type: type, member: guild_id && { roles: [] } };
  }

  attach(filename: string, data: Uint8Array, fails?: boolean): Attachment {
    const id = newId();
    this.files.set(id, { data: Buffer.from(data), fails });
    return { id, filename, size: data.length, url: this.fileUrl(id) };
  }

  fileUrl(id: string): string {
    return `${this.origin}/attachments/${id}?hm=${this.signature}`;
  }

  mentionsIn(content: string) {
    const ids = (pattern: RegExp) => [...content.matchAll(pattern)].map(([, id = ""]) => id);
    return {
      mentions: ids(/<@!?(\d+)>/g).flatMap((id) => this.users.get(id) ?? []),
      mention_roles: ids(/<@&(\d+)>/g),
      mention_everyone: /@(everyone|here)/.test(content),
    };
  }

  addMessage(channel: Channel, author: Author, content: string, more: object = {}): Message {
    const id = newId();
    const message = {
      id,
      channel_id: channel.id,
      type: 0,
      author,
      content,
      timestamp: new Date(Number(BigInt(id) >> 22n) + 1_420_070_400_000).toISOString(),
      edited_timestamp: null,
      flags: 0,
      attachments: [],
      components: [],
      ...this.mentionsIn(content),
      ...more,
    };
    channel.messages.push(message);
    return message;
  }
}
