import type { Message, MessageEntity, UserFromGetMe } from "grammy/types";
import { commands, type InboundFile } from "../../src/protocol/bridge.ts";

// What a message holds: its words, its files, and what cannot be passed on.

const unsupportedKinds = {
  sticker: "a sticker",
  location: "a location",
  contact: "a contact",
  poll: "a poll",
  dice: "a die",
  game: "a game",
  story: "a story",
  checklist: "a checklist",
  paid_media: "paid media",
  rich_message: "a rich message",
} satisfies Partial<Record<keyof Message, string>>;

export const unsupportedIn = (message: Message): string | undefined =>
  Object.entries(unsupportedKinds).find(([field]) => field in message)?.[1];

export function fileIn(message: Message): InboundFile | undefined {
  const { message_id: id, voice, audio, video, video_note, animation, document, photo } = message;
  const candidates = [
    [voice, `voice-${id}.ogg`],
    [audio, `audio-${id}.mp3`],
    [video ?? video_note ?? animation, `video-${id}.mp4`],
    [document, `file-${id}`],
    // A photo comes in several sizes, the largest last.
    [photo?.at(-1), `photo-${id}.jpg`],
  ] as const;
  for (const [file, fallbackName] of candidates) {
    if (!file) continue;
    const name = ("file_name" in file && file.file_name) || fallbackName;
    return { ref: file.file_id, name, size: file.file_size, voiceSeconds: voice?.duration };
  }
  return undefined;
}

/** `aimedAt` is whom a mention of this bot, or an opening command, is for. */
export type Words = { text: string; aimedAt?: "this bot" | "another bot" };

export function wordsIn(message: Message, me: UserFromGetMe): Words {
  const source = message.text ?? message.caption ?? "";
  const isMine = (username: string): boolean => username.toLowerCase() === me.username.toLowerCase();
  const mentionsMe = (entity: MessageEntity, words: string): boolean =>
    entity.type === "text_mention" ? entity.user.id === me.id : entity.type === "mention" && isMine(words.slice(1));

  let aimedAt: Words["aimedAt"];
  let [text, copied] = ["", 0];
  for (const entity of message.entities ?? message.caption_entities ?? []) {
    if (entity.offset < copied) continue;
    const end = entity.offset + entity.length;
    const words = source.slice(entity.offset, end);
    const replace = (replacement: string, to = end): void => {
      text += source.slice(copied, entity.offset) + replacement;
      copied = to;
    };
    if (mentionsMe(entity, words)) {
      aimedAt ??= "this bot";
      replace("", end + Number(source[end] === " "));
    } else if (entity.type === "text_link") {
      replace(`${words} (${entity.url})`);
    } else if (entity.type === "bot_command" && entity.offset === 0) {
      const [name = "", username] = words.slice(1).split("@");
      if (username ? isMine(username) : name === "start" || Object.hasOwn(commands, name)) {
        aimedAt = "this bot";
        replace(`/${name}`);
      } else if (username) aimedAt = "another bot";
    }
  }
  return { text: (text + source.slice(copied)).trim(), aimedAt };
}
