import { createHash } from "node:crypto";
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIMessage,
  type APIUser,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type RawFile,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from "discord.js";
import { type Attempt, BridgeFailure, type Button, type Content } from "../../src/protocol/bridge.ts";
import type { Api } from "./api.ts";
import { type Directory, keepRecent } from "./directory.ts";
import { toFailure } from "./failures.ts";

type Body = RESTPostAPIChannelMessageJSONBody;

/** Every send and edit needs these, since an edit reads mentions afresh. */
export const quiet = { allowed_mentions: { parse: [], replied_user: false }, flags: MessageFlags.SuppressEmbeds };

/** Discord promises to know a nonce for "a few minutes". */
const nonceSurelyLastsMs = 60_000;
/** A text this long is not said twice by chance. */
const distinctiveLength = 80;

export const cut = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;

function toRows(buttons: Button[]): APIActionRowComponent<APIButtonComponent>[] {
  return Array.from({ length: Math.ceil(buttons.length / 5) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * 5, row * 5 + 5).map(({ key, label }) => ({
      type: ComponentType.Button,
      style: ButtonStyle.Secondary,
      custom_id: key,
      label: cut(label.trim(), 80) || "…",
    })),
  }));
}

export const toBody = ({ part, isPlain, buttons = [] }: Content): Body => ({
  ...quiet,
  content: isPlain ? part.plain : part.formatted,
  components: toRows(buttons),
});

const keysOf = ({ components = [] }: Body | APIMessage): string =>
  components
    .flatMap((row): object[] => (row.type === ComponentType.ActionRow ? row.components : []))
    .map((button) => ("custom_id" in button ? button.custom_id : ""))
    .join();

/** Posts messages so that a second try makes no second message. */
export class Poster {
  readonly #api: Api;
  readonly #directory: Directory;
  /** The nonces of recent posts, by message id. */
  readonly #nonces = new Map<string, string>();

  constructor(api: Api, directory: Directory) {
    this.#api = api;
    this.#directory = directory;
  }

  async post(channelId: string, body: Body, attempt: Attempt, file?: RawFile & { data: Buffer }): Promise<string> {
    const nonce = createHash("sha256").update(attempt.key).digest("base64url").slice(0, 25);
    const earlierId = attempt.mayHaveBeenSent && (await this.#find(channelId, body, nonce, file?.data.length));
    if (earlierId) return earlierId;
    const { id } = await this.#api.call<APIMessage>("post", Routes.channelMessages(channelId), {
      body: { ...body, nonce, enforce_nonce: true },
      files: file && [file],
    });
    if (!id) throw new BridgeFailure("passing", "Discord's answer made no sense. Check any proxy on the way.");
    keepRecent(this.#nonces, id, nonce, 1000);
    return id;
  }

  /** History need not carry nonces, so a message is also known by its looks. In doubt, a repeat beats a loss. */
  async #find(channelId: string, body: Body, nonce: string, fileBytes?: number): Promise<string | undefined> {
    try {
      const recent = await this.#api.page(channelId);
      const botId = this.#directory.botId || (await this.#api.read<APIUser>(Routes.user())).id;
      const own = recent.filter(({ author }) => author.id === botId);
      const named = own.find((message) => (message.nonce ?? this.#nonces.get(message.id)) === nonce);
      if (named) return named.id;

      // The outbox keeps order, so an unanswered send can only be the bot's last message.
      const [last] = own;
      if (!last || last.nonce || this.#nonces.has(last.id)) return undefined;
      if (Date.now() - Date.parse(last.timestamp) < nonceSurelyLastsMs) return undefined;
      const isAlike =
        last.content === (body.content ?? "").trim() &&
        keysOf(last) === keysOf(body) &&
        last.attachments[0]?.size === fileBytes;
      const isDistinctive = last.content.length >= distinctiveLength || keysOf(last) || fileBytes;
      return isAlike && (isDistinctive || last === recent[0]) ? last.id : undefined;
    } catch (error) {
      if (toFailure(error).kind === "passing") throw error;
      return undefined;
    }
  }
}
