import { setTimeout as sleep } from "node:timers/promises";
import type { CallbackQuery, Update, UserFromGetMe } from "grammy/types";
import { BridgeFailure, commands, type Host, type Inbound } from "../../src/protocol/bridge.ts";
import { type Client, pollSeconds, sdkSignal } from "./client.ts";
import { secondPoller } from "./failures.ts";
import { toInbound, toMove, toSender } from "./inbound.ts";
import { missedChanges } from "./membership.ts";

const batchSize = 100;
const wantedUpdates = [
  "message",
  "edited_message",
  "callback_query",
  "my_chat_member",
  "stopped_message_generation",
] as const;
const privacyCaution =
  "Privacy mode is on, so in groups the bot misses mentions and the talk around them. Turn it off with /setprivacy in BotFather, then add the bot to each group again.";

const ignore = (): void => {};

/** Long polling that confirms an update, by asking for those after it, only once the hub has stored it. */
export class Connection {
  readonly #client: Client;
  readonly #host: Host;
  readonly #signal: AbortSignal;
  /** Groups that the bot has joined on this connection, which no older finding may take away. */
  readonly #joined = new Set<string>();
  #me?: UserFromGetMe;
  #offset?: number;
  #failures = 0;
  #lastProblem?: string;
  #hasCaughtUp = false;

  constructor(client: Client, host: Host, signal: AbortSignal) {
    this.#client = client;
    this.#host = host;
    this.#signal = signal;
  }

  async run(): Promise<void> {
    this.#host.report({ state: "connecting" });
    while (!this.#signal.aborted) {
      try {
        await this.#client.call(() => this.#listen());
      } catch (error) {
        if (this.#signal.aborted) return;
        const { kind, message: problem, waitMs = 0 } = error as BridgeFailure;
        if (kind === "account") return this.#host.report({ state: "failed", problem });
        this.#lastProblem = problem;
        this.#host.report({ state: "reconnecting", problem });
        await this.#wait(Math.max(waitMs, this.#host.backOffMs(++this.#failures)));
      }
    }
  }

  /** Passes on an upgrade that a refused call revealed. If that fails, the next refusal tries again. */
  noteMove(chatId: string, toChatId: number): void {
    if (this.#me && !this.#signal.aborted) this.#store([toMove(this.#me.id, chatId, toChatId)]).catch(ignore);
  }

  async #listen(): Promise<void> {
    this.#me ??= await this.#introduce();
    const me = this.#me;
    const caution = me.can_read_all_group_messages ? undefined : privacyCaution;

    // A poll that does not wait shows at once that the line works. It wins against a rival too, so it clears nothing.
    await this.#poll(me, 0);
    const hasRival = this.#lastProblem === secondPoller;
    this.#host.report({ state: "connected", problem: hasRival ? secondPoller : caution });
    await this.#poll(me, pollSeconds);
    [this.#failures, this.#lastProblem] = [0, undefined];
    if (hasRival) this.#host.report({ state: "connected", problem: caution });
    while (!this.#signal.aborted) await this.#poll(me, pollSeconds);
  }

  async #introduce(): Promise<UserFromGetMe> {
    const [{ api }, signal] = [this.#client, sdkSignal(this.#signal)];
    const me = await api.getMe(signal);
    await api.deleteWebhook({}, signal);
    const menu = Object.entries(commands).map(([command, description]) => ({ command, description }));
    api.setMyCommands(menu, {}, signal).catch(ignore);
    return me;
  }

  async #poll(me: UserFromGetMe, timeout: number): Promise<void> {
    const updates = await this.#client.api.getUpdates(
      { offset: this.#offset, limit: batchSize, timeout, allowed_updates: wantedUpdates },
      sdkSignal(this.#signal),
    );
    // After a silent week the next id is random, and an old offset could skip it.
    if (updates.length === 0) this.#offset = undefined;
    let from = 0;
    for (const [index, { callback_query: query, update_id }] of updates.entries()) {
      if (!query) continue;
      await this.#deliver(updates.slice(from, index), me);
      await this.#press(query);
      [this.#offset, from] = [update_id + 1, index + 1];
    }
    await this.#deliver(updates.slice(from), me);
    this.#signal.throwIfAborted();

    if (this.#hasCaughtUp || updates.length >= batchSize) return;
    this.#hasCaughtUp = true;
    this.#checkGroups(me.id).catch(() => {
      // The next poll starts it again.
      this.#hasCaughtUp = false;
    });
  }

  async #deliver(updates: Update[], me: UserFromGetMe): Promise<void> {
    const events = updates.flatMap((update) => toInbound(update, me) ?? []);
    for (const event of events) if (event.type === "joined") this.#joined.add(event.chatId);
    if (events.length > 0) await this.#store(events);
    const last = updates.at(-1);
    if (last) this.#offset = last.update_id + 1;
  }

  async #store(events: Inbound[]): Promise<void> {
    this.#signal.throwIfAborted();
    try {
      await this.#host.receive(events);
    } catch {
      throw new BridgeFailure(
        "passing",
        "Cadre could not store a message, so it waits at Telegram. Check the server's log and disk.",
      );
    }
  }

  async #press({ id, data: key, message, from }: CallbackQuery): Promise<void> {
    this.#signal.throwIfAborted();
    let line: string | undefined;
    try {
      if (key && message)
        line = await this.#host.press({ chatId: String(message.chat.id), sender: toSender(from), key });
    } catch {
      line = "That did not go through. Press it again.";
    }
    // The answer only ends the button's spinner, so nothing waits for it and a late one is harmless.
    this.#client.api.answerCallbackQuery(id, { text: line?.slice(0, 200).toWellFormed() }).catch(ignore);
  }

  async #checkGroups(botId: number): Promise<void> {
    for await (const change of missedChanges(this.#client, botId, this.#host, this.#signal))
      if (!this.#joined.has(change.chatId)) await this.#store([change]);
  }

  #wait(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#signal }).catch(ignore);
  }
}
