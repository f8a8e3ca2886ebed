import type { ServerResponse } from "node:http";
import type { Place, Shown } from "../fake-app.ts";
import { parseText } from "./markup.ts";
import { Rates } from "./rates.ts";
import { type Json, Malformed, Refusal } from "./wire.ts";
import { bot, keyOf, nowSeconds, type Posted, type World } from "./world.ts";

export type Method = (params: Json, response: ServerResponse) => unknown;

const megabyte = 1024 * 1024;
const never = new Promise(() => {});

function buttonsOf({ reply_markup }: Json): Json[] {
  const buttons: Json[] = reply_markup?.inline_keyboard.flat() ?? [];
  if (buttons.length > 100) throw new Malformed("reply markup is too long");
  for (const { text, callback_data: data } of buttons) {
    if (!text?.trim() || !text.isWellFormed()) throw new Malformed("inline keyboard button has no valid text");
    if (!data || Buffer.byteLength(data) > 64) throw new Malformed("BUTTON_DATA_INVALID");
  }
  return buttons;
}

/** The part of the Bot API that a bridge of classic messages uses. */
export function createMethods(world: World): Record<string, Method> {
  const rates = new Rates();

  function roomOf(chatId: string): { topics: Map<string, Json> } {
    const room = world.rooms.get(chatId);
    if (!room) throw new Refusal(400, "Bad Request: chat not found");
    if (room.movedTo)
      throw new Refusal(400, "Bad Request: group chat was upgraded to a supergroup chat", {
        migrate_to_chat_id: room.movedTo,
      });
    if (!room.hasBot) throw new Refusal(403, "Forbidden: bot was kicked from the group chat");
    return room;
  }

  function placeOf({ chat_id, message_thread_id: topicId }: Json): Place {
    const place: Place = { id: String(chat_id), ...(topicId && { topicId: String(topicId) }) };
    const { topics } = roomOf(place.id);
    if (world.blocked.has(keyOf({ id: place.id })))
      throw Number(chat_id) > 0
        ? new Refusal(403, "Forbidden: bot was blocked by the user")
        : new Refusal(400, "Bad Request: not enough rights to send text messages to the chat");
    if (place.topicId && (!topics.has(place.topicId) || world.blocked.has(keyOf(place))))
      throw new Refusal(400, "Bad Request: message thread not found");
    return place;
  }

  function read(params: Json, isDraft = false): Pick<Shown, "text" | "bold" | "code" | "links"> {
    const { live, ...parsed } = parseText(params);
    world.violations.push(...live.map((name) => `A message pings ${name}`));
    if (isDraft) return parsed;
    if (!parsed.text.trim()) throw new Malformed("message text is empty");
    const hasLink = parsed.links.length > 0 || /\w\.[a-z]{2,}/i.test(parsed.text);
    if (hasLink && !params.link_preview_options?.is_disabled) world.violations.push("A message loads a link preview");
    return parsed;
  }

  function spend({ id }: Place): void {
    const refusal = rates.tooSoon(id);
    if (refusal) {
      world.violations.push("A call came before retry_after had passed");
      throw refusal;
    }
    if (world.limitsRate) rates.spend(id);
  }

  function show(place: Place, text: string): void {
    world.showings.push({ key: keyOf(place), text, at: performance.now() });
  }

  function post(place: Place): Posted {
    const id = String(world.nextId());
    const shown = { id, place, text: "", bold: [], code: [], links: [], buttons: [], files: [] };
    const posted = { shown, source: "", keys: new Map() };
    world.posted.set(id, posted);
    return posted;
  }

  const toMessage = ({ shown: { id, place, text } }: Posted): Json => ({
    message_id: Number(id),
    from: bot,
    chat: world.rooms.get(place.id)?.chat,
    date: nowSeconds(),
    text,
  });

  /** A lasting send, or with `existing` an edit, which meets the next trouble. */
  function write(params: Json, response: ServerResponse, place: Place, existing?: Posted): unknown {
    const [parsed, buttons] = [read(params), buttonsOf(params)];
    spend(place);
    const source = JSON.stringify([parsed, params.parse_mode && params.text.match(/<[^>]*>/g), buttons]);
    if (existing?.source === source) throw new Refusal(400, "Bad Request: message is not modified");

    const trouble = world.troubles.shift();
    if (typeof trouble === "object") throw rates.pause(place.id, trouble.waitSeconds);
    if (trouble === "server-error") throw new Refusal(502, "Bad Gateway");
    if (trouble === "markup-refused" && params.parse_mode)
      throw new Refusal(400, "Bad Request: can't parse entities: Unexpected end tag at byte offset 0");
    if (trouble === "hangs-before") return never;

    const posted = existing ?? post(place);
    Object.assign(posted.shown, parsed, { buttons: buttons.map(({ text }) => text) });
    posted.source = source;
    for (const { text, callback_data } of buttons) posted.keys.set(text, callback_data);
    show(place, parsed.text);
    if (trouble === "unanswered") response.destroy();
    return trouble === "unanswered" || trouble === "hangs-after" ? never : toMessage(posted);
  }

  function upload(params: Json, file: Shown["files"][number] | undefined, mostBytes: number): Json {
    const place = placeOf(params);
    if (!file?.data) throw new Malformed("there is no file in the request");
    if (file.data.length === 0) throw new Refusal(400, "Bad Request: file must be non-empty");
    if (file.data.length > mostBytes) throw new Malformed("Request Entity Too Large");
    spend(place);
    const posted = post(place);
    posted.shown.files.push(file);
    return toMessage(posted);
  }

  return {
    getMe: () => ({ ...bot, can_join_groups: true, can_read_all_group_messages: !world.hasPrivacyMode }),
    deleteWebhook() {
      world.hasWebhook = false;
      return true;
    },
    getUpdates(params, response) {
      if (world.hasWebhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
      return world.updates.get(params, response);
    },
    setMyCommands({ commands }) {
      if (!commands.every(({ command, description }: Json) => /^[a-z0-9_]{1,32}$/.test(command) && description))
        throw new Malformed("BOT_COMMAND_INVALID");
      return true;
    },
    getChatMember({ chat_id }) {
      roomOf(String(chat_id));
      return { status: "member", user: bot };
    },
    sendMessage: (params, response) => write(params, response, placeOf(params)),
    editMessageText(params, response) {
      const { id } = placeOf({ chat_id: params.chat_id });
      const posted = world.posted.get(String(params.message_id));
      if (posted?.shown.place.id !== id || world.blocked.has(keyOf(posted.shown.place)))
        throw new Refusal(400, "Bad Request: message to edit not found");
      return write(params, response, posted.shown.place, posted);
    },
    sendMessageDraft(params) {
      if (!(params.chat_id > 0)) throw new Malformed("TEXTDRAFT_PEER_INVALID");
      if (!Number.isInteger(params.draft_id) || params.draft_id === 0) throw new Malformed("RANDOM_ID_INVALID");
      show(placeOf(params), read(params, true).text);
      return true;
    },
    sendChatAction(params) {
      const key = keyOf(placeOf(params));
      if (!params.action) throw new Malformed("wrong parameter action in request");
      world.typings.set(key, (world.typings.get(key) ?? 0) + 1);
      return true;
    },
    sendDocument: (params) => upload(params, params.document, 50 * megabyte),
    sendPhoto(params) {
      if (!/^(89504e47|ffd8ff)/.test(params.photo?.data.toString("hex", 0, 4)))
        throw new Refusal(400, "Bad Request: IMAGE_PROCESS_FAILED");
      return upload(params, params.photo, 10 * megabyte);
    },
    getFile({ file_id }) {
      const file = world.files.get(file_id);
      if (!file) throw new Malformed("invalid file_id");
      if (file.size > 20 * megabyte) throw new Refusal(400, "Bad Request: file is too big");
      return { file_id, file_unique_id: file_id, file_size: file.size, file_path: `documents/${file_id}` };
    },
    answerCallbackQuery({ callback_query_id: id, text }) {
      const tap = world.taps.get(id);
      // A tap that is delivered twice is answered twice, which is harmless.
      if (!tap)
        throw new Refusal(400, "Bad Request: query is too old and response timeout expired or query ID is invalid");
      if (text?.length > 200) throw new Malformed("MESSAGE_TOO_LONG");
      if (Date.now() - (tap.entry.handedAt ?? 0) > 10_000) world.violations.push("A press was answered late");
      world.taps.delete(id);
      tap.answer(text || undefined);
      return true;
    },
  };
}
