// What the contract suite needs of each app's fake. A fake is a loopback server that the real SDK talks to.

export type User = { id: string; name: string };

/** A private chat, a channel, or a topic or thread in one. `id` is what the bridge calls its `chatId`. */
export type Place = { id: string; topicId?: string; threadId?: string };

export type Saying = {
  /** Mentions the bot before the text, as the app's own client would. */
  mention?: boolean;
  /** Uses the app's own reply to one of the bot's messages. In Slack, that is its thread. */
  replyTo?: Shown;
  /** Pings everyone, in an app that can. */
  everyone?: boolean;
  /** Another bot says it. */
  fromBot?: boolean;
  /** Several make an album in an app that has them. With `fails`, the download goes wrong in the app's typical way. */
  files?: { name: string; data: Uint8Array; fails?: boolean }[];
  voice?: { data: Uint8Array; seconds: number };
  /** A sticker, or the nearest thing that the app has. */
  sticker?: boolean;
};

/** One of the bot's messages, as it stands now. `text` is what a person reads, with the markup gone. */
export type Shown = {
  id: string;
  place: Place;
  text: string;
  bold: string[];
  code: string[];
  links: string[];
  buttons: string[];
  files: { name: string; data: Buffer }[];
};

export type Trouble =
  /** A 429 that asks for this wait. A call that comes sooner is a violation. */
  | { waitSeconds: number }
  | "server-error"
  | "markup-refused"
  /** The message is posted, and the connection drops before the answer. */
  | "unanswered"
  /** The request hangs, either before the message is posted or after, until its connection closes. */
  | "hangs-before"
  | "hangs-after";

export type FakeApp = {
  name: "telegram" | "slack" | "discord";
  /** The most that one message's text can hold. */
  limit: number;
  /** The body of `PUT /api/bridges/:app`. */
  credentials(): { botToken: string; appToken?: string; apiUrl: string };
  stop(): Promise<void>;
  /** Resolves when `look` gives something. It looks again after every request and frame, and fails after 20 seconds. */
  until<T>(look: () => T): Promise<NonNullable<T>>;
  /** A bridge is listening now. */
  isConnected(): boolean;

  user(name: string): User;
  dm(user: User): Place;
  /** A channel that `by` adds the bot to. In Discord, a channel of the server that the bot is in. */
  channel(title: string, by: User): Place;
  /** A Telegram topic, a Discord thread, or a Slack thread under a message that says `title`. */
  within(channel: Place, title: string, by: User): Place;
  /** Returns the message's id. With no bridge listening, the app keeps it as the real one would. */
  say(place: Place, user: User, text: string, how?: Saying): string;
  /** Uses the app's native command. */
  command(place: Place, user: User, name: string): void;
  editMessage(place: Place, messageId: string, text: string): void;
  /** A person's message or the bot's. Not every app tells bots of it. */
  deleteMessage(place: Place, messageId: string): void;
  /** Resolves when the press has been answered, with what the presser alone was told, if anything. A stale button can be pressed too. */
  press(message: Shown, user: User, label: string): Promise<string | undefined>;
  removeBot(channel: Place, by: User): void;
  /** Sends to that place fail for good from now on, as when the bot is blocked or the topic is gone. With `false` they work again. */
  block(place: Place, blocked?: boolean): void;

  /** The bot's lasting messages there, oldest first, as copies. A Slack channel's include those in its threads. */
  shown(place: Place): Shown[];
  /** Every showing of text there, drafts and edits too, with its `performance.now()`. */
  showings(place: Place): { text: string; at: number }[];
  /** How often the bot has shown that it is at work there. */
  typings(place: Place): number;

  /** Delivers a message's event again, as after a lost acknowledgement. */
  redeliver(messageId: string): void;
  /** Whether the app has been told that the message arrived. Where there is no such thing, whether it was dispatched. */
  isAcknowledged(messageId: string): boolean;
  /** While true, acknowledgements are lost on the way, and the event comes again to the next connection. */
  losesAcknowledgements: boolean;
  /** What happens to the next lasting sends and edits of text, one each. */
  troubles: Trouble[];
  /** Cuts the connection by which events arrive. */
  dropConnection(): void;
  revokeToken(): void;
  /** The app's rate limits hold unless this is turned off. */
  limitsRate: boolean;

  /** Whatever the real app would refuse as malformed, and any ping, link preview or late answer. A test that leaves any fails. */
  violations: string[];
};
