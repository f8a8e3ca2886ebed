import type { FakeApp, Place, Saying, Shown, User } from "./fake-app.ts";
import { type Button, encode } from "./slack/markup.ts";
import { serve } from "./slack/server.ts";
import type { Envelope } from "./slack/sockets.ts";
import { bot, type Channel, Workspace } from "./slack/workspace.ts";

export type FakeSlack = FakeApp & {
  workspace: Workspace;
  /** Which of a mention's two events comes first. */
  firstOfMention: "message" | "app_mention";
  addBot(channel: Place, by: User): void;
  /** As after an outage longer than Slack's retries. */
  forgetUndelivered(): void;
};

const isIn = (inner: Place, { id, threadId }: Place): boolean =>
  inner.id === id && (!threadId || inner.threadId === threadId);

export async function startSlack(): Promise<FakeSlack> {
  const slack = new Workspace();
  const stop = await serve(slack);
  const { sockets } = slack;
  const envelopes = new Map<string, Envelope[]>();
  const acknowledged = new Set<string>();
  /** Every button that a message was seen with, so that a stale one can be pressed. */
  const buttonsSeen = new WeakMap<Shown, Button[]>();

  function attach(name: string, data: Uint8Array, fails?: boolean): object {
    const id = slack.newId("F");
    slack.files.set(id, { name, data: Buffer.from(data), fails });
    return { id, name, size: data.length, url_private_download: `${slack.url}/files-pri/${id}/download` };
  }

  function filesOf({ files = [], voice, sticker }: Saying): object[] {
    const attached = files.map(({ name, data, fails }) => attach(name, data, fails));
    if (voice)
      attached.push({
        ...attach("audio_message.m4a", voice.data),
        subtype: "slack_audio",
        duration_ms: voice.seconds * 1000,
      });
    // Slack has no stickers. The nearest thing that cannot be passed on is a file kept elsewhere.
    if (sticker) attached.push({ id: slack.newId("F"), name: "Board", mode: "external", is_external: true });
    return attached;
  }

  /** `<@U…>` in the text stays a mention, as when one is picked in Slack's composer. */
  const typed = (text: string): string => encode(text).replace(/&lt;(@U\w+)&gt;/g, "<$1>");

  function say(place: Place, user: User, words: string, how: Saying = {}): string {
    const channel = slack.channel(place.id);
    const files = filesOf(how);
    const text = [how.mention && `<@${bot.userId}>`, how.everyone && "<!everyone>", typed(words)]
      .filter(Boolean)
      .join(" ");
    const { wire } = slack.add(channel, {
      user: user.id,
      text,
      thread_ts: how.replyTo ? (how.replyTo.place.threadId ?? how.replyTo.id) : place.threadId,
      ...(how.fromBot && { bot_id: "B0OTHER" }),
      ...(files.length > 0 && { subtype: "file_share", files }),
    });
    const events: object[] = [wire];
    if (!channel.user && text.includes(`<@${bot.userId}>`)) events.push({ ...wire, type: "app_mention" });
    if (fake.firstOfMention === "app_mention") events.reverse();
    const onAck = (): void => void acknowledged.add(wire.ts);
    const sent = channel.hasBot ? events.map((event) => ({ ...slack.envelope(channel, event, wire.ts), onAck })) : [];
    envelopes.set(wire.ts, sent);
    for (const envelope of sent) sockets.deliver(envelope);
    slack.changed();
    return wire.ts;
  }

  function until<T>(look: () => T): Promise<NonNullable<T>> {
    return new Promise((resolve, reject) => {
      const end = (): void => {
        clearTimeout(timer);
        slack.watchers.delete(watcher);
      };
      const fail = (error: unknown): void => {
        end();
        reject(error);
      };
      const timer = setTimeout(() => fail(new Error(`Slack never showed ${look}`)), 20_000);
      function watcher(): void {
        try {
          const found = look();
          if (!found) return;
          end();
          resolve(found);
        } catch (error) {
          fail(error);
        }
      }
      slack.watchers.add(watcher);
      watcher();
    });
  }

  function press(shown: Shown, user: User, label: string): Promise<string | undefined> {
    const message = slack.find(slack.channel(shown.place.id), shown.id);
    const button = (buttonsSeen.get(shown) ?? message.shown?.buttons)?.find((button) => button.label === label);
    if (!button) throw new Error(`That message has no button "${label}"`);
    const payload = {
      type: "block_actions",
      team: { id: bot.teamId },
      user: { id: user.id, username: user.name.toLowerCase(), team_id: bot.teamId },
      channel: { id: shown.place.id },
      message: message.wire,
      actions: [{ type: "button", action_id: button.actionId, value: button.value, action_ts: slack.newTs() }],
    };
    return new Promise((resolve, reject) => {
      const onAck = (): void => {
        const index = slack.ephemerals.findIndex((told) => told.user === user.id && told.channel === shown.place.id);
        resolve(index < 0 ? undefined : slack.ephemerals.splice(index, 1)[0]?.text);
      };
      if (!sockets.deliver({ type: "interactive", payload, onAck })) reject(new Error("Nobody heard the press"));
    });
  }

  const fake: FakeSlack = {
    name: "slack",
    limit: 12_000,
    workspace: slack,
    firstOfMention: "message",
    credentials: () => ({ botToken: slack.botToken, appToken: slack.appToken, apiUrl: `${slack.url}/api` }),
    stop,
    until,
    isConnected: () => sockets.open.size > 0,

    user(name) {
      const user = { id: slack.newId("U"), name };
      slack.users.set(user.id, user);
      return user;
    },
    dm: (user) => ({ id: slack.direct(user.id).id }),
    channel(name, by) {
      const channel: Channel = { id: slack.newId("C"), name, hasBot: true, messages: [] };
      slack.channels.set(channel.id, channel);
      fake.addBot(channel, by);
      return { id: channel.id };
    },
    addBot({ id }, by) {
      const channel = Object.assign(slack.channel(id), { hasBot: true });
      slack.emit(channel, { type: "member_joined_channel", user: bot.userId, inviter: by.id });
    },
    within: ({ id }, title, by) => ({ id, threadId: say({ id }, by, title) }),
    say,
    command(place, user, text) {
      const { id: channel_id, name: channel_name } = slack.channel(place.id);
      const who = { team_id: bot.teamId, user_id: user.id, user_name: user.name.toLowerCase() };
      const payload = { command: "/cadre", text, channel_id, channel_name, ...who, trigger_id: slack.newId("trigger") };
      const onAck: Envelope["onAck"] = (response) => {
        if (response?.text) slack.ephemerals.push({ channel: channel_id, user: user.id, text: response.text });
      };
      sockets.deliver({ type: "slash_commands", payload, onAck });
    },
    editMessage(place, messageId, text) {
      const channel = slack.channel(place.id);
      slack.change(channel, slack.find(channel, messageId), typed(text));
    },
    deleteMessage(place, deleted_ts) {
      const channel = slack.channel(place.id);
      const message = slack.find(channel, deleted_ts);
      channel.messages.splice(channel.messages.indexOf(message), 1);
      const event = { type: "message", subtype: "message_deleted", ts: slack.newTs(), deleted_ts };
      slack.emit(channel, { ...event, previous_message: message.wire });
    },
    press,
    removeBot(place, by) {
      slack.channel(place.id).hasBot = false;
      slack.emit(undefined, { type: "channel_left", channel: place.id, actor_id: by.id });
    },
    block({ id, threadId = "" }, blocked = true) {
      slack.blocked[blocked ? "add" : "delete"](`${id}:${threadId}`);
    },

    shown: (place) =>
      slack.channel(place.id).messages.flatMap(({ wire: { ts, thread_ts: threadId }, shown }) => {
        const where = { id: place.id, ...(threadId && { threadId }) };
        if (!shown || !isIn(where, place)) return [];
        const copy: Shown = {
          id: ts,
          place: where,
          text: shown.text,
          bold: [...shown.bold],
          code: [...shown.code],
          links: [...shown.links],
          buttons: shown.buttons.map(({ label }) => label),
          files: shown.files.map((file) => ({ ...file })),
        };
        buttonsSeen.set(copy, shown.buttons);
        return [copy];
      }),
    showings: (place) => slack.showings.filter((one) => isIn(one.place, place)).map(({ text, at }) => ({ text, at })),
    typings: (place) => slack.typings.filter((one) => isIn(one, place)).length,

    redeliver(messageId) {
      for (const envelope of envelopes.get(messageId) ?? []) sockets.deliver(envelope, 1);
    },
    isAcknowledged: (messageId) => acknowledged.has(messageId),
    get losesAcknowledgements() {
      return sockets.losesAcknowledgements;
    },
    set losesAcknowledgements(loses) {
      sockets.losesAcknowledgements = loses;
    },
    get troubles() {
      return slack.troubles;
    },
    set troubles(troubles) {
      slack.troubles = troubles;
    },
    get limitsRate() {
      return slack.limitsRate;
    },
    set limitsRate(limits) {
      slack.limitsRate = limits;
    },
    dropConnection() {
      sockets.drop();
      slack.changed();
    },
    revokeToken() {
      slack.isRevoked = true;
      slack.emit(undefined, { type: "tokens_revoked", tokens: { bot: [bot.userId] } });
    },
    forgetUndelivered: () => sockets.pending.clear(),
    violations: slack.violations,
  };
  return fake;
}
