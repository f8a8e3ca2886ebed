import type { WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { byTime, readThread, type Self, type SlackFile, type SlackMessage } from "./api.ts";
import { toFailure } from "./failures.ts";

type Post = Pick<SlackMessage, "ts" | "user" | "files">;

/** Files are kept only of a thread's root. */
const toPost = ({ ts, user, files, thread_ts = ts }: SlackMessage): Post => ({
  ts,
  user,
  files: thread_ts === ts ? files : undefined,
});

/** Who wrote what in the threads seen lately, so that telling a reply to the bot seldom costs a request. */
export class Threads {
  readonly #client: WebClient;
  readonly #posts = new LRUCache<string, Post[]>({ max: 2000 });

  constructor(client: WebClient) {
    this.#client = client;
  }

  /** Only for a message that is delivered for the first time: any other may have replies already. */
  begin(channel: string, message: SlackMessage): void {
    const key = `${channel}:${message.ts}`;
    if (!message.thread_ts && !this.#posts.has(key)) this.#posts.set(key, [toPost(message)]);
  }

  /** A thread is kept only if it is known from its root on. */
  note(channel: string, { ts, user, thread_ts = ts }: SlackMessage): void {
    const key = `${channel}:${thread_ts}`;
    const posts = this.#posts.get(key);
    if (posts && !posts.some((post) => post.ts === ts)) this.#posts.set(key, [...posts, { ts, user }].sort(byTime));
  }

  forget(channel: string, root: string): void {
    this.#posts.delete(`${channel}:${root}`);
  }

  /** After a gap in the events, any thread may have grown unseen. */
  forgetAll(): void {
    this.#posts.clear();
  }

  /** Asks Slack for a thread. One that cannot ever be read is empty. */
  async read(channel: string, root: string): Promise<SlackMessage[]> {
    try {
      const messages = await readThread(this.#client, channel, root);
      this.#posts.set(`${channel}:${root}`, messages.map(toPost));
      return messages;
    } catch (error) {
      if (toFailure(error).kind === "passing") throw error;
      return [];
    }
  }

  /** The files that a known thread began with, until the bot has spoken in it. */
  filesUnread(channel: string, { ts, thread_ts = ts }: SlackMessage, self: Self): SlackFile[] {
    const posts = (thread_ts !== ts && this.#posts.get(`${channel}:${thread_ts}`)) || [];
    return posts.some(({ user }) => user === self.userId) ? [] : (posts[0]?.files ?? []);
  }

  /** The bot's message that this one answers: the one just before it in its thread, or else the root. */
  async answered(channel: string, { ts, thread_ts = ts }: SlackMessage, self: Self): Promise<string | undefined> {
    if (thread_ts === ts) return undefined;
    const posts: Post[] = this.#posts.get(`${channel}:${thread_ts}`) ?? (await this.read(channel, thread_ts));
    return [posts.findLast((post) => post.ts < ts), posts[0]].find((post) => post?.user === self.userId)?.ts;
  }
}
