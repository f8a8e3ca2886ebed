import type { FakeApp, Place, Saying, User } from "../fake-app.ts";
import { entitiesIn } from "./markup.ts";
import type { Entry } from "./updates.ts";
import type { Json } from "./wire.ts";
import { bot, nowSeconds, type Room, type World } from "./world.ts";

type Doings = "user" | "dm" | "channel" | "within" | "say" | "command" | "editMessage" | "press" | "removeBot";

export type People = Pick<FakeApp, Doings | "redeliver" | "isAcknowledged"> & {
  /** Sends a message with exactly these fields on top of the usual ones. */
  sayRaw(place: Place, user: User, fields: Json): string;
  /** A photo in each of its sizes, the smallest first. */
  sayPhoto(place: Place, user: User, caption: string, sizes: Uint8Array[]): string;
  /** Makes a group a supergroup, which has a new id. */
  upgrade(group: Place, by: User): Place;
  /** Presses Stop under a draft. */
  stopDraft(place: Place): void;
};

const toUser = ({ id, name }: User): Json => ({ id: Number(id), is_bot: false, first_name: name });

const wordsOf = (text: string, isCaption: boolean): Json =>
  isCaption ? { caption: text || undefined, caption_entities: entitiesIn(text) } : { text, entities: entitiesIn(text) };

