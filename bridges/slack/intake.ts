import { setTimeout as sleep } from "node:timers/promises";
import type { WebClient } from "@slack/web-api";
import type { Host, Inbound } from "../../src/protocol/bridge.ts";
import { toFailure } from "./failures.ts";
import { type Gap, missedIn } from "./history.ts";
import type { Workspace } from "./inbound.ts";

const mostTries = 5;

type Options = { client: WebClient; workspace: Workspace; host: Host; signal: AbortSignal };

/** Hands each chat's events to the hub in order, after whatever that chat missed. It outlives a connection. */
export class Intake {
  readonly #options: Options;
  readonly #caution: (problem: string) => void;
  readonly #lanes = new Map<string, Promise<unknown>>();
  readonly #gaps = new Map<string, Gap>();

  constructor(options: Options, caution: (problem: string) => void) {
    this.#options = options;
    this.#caution = caution;
  }

  /** Runs after the chat's earlier work. */
  inTurn(chatId: string, work?: () => Promise<void>): Promise<void> {
    const done = (this.#lanes.get(chatId) ?? Promise.resolve()).then(async () => {
      await this.#fillGap(chatId);
      this.#options.signal.throwIfAborted();
      await work?.();
    });
    const tail: Promise<unknown> = done
      .catch(() => {})
      .then(() => this.#lanes.get(chatId) === tail && this.#lanes.delete(chatId));
    this.#lanes.set(chatId, tail);
    return done;
  }

  /** Goes through the chats one by one to spare the rate limit. A chat with a live event does not wait for its turn. */
  async catchUp(places: Awaited<ReturnType<Host["places"]>>): Promise<void> {
    this.#options.workspace.threads.forgetAll();
    for (const { address, since } of places.toSorted((a, b) => b.since - a.since)) {
      const gap = this.#gaps.get(address.chatId) ?? { since, threadIds: [] };
      gap.since = Math.min(gap.since, since);
      if (address.threadId) gap.threadIds.unshift(address.threadId);
      this.#gaps.set(address.chatId, gap);
    }
    for (const chatId of [...this.#gaps.keys()]) await this.inTurn(chatId);
  }

  /** Resolves once the events are stored. Until then the chat waits, as a later event would move its place past these. */
  async store(find: () => Promise<Inbound[]>): Promise<void> {
    const { host, signal } = this.#options;
    const events = await this.#patiently(find);
    for (let failures = 1; events.length > 0; failures++) {
      signal.throwIfAborted();
      try {
        return await host.receive(events);
      } catch {
        await sleep(host.backOffMs(failures), undefined, { signal });
      }
    }
  }

  async #patiently(find: () => Promise<Inbound[]>): Promise<Inbound[]> {
    const { host, signal } = this.#options;
    for (let tries = 1; ; tries++) {
      try {
        return await find();
      } catch (error) {
        const failure = toFailure(error);
        if (failure.kind !== "passing" || tries === mostTries) throw failure;
        await sleep(failure.waitMs ?? host.backOffMs(tries), undefined, { signal });
      }
    }
  }

  async #fillGap(chatId: string): Promise<void> {
    const { client, workspace, signal } = this.#options;
    const gap = this.#gaps.get(chatId);
    if (!gap || signal.aborted) return;
    this.#gaps.delete(chatId);
    try {
      await this.store(() => missedIn(client, workspace, chatId, gap));
    } catch (error) {
      this.#caution(`Messages sent while Cadre was away may be missing. ${toFailure(error).message}`);
    }
  }
}
