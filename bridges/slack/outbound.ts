import type { KnownBlock, WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import { type Address, BridgeFailure, type Content } from "../../src/protocol/bridge.ts";
import { isTs, readChannel, readThread, type SlackMessage } from "./api.ts";
import { escapeEntities } from "./dialect.ts";
import { codeOf, toFailure } from "./failures.ts";

function cut(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

type Message = { text: string; blocks: KnownBlock[]; parse: "none"; unfurl_links: false; unfurl_media: false };

/** The arguments of a post or an edit. `text` is only what a notification shows. */
export function toMessage({ part, isPlain, buttons = [] }: Content): Message {
  const blocks: KnownBlock[] = [
    isPlain
      ? { type: "rich_text", elements: [{ type: "rich_text_section", elements: [{ type: "text", text: part.plain }] }] }
      : { type: "markdown", text: part.formatted },
  ];
  if (buttons.length > 0)
    blocks.push({
      type: "actions",
      elements: buttons.map(({ key, label }, index) => ({
        type: "button",
        action_id: `cadre-${index}`,
        value: key,
        text: { type: "plain_text", text: cut(label.trim(), 75) || "…", emoji: false },
      })),
    });
  return {
    text: escapeEntities(cut(part.plain, 600)),
    blocks,
    parse: "none",
    unfurl_links: false,
    unfurl_media: false,
  };
}

/** The message that an unanswered try posted, if it did. */
export async function findSent(client: WebClient, address: Address, key: string): Promise<string | undefined> {
  const isIt = ({ metadata }: SlackMessage): boolean => metadata?.event_payload?.key === key;
  try {
    const messages = address.threadId
      ? await readThread(client, address.chatId, address.threadId)
      : await readChannel(client, address.chatId, (found) => found.some(isIt));
    return messages.find(isIt)?.ts;
  } catch (error) {
    const { kind, message, waitMs } = toFailure(error);
    // Still in doubt, so it must not count as refused. Where history can never be read, a repeat beats a loss.
    if (kind === "passing") throw new BridgeFailure(kind, message, { waitMs });
    return undefined;
  }
}

const name = "eyes";
const keyOf = ({ chatId, threadId }: Address): string => `${chatId}:${threadId ?? ""}`;

/** Slack lets no ordinary bot show typing, so a reaction marks a message until its reply comes. */
export class Reactions {
  readonly #client: WebClient;
  readonly #marked = new LRUCache<string, Map<string, Promise<unknown>>>({ max: 1000 });

  constructor(client: WebClient) {
    this.#client = client;
  }

  async add(address: Address, timestamp?: string): Promise<void> {
    const marked = this.#marked.get(keyOf(address)) ?? new Map<string, Promise<unknown>>();
    if (!timestamp || !isTs(timestamp) || marked.has(timestamp)) return;
    const added = this.#client.reactions.add({ channel: address.chatId, timestamp, name }).catch((error: unknown) => {
      if (codeOf(error) !== "already_reacted") throw error;
    });
    this.#marked.set(keyOf(address), marked.set(timestamp, added));
    await added;
  }

  /** Nobody waits for this, and a reaction that stays does no harm. */
  clear(address: Address): void {
    for (const [timestamp, added] of this.#marked.get(keyOf(address)) ?? [])
      added.then(() => this.#client.reactions.remove({ channel: address.chatId, timestamp, name })).catch(() => {});
    this.#marked.delete(keyOf(address));
  }
}
