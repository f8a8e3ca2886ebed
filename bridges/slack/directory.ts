import type { WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { isDirect, type Self, type SlackMessage } from "./api.ts";
import { codeOf } from "./failures.ts";

type Channel = { title: string; hasBot: boolean };

const token = /<([^<>|]+)(?:\|([^<>]*))?>/g;
const kept = { max: 5000, ttl: 3_600_000 };

const decode = (text: string): string => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** Slack's events hold only ids. A name that cannot be had is replaced by its id, and asked for again next time. */
export class Directory {
  readonly #client: WebClient;
  readonly #users = new LRUCache<string, Promise<string>>(kept);
  readonly #titles = new LRUCache<string, string>(kept);
  readonly #directs = new LRUCache<string, string>(kept);

  constructor(client: WebClient) {
    this.#client = client;
  }

  userName(id: string): Promise<string> {
    const name =
      this.#users.get(id) ??
      this.#client.users.info({ user: id }).then(
        ({ user }) => user?.profile?.display_name || user?.real_name || user?.name || id,
        () => {
          this.#users.delete(id);
          return id;
        },
      );
    this.#users.set(id, name, { noUpdateTTL: true });
    return name;
  }

  /** Only channels that the bot is in are remembered, so a missed invitation cannot leave it deaf. */
  async channel(id: string): Promise<Channel> {
    const known = this.#titles.get(id);
    if (known) return { title: known, hasBot: true };
    try {
      const { channel } = await this.#client.conversations.info({ channel: id });
      const [title, hasBot] = [channel?.name ?? id, channel?.is_member !== false && !channel?.is_archived];
      if (hasBot) this.#titles.set(id, title);
      return { title, hasBot };
    } catch (error) {
      return { title: id, hasBot: codeOf(error) !== "channel_not_found" };
    }
  }

  forgetChannel(id: string): void {
    this.#titles.delete(id);
  }

  noteDirect(user: string, channel: string): void {
    if (isDirect(channel)) this.#directs.set(user, channel);
  }

  /** The bot's own DM with this person. */
  async direct(user: string): Promise<string | undefined> {
    const id = this.#directs.get(user) ?? (await this.#client.conversations.open({ users: user })).channel?.id;
    this.#directs.set(user, id);
    return id;
  }

  /** A message as a person reads it, with what it forwards and without the bot's mention. */
  async readable({ text = "", attachments = [] }: SlackMessage, self: Self): Promise<string> {
    const forwarded = attachments
      .filter((attachment) => attachment.is_share && attachment.text)
      .map(({ author_name = "Someone", text }) => `\n\n${author_name} wrote: ${text}`);
    const raw = text.replace(new RegExp(`<@${self.userId}(\\|[^>]*)?>[,:]? ?`, "g"), "") + forwarded.join("");
    const words = await Promise.all(
      [...raw.matchAll(token)].map(([, target = "", label]) => this.#word(target, label)),
    );
    return decode(raw.replace(token, () => words.shift() ?? "")).trim();
  }

  async #word(target: string, label?: string): Promise<string> {
    const id = target.slice(1);
    if (target.startsWith("@")) return `@${await this.userName(id)}`;
    if (target.startsWith("#")) return `#${label || (await this.channel(id)).title}`;
    if (target.startsWith("!")) return label || `@${id}`;
    if (!label) return target;
    // Slack links what looks like an address, and keeps what was typed as the label.
    return target === label || target.replace(/^\w+:(\/\/)?/, "") === label ? label : `${label} (${target})`;
  }
}
