import { createHash } from "node:crypto";
import type { InlineKeyboardMarkup, LinkPreviewOptions } from "grammy/types";
import type { Address, Bridge, Content, Credentials } from "../../src/protocol/bridge.ts";
import { renderParts } from "../markdown/split.ts";
import { createClient } from "./client.ts";
import { Connection } from "./connection.ts";
import { dialect } from "./dialect.ts";
import { isRefusal, movedTo } from "./failures.ts";
import { download, maxFileBytes, type Target, upload } from "./files.ts";

type Body = {
  text: string;
  parse_mode?: "HTML";
  link_preview_options: LinkPreviewOptions;
  reply_markup?: InlineKeyboardMarkup;
};

const longestLabel = 64;

const isPrivate = ({ chatId }: Address): boolean => Number(chatId) > 0;

const toTarget = ({ chatId, topicId }: Address): Target => ({
  chat_id: Number(chatId),
  message_thread_id: topicId ? Number(topicId) : undefined,
});

function fitLabel(label: string): string {
  const characters = [...label.toWellFormed().replace(/\s+/g, " ").trim()];
  const fits = characters.length > 0 && characters.length <= longestLabel;
  return fits ? characters.join("") : `${characters.slice(0, longestLabel - 1).join("")}…`;
}

function toBody({ part, isPlain, buttons = [] }: Content): Body {
  // One to a row, since a phone cuts short the labels that share one.
  const rows = buttons.map(({ key, label }) => [{ text: fitLabel(label), callback_data: key }]);
  return {
    text: isPlain ? part.plain : part.formatted,
    parse_mode: isPlain ? undefined : "HTML",
    link_preview_options: { is_disabled: true },
    reply_markup: rows.length > 0 ? { inline_keyboard: rows } : undefined,
  };
}

const toDraftId = (key: string): number => createHash("sha256").update(key).digest().readUInt32BE() >>> 1 || 1;

/** Previews take at most half of the bot's 30 messages a second, and 15 of a group's 20 a minute, which its topics share. */
function previewMs(address: Address, growing: number): number {
  const inChat = isPrivate(address) ? 1000 : 4000;
  return Math.ceil(Math.max(inChat * (address.topicId ? growing : 1), inChat, (growing * 1000) / 15));
}

export function createBridge(credentials: Credentials): Bridge {
  const client = createClient(credentials);
  const { api, call } = client;
  let connection: Connection | undefined;
  let knowsDrafts = true;

  const callAt = <T>(address: Address, request: (target: Target) => Promise<T>): Promise<T> =>
    call(() =>
      request(toTarget(address)).catch((error: unknown) => {
        const toChatId = movedTo(error);
        if (toChatId) connection?.noteMove(address.chatId, toChatId);
        throw error;
      }),
    );

  return {
    run(host, signal) {
      if (signal.aborted) return Promise.resolve();
      const started = new Connection(client, host, signal);
      connection = started;
      // An abort does not wait for a write in progress: its update is unconfirmed, and comes again.
      return new Promise((resolve) => {
        const finish = (): void => {
          signal.removeEventListener("abort", finish);
          resolve();
        };
        signal.addEventListener("abort", finish);
        started.run().then(finish, finish);
      });
    },

    identify: () =>
      call(async () => {
        const { username } = await api.getMe();
        const url = `https://t.me/${username}`;
        return { name: `@${username}`, startUrl: `${url}?start={code}`, inviteUrl: `${url}?startgroup` };
      }),

    render: (markdown, source) => renderParts(markdown, dialect, source),

    send: (address, content) =>
      callAt(address, async (target) =>
        String((await api.raw.sendMessage({ ...target, ...toBody(content) })).message_id),
      ),

    edit: (address, messageId, content) =>
      callAt(address, async ({ chat_id }) => {
        try {
          await api.raw.editMessageText({ chat_id, message_id: Number(messageId), ...toBody(content) });
        } catch (error) {
          if (!isRefusal(error, 400, /message is not modified/i)) throw error;
        }
      }),

    sendFile: (address, file) => callAt(address, (target) => upload(client, target, file)),
    maxFileBytes,
    download: (file) => call(() => download(client, file)),

    typing: (address) =>
      callAt(address, async (target) => {
        await api.raw.sendChatAction({ ...target, action: "typing" });
      }),

    previewMs,

    draft: (address, key, { formatted: text }) =>
      callAt(address, async (target) => {
        if (!knowsDrafts || !isPrivate(address)) return false;
        try {
          await api.raw.sendMessageDraft({
            ...target,
            draft_id: toDraftId(key),
            text,
            parse_mode: "HTML",
            can_stop: true,
          });
          return true;
        } catch (error) {
          if (isRefusal(error, 404) || isRefusal(error, 400, /method not found|unknown method/i)) knowsDrafts = false;
          else if (!isRefusal(error, 400)) throw error;
          return false;
        }
      }),
  };
}
