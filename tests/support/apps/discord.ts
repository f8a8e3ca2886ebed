import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Gateway } from "./discord/gateway.ts";
import { readMarkup } from "./discord/markup.ts";
import { Rest } from "./discord/rest.ts";
import { type Channel, channelTypes, type Message, newId, toAuthor, World } from "./discord/world.ts";
import type { FakeApp, Place, Saying, Shown, User } from "./fake-app.ts";

/** The driver, and staging that only Discord has. */
export type FakeDiscord = FakeApp &
  World["knobs"] & {
    world: World;
    gateway: Gateway;
    privateThread(channel: Place, title: string): Place;
    deleteChannel(place: Place): void;
    kickBot(): void;
    /** Makes every message this much older, and lets nonces and the addresses of files expire. */
    age(ms: number): void;
  };

export async function startDiscord(): Promise<FakeDiscord> {
  const world = new World();
  const server = createServer((request, response) => {
    rest.serve(request, response).catch((error) => {
      world.knobs.violations.push(`An unreadable request: ${error}`);
      response.destroy();
    });
  });
  // A connection that the fake closed for idling would look like an unanswered send.
  server.keepAliveTimeout = 0;
  const gateway = new Gateway(world, server);
  const rest = new Rest(world, gateway);
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const dms = new Map<string, string>();
  const said = new Map<string, Message>();
  /** Every button that a message was seen with, so that a stale one can be pressed. */
  const buttonIds = new Map<string, string>();
  const otherBot = { id: newId(), username: "Other bot", bot: true };
  const channelAt = (place: Place) => world.channel(place.topicId ?? place.id);
  const dropConnection = () => {
    for (const socket of gateway.sockets) socket.terminate();
    world.changed();
  };

  function addChannel(fields: Pick<Channel, "type"> & Partial<Channel>): string {
    const channel = { id: newId(), messages: [], showings: [], typings: 0, ...fields };
    world.channels.set(channel.id, channel);
    if (channel.guild_id && world.canSee(channel))
      gateway.dispatch(channel.parent_id ? "THREAD_CREATE" : "CHANNEL_CREATE", world.channelJson(channel));
    return channel.id;
  }

  function announce(event: string, message: Message): void {
    if (world.canSee(world.channel(message.channel_id))) gateway.dispatch(event, world.eventJson(message));
    world.changed();
  }

  function say(place: Place, user: User, text: string, how: Saying = {}): string {
    const { mention, everyone, replyTo, fromBot, files = [], voice, sticker } = how;
    const channel = channelAt(place);
    const content = [mention && `<@${world.bot.id}>`, everyone && "@everyone", text].filter(Boolean).join(" ");
    const message = world.addMessage(channel, fromBot ? otherBot : toAuthor(user), content, {
      attachments: files.map(({ name, data, fails }) => world.attach(name, data, fails)),
      ...(voice && {
        flags: 1 << 13,
        attachments: [{ ...world.attach("voice-message.ogg", voice.data), duration_secs: voice.seconds }],
      }),
      ...(sticker && { sticker_items: [{ id: newId(), name: "Wave", format_type: 1 }] }),
      ...(replyTo && {
        type: 19,
        message_reference: { message_id: replyTo.id, channel_id: channel.id },
        referenced_message: channel.messages.find(({ id }) => id === replyTo.id) ?? null,
      }),
    });
    said.set(message.id, message);
    announce("MESSAGE_CREATE", message);
    return message.id;
  }

  function interact(place: Place, user: User, type: 2 | 3, data: object): Promise<string | undefined> {
    const channel = channelAt(place);
    const [id, author, sockets] = [newId(), toAuthor(user), gateway.sockets];
    return new Promise((tell, reject) => {
      world.interactions.set(id, { at: Date.now(), isPress: type === 3, tell });
      setTimeout(() => {
        if (world.interactions.get(id)?.isAnswered) return;
        if (sockets.some((socket) => socket.readyState === socket.OPEN))
          world.knobs.violations.push("An interaction got no answer in three seconds");
        reject(new Error("This interaction failed."));
      }, 3100).unref();
      if (!gateway.isConnected()) return;
      gateway.dispatch("INTERACTION_CREATE", {
        id,
        type,
        data,
        token: `token-${id}`,
        application_id: world.bot.id,
        channel_id: channel.id,
        channel: world.channelJson(channel),
        entitlements: [],
        authorizing_integration_owners: {},
        ...(channel.guild_id ? { guild_id: channel.guild_id, member: { user: author, roles: [] } } : { user: author }),
      });
    });
  }

  function toShown({ id, content, components, attachments }: Message, place: Place): Shown {
    const buttons = components.flatMap((row) => row.components);
    for (const { label, custom_id } of buttons) buttonIds.set(`${id}:${label}`, custom_id);
    const files = attachments.map((file) => ({
      name: file.filename,
      data: Buffer.from(world.files.get(file.id)?.data ?? []),
    }));
    return { id, place: { ...place }, ...readMarkup(content), buttons: buttons.map(({ label }) => label), files };
  }

  const driver: Omit<FakeDiscord, keyof World["knobs"]> = {
    name: "discord",
    limit: 2000,
    world,
    gateway,
    credentials: () => ({ botToken: world.token, apiUrl: `${world.origin}/api` }),
    async stop() {
      dropConnection();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
    until: (look) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(() => settle(() => reject(new Error(`Discord never showed: ${look}`))), 20_000);
        function settle(how: () => void) {
          clearTimeout(timer);
          world.changes.off("change", check);
          how();
        }
        function check() {
          try {
            const found = look();
            if (found) settle(() => resolve(found));
          } catch (error) {
            settle(() => reject(error));
          }
        }
        world.changes.on("change", check);
        check();
      }),
    isConnected: () => gateway.isConnected(),

    user(name) {
      const user = { id: newId(), name };
      world.users.set(user.id, toAuthor(user));
      return user;
    },
    dm(user) {
      const id = dms.get(user.id) ?? addChannel({ type: channelTypes.dm });
      dms.set(user.id, id);
      return { id };
    },
    channel: (name) => ({ id: addChannel({ type: channelTypes.text, name, guild_id: world.guildId }) }),
    within(channel, name, by) {
      const id = say(channel, by, name);
      addChannel({ id, type: channelTypes.publicThread, name, guild_id: world.guildId, parent_id: channel.id });
      // A thread opens with a system line that points at the message it began from.
      announce("MESSAGE_CREATE", world.addMessage(world.channel(id), toAuthor(by), "", { type: 21 }));
      return { id: channel.id, topicId: id };
    },
    privateThread: (channel, name) => ({
      id: addChannel({ type: channelTypes.privateThread, name, guild_id: world.guildId, parent_id: channel.id }),
    }),
    say,
    command(place, user, name) {
      interact(place, user, 2, { id: newId(), name, type: 1 }).catch(() => {});
    },
    editMessage(place, messageId, text) {
      const message = channelAt(place).messages.find(({ id }) => id === messageId);
      if (!message) throw new Error(`The fake Discord has no message ${messageId} there.`);
      const editedAt = Math.max(Date.now(), Date.parse(message.edited_timestamp ?? message.timestamp) + 1);
      const edit = { content: text, edited_timestamp: new Date(editedAt).toISOString(), ...world.mentionsIn(text) };
      announce("MESSAGE_UPDATE", Object.assign(message, edit));
    },
    deleteMessage(place, id) {
      const channel = channelAt(place);
      channel.messages = channel.messages.filter((message) => message.id !== id);
      gateway.dispatch("MESSAGE_DELETE", { id, channel_id: channel.id, guild_id: channel.guild_id });
    },
    async press(message, user, label) {
      const custom_id = buttonIds.get(`${message.id}:${label}`);
      if (!custom_id) throw new Error(`That message never had a button "${label}".`);
      return interact(message.place, user, 3, { custom_id, component_type: 2 });
    },
    /** Takes away the bot's right to view that one channel. `kickBot` removes it from the server. */
    removeBot(place) {
      const channel = Object.assign(world.channel(place.id), { isHidden: true });
      gateway.dispatch("CHANNEL_UPDATE", world.channelJson(channel));
    },
    deleteChannel(place) {
      const channel = channelAt(place);
      world.channels.delete(channel.id);
      gateway.dispatch(channel.parent_id ? "THREAD_DELETE" : "CHANNEL_DELETE", world.channelJson(channel));
    },
    kickBot() {
      world.isInGuild = false;
      gateway.dispatch("GUILD_DELETE", { id: world.guildId });
    },
    block(place, blocked = true) {
      channelAt(place).isBlocked = blocked;
      world.changed();
    },

    shown: (place) =>
      channelAt(place)
        .messages.filter(({ author }) => author.id === world.bot.id)
        .map((message) => toShown(message, place)),
    showings: (place) => [...channelAt(place).showings],
    typings: (place) => channelAt(place).typings,

    redeliver(messageId) {
      const message = said.get(messageId);
      if (!message) throw new Error(`The fake Discord has no message ${messageId}.`);
      if (gateway.isConnected()) announce("MESSAGE_CREATE", message);
      else gateway.owed.push({ t: "MESSAGE_CREATE", d: world.eventJson(message) });
    },
    isAcknowledged: (messageId) => world.delivered.has(messageId),
    dropConnection,
    revokeToken() {
      world.isRevoked = true;
      for (const socket of gateway.sockets) socket.close(4004);
      world.changed();
    },
    age(ms) {
      world.nonces.clear();
      world.signature = newId();
      for (const message of [...world.channels.values()].flatMap(({ messages }) => messages))
        message.timestamp = new Date(Date.parse(message.timestamp) - ms).toISOString();
    },
  };
  return Object.assign(world.knobs, driver);
}
