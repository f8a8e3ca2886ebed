import { type Logger, LogLevel, WebClient, type WebClientOptions } from "@slack/web-api";
import type { Credentials } from "../../src/protocol/bridge.ts";

export type SlackFile = {
  name?: string;
  size?: number;
  subtype?: string;
  duration_ms?: number;
  is_external?: boolean;
  url_private_download?: string;
};

/** What the bridge reads of a message, in an event or from history. */
export type SlackMessage = {
  ts: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  thread_ts?: string;
  latest_reply?: string;
  edited?: { ts: string };
  files?: SlackFile[];
  attachments?: { is_share?: boolean; author_name?: string; text?: string }[];
  metadata?: { event_payload?: { key?: string } };
};

/** The bot, as `auth.test` names it. */
export type Self = { teamId: string; userId: string; name: string; scopes?: string[] };

const ignore = (): void => {};

/** The SDKs would print requests and socket addresses, which hold secrets. */
export const silent: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** A new object each time, since the SDKs write into it. By default they would repeat a failed post for half an hour. */
export function clientOptions({ apiUrl }: Credentials, timeoutMs: number): WebClientOptions {
  return { slackApiUrl: apiUrl, timeout: timeoutMs, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };
}

export function createClient(credentials: Credentials, timeoutMs: number): WebClient {
  return new WebClient(credentials.botToken, { ...clientOptions(credentials, timeoutMs), logger: silent });
}

export async function whoAmI(client: WebClient): Promise<Self> {
  const { team_id = "", user_id = "", user = "Cadre", response_metadata } = await client.auth.test();
  return { teamId: team_id, userId: user_id, name: user, scopes: response_metadata?.scopes };
}

export const isDirect = (channel: string): boolean => channel.startsWith("D");

/** A slash command is no message in Slack, so its id is not a `ts`. */
export const isTs = (id: string): boolean => /^\d+\.\d+$/.test(id);

export const msOf = (ts: string): number => Math.floor(Number(ts) * 1000);

/** Every `ts` has as many digits as any other, so they sort as strings. */
export const byTime = (a: { ts: string }, b: { ts: string }): number => Number(a.ts > b.ts) - Number(a.ts < b.ts);

export function isFromPerson({ user, bot_id, subtype }: SlackMessage, self: Self): boolean {
  const isTalk = !subtype || ["file_share", "thread_broadcast", "me_message"].includes(subtype);
  return isTalk && !bot_id && !!user && user !== self.userId && user !== "USLACKBOT";
}

const mostPages = 5;

/** A thread from its root on, oldest first. */
export async function readThread(client: WebClient, channel: string, ts: string): Promise<SlackMessage[]> {
  const messages = new Map<string, SlackMessage>();
  let cursor: string | undefined;
  for (let page = 0; page < mostPages; page++) {
    const answer = await client.conversations.replies({ channel, ts, cursor, limit: 999, include_all_metadata: true });
    // Each page repeats the root.
    for (const message of (answer.messages ?? []) as SlackMessage[]) messages.set(message.ts, message);
    cursor = answer.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  return [...messages.values()].sort(byTime);
}

/** A channel's top-level messages, oldest first, read backwards from `latest` a page at a time until there are enough. */
export async function readChannel(
  client: WebClient,
  channel: string,
  isEnough: (newestFirst: SlackMessage[]) => boolean,
  latest?: string,
): Promise<SlackMessage[]> {
  const messages: SlackMessage[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < mostPages; page++) {
    const answer = await client.conversations.history({
      channel,
      latest,
      cursor,
      limit: 200,
      include_all_metadata: true,
    });
    messages.push(...((answer.messages ?? []) as SlackMessage[]));
    cursor = answer.response_metadata?.next_cursor;
    if (!cursor || isEnough(messages)) break;
  }
  return messages.sort(byTime);
}