/** What people do in Telegram, as the updates that it causes. */
export function createPeople(world: World): People {
  const said = new Map<string, { message: Json; entry?: Entry }>();

  function roomAt({ id }: Place): Room {
    const room = world.rooms.get(id);
    if (!room) throw new Error(`The fake has no chat ${id}`);
    return room;
  }

  function open(chat: Json): Place {
    const id = String(chat.id);
    if (!world.rooms.has(id)) world.rooms.set(id, { chat, topics: new Map(), hasBot: true });
    return { id };
  }

  function reachesBot(room: Room, message: Json): boolean {
    const words = message.text ?? message.caption;
    const isService = words === undefined && !message.document && !message.voice && !message.sticker;
    const passesPrivacy = isService || words?.startsWith("/") || message.reply_to_message?.from.id === bot.id;
    return room.hasBot && (!world.hasPrivacyMode || room.chat.type === "private" || passesPrivacy);
  }

  function sayRaw(place: Place, user: User, fields: Json): string {
    const room = roomAt(place);
    const root = place.topicId && room.topics.get(place.topicId);
    const message = {
      message_id: world.nextId(),
      from: toUser(user),
      chat: room.chat,
      date: nowSeconds(),
      ...(root && { is_topic_message: true, message_thread_id: root.message_id, reply_to_message: root }),
      ...fields,
    };
    const entry = reachesBot(room, message) ? world.updates.push("message", message) : undefined;
    said.set(String(message.message_id), { message, entry });
    return String(message.message_id);
  }

  function store(data: Uint8Array, size = data.length): Json {
    const id = `file${world.nextId()}`;
    world.files.set(id, { data, size });
    return { file_id: id, file_unique_id: id, file_size: size };
  }

  function say(place: Place, user: User, typed: string, how: Saying = {}): string {
    const text = [how.mention && `@${bot.username}`, how.everyone && "@everyone", typed].filter(Boolean).join(" ");
    const common: Json = how.fromBot ? { from: { id: 7_000_000_002, is_bot: true, first_name: "Other bot" } } : {};
    const { chat } = roomAt(place);
    if (how.replyTo) {
      const id = Number(how.replyTo.id);
      const ofBot = { message_id: id, from: bot, chat, date: nowSeconds(), text: how.replyTo.text };
      common.reply_to_message = said.get(how.replyTo.id)?.message ?? ofBot;
      if (chat.type === "supergroup" && !place.topicId) common.message_thread_id = id;
    }
    if (how.sticker) return sayRaw(place, user, { ...common, sticker: { ...store(new Uint8Array(1)), emoji: "👍" } });

    const media: Json[] = (how.files ?? []).map(({ name, data, fails }) => ({
      document: { ...store(data, fails ? 35 * 1024 * 1024 : data.length), file_name: name },
    }));
    if (media.length > 1) common.media_group_id = String(world.nextId());
    if (how.voice)
      media.push({ voice: { ...store(how.voice.data), duration: how.voice.seconds, mime_type: "audio/ogg" } });
    const first = sayRaw(place, user, { ...common, ...media[0], ...wordsOf(text, media.length > 0) });
    for (const more of media.slice(1)) sayRaw(place, user, { ...common, ...more });
    return first;
  }

  function setMembership(place: Place, by: User, hasBot: boolean): void {
    const room = Object.assign(roomAt(place), { hasBot });
    const member = (isIn: boolean): Json => ({ user: bot, status: isIn ? "member" : "left" });
    const change = { old_chat_member: member(!hasBot), new_chat_member: member(hasBot) };
    world.updates.push("my_chat_member", { chat: room.chat, from: toUser(by), date: nowSeconds(), ...change });
    sayRaw(place, by, { new_chat_members: [bot] });
  }

  const supergroup = (title: string): Place =>
    open({ id: -1_001_000_000_000 - world.nextId(), type: "supergroup", title });

  return {
    say,
    sayRaw,
    sayPhoto: (place, user, caption, sizes) =>
      sayRaw(place, user, { photo: sizes.map((data) => store(data)), ...wordsOf(caption, true) }),
    user: (name) => ({ id: String(5_000_000_000 + world.nextId()), name }),
    dm: ({ id, name }) => open({ id: Number(id), type: "private", first_name: name }),
    channel(title, by) {
      const place = supergroup(title);
      setMembership(place, by, true);
      return place;
    },
    within({ id }, name, by) {
      const { chat, topics } = roomAt({ id });
      if (chat.type !== "private") chat.is_forum = true;
      const topicId = sayRaw({ id }, by, {
        forum_topic_created: { name, icon_color: 7322096 },
        is_topic_message: true,
      });
      topics.set(topicId, Object.assign(said.get(topicId)?.message ?? {}, { message_thread_id: Number(topicId) }));
      return { id, topicId };
    },
    command(place, user, name) {
      say(place, user, Number(place.id) > 0 ? `/${name}` : `/${name}`.replace(/^\S+/, `$&@${bot.username}`));
    },
    editMessage(place, messageId, text) {
      const { message } = said.get(messageId) ?? {};
      if (!message) throw new Error(`Nobody said message ${messageId}`);
      const edited = { ...message, ...wordsOf(text, !message.text), edit_date: nowSeconds() };
      if (reachesBot(roomAt(place), edited)) world.updates.push("edited_message", edited);
    },
    press: ({ id: messageId, place }, user, label) =>
      new Promise((resolve, reject) => {
        const data = world.posted.get(messageId)?.keys.get(label);
        if (!data) throw new Error(`Message ${messageId} never had a button "${label}"`);
        const id = String(world.nextId());
        const message = { message_id: Number(messageId), from: bot, chat: roomAt(place).chat, date: nowSeconds() };
        const entry = world.updates.push("callback_query", {
          id,
          from: toUser(user),
          message,
          chat_instance: place.id,
          data,
        });
        const timer = setTimeout(() => reject(new Error(`The press of "${label}" was not answered`)), 20_000).unref();
        world.taps.set(id, {
          entry,
          answer(text) {
            clearTimeout(timer);
            resolve(text);
          },
        });
      }),
    removeBot: (place, by) => setMembership(place, by, false),
    redeliver(messageId) {
      const entry = said.get(messageId)?.entry;
      if (entry) world.updates.again(entry);
    },
    isAcknowledged: (messageId) => said.get(messageId)?.entry?.isConfirmed ?? false,
    upgrade(group, by) {
      const room = roomAt(group);
      const place = supergroup(room.chat.title);
      room.movedTo = Number(place.id);
      sayRaw(group, by, { migrate_to_chat_id: room.movedTo });
      sayRaw(place, by, { migrate_from_chat_id: room.chat.id });
      return place;
    },
    stopDraft(place) {
      const message_thread_id = place.topicId && Number(place.topicId);
      world.updates.push("stopped_message_generation", { chat: roomAt(place).chat, message_thread_id, draft_id: 1 });
    },
  };
}
