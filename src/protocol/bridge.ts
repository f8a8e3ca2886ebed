// What a chat app must do for the hub. A bridge translates; who may talk, who answers and where is not its business.
// Every id is the app's own, as a string.

/**
 * Where a message goes. A topic is a conversation of its own inside a chat, as in Telegram or a public Discord thread.
 * A thread only says where in one conversation a reply is put, as in Slack.
 */
export type Address = { chatId: string; topicId?: string; threadId?: string };

export type Chat = { title: string; isPrivate: boolean };

/** Without an id, the app does not say who it really is, as with an anonymous admin. */
export type Sender = { id?: string; name: string };

/** `ref` means something to the bridge alone. It is stored, so it holds no token. */
export type InboundFile = { ref: string; name: string; size?: number; voiceSeconds?: number };

/** A person's message. Those of bots, the bot's own and the app's system lines are never passed on. */
export type InboundMessage = {
  type: "message";
  messageId: string;
  /** Where its reply belongs. */
  address: Address;
  chat: Chat;
  topicTitle?: string;
  sender: Sender;
  /** Readable text without the bot's mention. A native command is "/name rest". */
  text: string;
  /** It is private, or it mentions the bot, replies to it or is one of its commands. */
  isAddressed: boolean;
  /** Milliseconds since 1970, by the app's clock. */
  sentAt: number;
  replyToId?: string;
  files?: InboundFile[];
  /** Shared by the messages that make up one album. */
  albumId?: string;
  /** What it holds that cannot be passed on, such as "a sticker". */
  unsupported?: string;
};

/** `id` is the same however often and by whatever way the event arrives, and differs between bots. */
export type Inbound = { id: string } & (
  | InboundMessage
  | { type: "edit"; chatId: string; messageId: string; text: string }
  | { type: "delete"; chatId: string; messageId: string }
  | { type: "joined"; chatId: string; chat: Chat; by?: Sender }
  /** The bot was removed, or the channel is gone. */
  | { type: "left"; chatId: string }
  | { type: "moved"; chatId: string; toChatId: string }
);

export type Press = { chatId: string; sender: Sender; key: string };

/** One message of a channel's recent talk. */
export type Said = { messageId: string; name: string; text: string };

/** What fits one message of the app: in its own markup, and as plain text for when that is refused. */
export type Part = { formatted: string; plain: string };

/** `key` is ASCII of at most 60 characters. A label is anybody's text, which the bridge cuts to fit. */
export type Button = { key: string; label: string };

/** There are at most 25 buttons. An edit without any takes away those that the message had. */
export type Content = { part: Part; isPlain?: boolean; buttons?: Button[] };

/**
 * `key` names a send for good. With `mayHaveBeenSent` an earlier try went unanswered, and a bridge that can find
 * that message returns its id in place of sending another.
 */
export type Attempt = { key: string; mayHaveBeenSent: boolean };

/**
 * - `passing`: try again, after `waitMs` if the app said so. `wasRefused` means that it surely did nothing.
 * - `format`: the markup was refused, and plain text may do.
 * - `missing`: the message to edit is gone or can no longer be changed.
 * - `account`: the token or the bot's set-up is wrong.
 * - `final`: this will never work, as in a chat that has blocked the bot or with a file that is too large.
 */
export type FailureKind = "passing" | "format" | "missing" | "account" | "final";

/** The only thing that a bridge throws. Its message is plain words with the remedy, and it has no cause: one could hold a token. */
export class BridgeFailure extends Error {
  readonly kind: FailureKind;
  readonly waitMs?: number;
  readonly wasRefused: boolean;

  constructor(
    kind: FailureKind,
    message: string,
    { waitMs, wasRefused = kind !== "passing" }: { waitMs?: number; wasRefused?: boolean } = {},
  ) {
    super(message);
    this.kind = kind;
    this.waitMs = waitMs;
    this.wasRefused = wasRefused;
  }
}

/** `failed` is for good, until the settings are saved again. A `problem` while connected is a caution. */
export type Link = { state: "connecting" | "connected" | "reconnecting" | "failed"; problem?: string };

/** `startUrl` opens a chat with the bot, and `{code}` in it stands for a one-time code. `inviteUrl` adds it to a server or group. */
export type Bot = { name: string; startUrl?: string; inviteUrl?: string };

/** `apiUrl` replaces the root of the app's API. */
export type Credentials = { botToken: string; appToken?: string; apiUrl?: string };

export type Host = {
  /** Resolves once the events are stored, and only then may the app be told so. A repeat is harmless. */
  receive(events: Inbound[]): Promise<void>;
  /** Resolves once the press has had its effect, with a line for the presser alone if there is one. It takes milliseconds. */
  press(press: Press): Promise<string | undefined>;
  /** Where to look for what was missed, and from when. Ask before connecting, since new events move these on. */
  places(): Promise<{ address: Address; isPrivate: boolean; since: number }[]>;
  report(link: Link): void;
  /** How long to wait before trying to connect again, after this many failures in a row. */
  backOffMs(failures: number): number;
};

/** No method retries a send by itself, and each has a deadline. */
export type Bridge = {
  /** Keeps the connection up, and reports on it, until the signal is aborted or it has failed for good. It never rejects. */
  run(host: Host, signal: AbortSignal): Promise<void>;
  /** Asks the app who the token belongs to. */
  identify(): Promise<Bot>;

  /**
   * A model's Markdown as messages that can ping nobody, forge nothing and load no preview.
   * In words that are Cadre's own, a command in a code span is shown the way that the app takes it.
   */
  render(markdown: string, source?: { isOwn: boolean }): Part[];
  /** Returns the new message's id. */
  send(address: Address, content: Content, attempt: Attempt): Promise<string>;
  /** An edit that changes nothing succeeds. */
  edit(address: Address, messageId: string, content: Content): Promise<void>;
  sendFile(
    address: Address,
    file: { name: string; mediaType: string; data: Uint8Array },
    attempt: Attempt,
  ): Promise<void>;
  /** The most that `sendFile` can take. */
  maxFileBytes: number;
  download(file: InboundFile): Promise<AsyncIterable<Uint8Array>>;

  /** Shows that the bot is at work, for four seconds or more. `messageId` is given when a message has just come. */
  typing(address: Address, messageId?: string): Promise<void>;
  /** How long to leave between two showings of a growing reply, while this many are growing, so that final ones still get through. */
  previewMs(address: Address, growing: number): number;
  /** Shows a growing reply natively, as something that is not kept. It says false where it cannot, and edits are used instead. */
  draft?(address: Address, key: string, part: Part): Promise<boolean>;
  /** What people said before this message, oldest first, in its thread if it is in one. Without it the hub keeps what it overhears. */
  history?(message: InboundMessage, limit: number): Promise<Said[]>;
};

/** An app as the hub knows it before its SDK is loaded. */
export type App = {
  name: string;
  label: string;
  /** Whether anyone can put the bot into a channel, so that being there is no invitation. */
  strangersCanAdd: boolean;
  tokens: { field: "botToken" | "appToken"; label: string; placeholder: string }[];
  /** The set-up guide. A step is Markdown, and may have something to paste. */
  steps: { text: string; paste?: string }[];
  /** How a person finds their own id there. */
  idHint: string;
  load(credentials: Credentials): Promise<Bridge>;
};

/** Every bridge offers these natively. */
export const commands = {
  help: "What you can do here",
  status: "What is running and what needs you",
  tasks: "The newest tasks",
  stop: "Stop the reply in progress",
  new: "Start a fresh conversation",
};
