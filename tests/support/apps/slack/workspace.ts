import type { Place, Trouble, User } from "../fake-app.ts";
import { type Button, type Reading, Refusal } from "./markup.ts";
import { type Envelope, Sockets } from "./sockets.ts";

export const bot = { teamId: "T0FAKE", userId: "U0CADRE", botId: "B0CADRE", name: "cadre" };

/** `wire` is the message as Slack's API gives it. */
export type Message = {
  wire: { ts: string; user: string; text: string; thread_ts?: string; [field: string]: unknown };
  shown?: Reading & { buttons: Button[]; files: { name: string; data: Buffer }[] };
  metadata?: unknown;
  reactions: Set<string>;
};

export type Channel = { id: string; name: string; user?: string; hasBot: boolean; messages: Message[] };
export type Upload = { name: string; data?: Buffer; length?: number; fails?: boolean };

/** What the fake Slack knows, shared by its API and its driver. */
export class Workspace {
  readonly botToken = "xoxb-fake-0000-secret-of-the-bot";
  readonly appToken = "xapp-1-fake-secret-of-the-app";
  url = "";
  isRevoked = false;
  limitsRate = true;
  troubles: Trouble[] = [];
  readonly violations: string[] = [];
  readonly missingScopes = new Set<string>();
  /** Methods that answer 404. */
  readonly missingMethods = new Set<string>();
  readonly calls: string[] = [];
  readonly users = new Map<string, User>();
  readonly channels = new Map<string, Channel>();
  readonly files = new Map<string, Upload>();
  readonly blocked = new Set<string>();
  readonly showings: { place: Place; text: string; at: number }[] = [];
  readonly typings: Place[] = [];
  readonly ephemerals: { channel: string; user: string; text: string }[] = [];
  readonly watchers = new Set<() => void>();
  readonly sockets = new Sockets(this.violations, () => this.changed());
  #count = 0;
  #lastMicros = 0;

  changed(): void {
    for (const watcher of [...this.watchers]) watcher();
  }

  newId(prefix: string): string {
    return prefix + String(++this.#count).padStart(8, "0");
  }

  newTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Date.now() * 1000 + 1);
    return String(this.#lastMicros).replace(/\d{6}$/, ".$&");
  }

  channel(id = ""): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new Refusal("channel_not_found");
    return channel;
  }

  joined(id?: string): Channel {
    const channel = this.channel(id);
    if (!channel.hasBot) throw new Refusal("not_in_channel");
    return channel;
  }

  direct(user: string): Channel {
    const known = [...this.channels.values()].find((channel) => channel.user === user);
    const channel = known ?? { id: this.newId("D"), name: "directmessage", user, hasBot: true, messages: [] };
    this.channels.set(channel.id, channel);
    return channel;
  }

  find(channel: Channel, ts?: string): Message {
    const message = channel.messages.findLast(({ wire }) => wire.ts === ts);
    if (!message) throw new Refusal("message_not_found");
    return message;
  }

  envelope(channel: Channel | undefined, event: object, ts?: string): Envelope {
    const where = channel && { channel: channel.id, channel_type: channel.user ? "im" : "channel" };
    const payload = {
      type: "event_callback",
      team_id: bot.teamId,
      event_id: this.newId("Ev"),
      event: structuredClone({ ...where, ...event }),
    };
    return { type: "events_api", payload, ts };
  }

  emit(channel: Channel | undefined, event: object): void {
    if (channel?.hasBot !== false) this.sockets.deliver(this.envelope(channel, event));
    this.changed();
  }

  add(channel: Channel, fields: Omit<Message["wire"], "ts">, rest: Partial<Message> = {}): Message {
    const wire = { type: "message", ts: this.newTs(), ...fields } as Message["wire"];
    const message = { wire, reactions: new Set<string>(), ...rest };
    channel.messages.push(message);
    return message;
  }

  change(channel: Channel, message: Message, text: string): void {
    const [previous_message, ts] = [{ ...message.wire }, this.newTs()];
    Object.assign(message.wire, { text, edited: { user: message.wire.user, ts } });
    this.emit(channel, { type: "message", subtype: "message_changed", ts, message: message.wire, previous_message });
  }
}
