import { setTimeout as sleep } from "node:timers/promises";
import { type APIMessage, GatewayDispatchEvents as Event, type GatewayDispatchPayload } from "discord.js";
import type { Host, Inbound } from "../../src/protocol/bridge.ts";
import { pageSize } from "./api.ts";
import { channelIdOf, privateChat, type RawChannel, timeOf } from "./directory.ts";
import { isOutOfReach } from "./failures.ts";
import { callsBot, isFromPerson, toInbound, toLeft } from "./inbound.ts";
import type { Intake } from "./intake.ts";

type Place = Awaited<ReturnType<Host["places"]>>[number];

const dayMs = 24 * 60 * 60 * 1000;
const mostPages = 10;
const serversWithinMs = 5000;

/** Reads what was said before a new session began. Each place's share is queued ahead of its live events. */
export class CatchUp {
  readonly #intake: Intake;
  readonly #places: Map<string, Place>;
  #awaitedServers = new Set<string>();
  #onAllServers = (): void => {};

  constructor(intake: Intake, places: Place[]) {
    this.#intake = intake;
    this.#places = new Map(places.map((place) => [channelIdOf(place.address), place]));
  }

  notice({ t: name, d: data }: GatewayDispatchPayload): void {
    if (name === Event.Ready) this.#begin(data.guilds.map(({ id }) => id));
    if (name !== Event.GuildCreate || !this.#awaitedServers.delete(data.id)) return;
    for (const thread of data.threads ?? []) this.#lookIntoNewThread(thread);
    if (this.#awaitedServers.size === 0) this.#onAllServers();
  }

  #begin(serverIds: string[]): void {
    this.#awaitedServers = new Set(serverIds);
    // The servers' roles and channels follow the greeting, and a mention cannot be read without them.
    const servers = Promise.race([
      new Promise<void>((resolve) => (this.#onAllServers = resolve)),
      sleep(serverIds.length > 0 ? serversWithinMs : 0, undefined, { ref: false }),
    ]);
    for (const [channelId, place] of this.#places)
      void this.#intake.queue(channelId, async () => {
        if (!place.isPrivate) await servers;
        return this.#missed(channelId, place);
      });
  }

  /** The hub knows nothing of a thread in which the bot was first mentioned while it was away. */
  #lookIntoNewThread({ id, parent_id, last_message_id }: RawChannel): void {
    const parent = this.#places.get(parent_id ?? "");
    if (!parent || this.#places.has(id)) return;
    if (last_message_id && timeOf(last_message_id) < Math.max(parent.since, Date.now() - dayMs)) return;
    void this.#intake.queue(id, () => this.#messagesSince(id, parent));
  }

  async #missed(channelId: string, place: Place): Promise<Inbound[]> {
    const { directory } = this.#intake;
    const { chatId, topicId } = place.address;
    try {
      if (directory.channels.get(chatId)?.isHidden) return [toLeft(chatId, directory)];
      return await this.#messagesSince(channelId, place);
    } catch (error) {
      if (!isOutOfReach(error) || place.isPrivate) throw error;
      // A thread can be gone while its channel stays. While a server is down, nothing is sure.
      const isChatGone = !topicId || (await directory.locate(chatId).then(() => false, isOutOfReach));
      return isChatGone && this.#awaitedServers.size === 0 ? [toLeft(chatId, directory)] : [];
    }
  }

  /** Pages backwards, so that it is the oldest that are left out when there are too many. */
  async #messagesSince(channelId: string, { since, isPrivate }: Place): Promise<Inbound[]> {
    const { api, directory, signal } = this.#intake;
    const from = Math.max(since, Date.now() - dayMs);
    const location = isPrivate ? privateChat(channelId) : await directory.locate(channelId);
    const missed: APIMessage[] = [];
    for (let pages = 0; missed.length === pages * pageSize && pages < mostPages && !signal.aborted; pages++) {
      const page = await api.page(channelId, missed.at(-1)?.id);
      missed.push(...page.filter(({ timestamp }) => Date.parse(timestamp) >= from));
    }
    return missed
      .filter((message) => isFromPerson(message) && (isPrivate || callsBot(message, directory)))
      .map((message) => toInbound(message, location, directory))
      .reverse();
  }
}
