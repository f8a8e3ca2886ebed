import { setTimeout as sleep } from "node:timers/promises";
import { type APIMessage, REST, type RequestData, type RouteLike, Routes } from "discord.js";
import { BridgeFailure, type Credentials } from "../../src/protocol/bridge.ts";
import { toFailure, wrongToken } from "./failures.ts";

export const transferMs = 120_000;
export const pageSize = 100;
const requestMs = 15_000;
const longestReadWaitMs = 5000;

/** Discord's HTTP API. Every call has a deadline and fails with a `BridgeFailure`. */
export class Api {
  readonly token: string;
  readonly root: string;
  readonly #rest: REST;

  constructor({ botToken, apiUrl }: Credentials) {
    this.token = botToken.trim().replace(/^Bot\s+/i, "");
    this.root = (apiUrl || "https://discord.com/api").replace(/\/+$/, "");
    this.#rest = new REST({
      api: this.root,
      timeout: transferMs,
      // The hub's outbox does all waiting and repeating, and only Discord's own answers set the pace.
      retries: 0,
      rejectOnRateLimit: () => true,
      globalRequestsPerSecond: Number.POSITIVE_INFINITY,
      // A sweeper's timer would keep a replaced bridge in memory for good.
      hashSweepInterval: 0,
      handlerSweepInterval: 0,
    });
  }

  async call<T>(method: "get" | "post" | "put" | "patch", route: RouteLike, data: RequestData = {}): Promise<T> {
    if (!/^[!-~]+$/.test(this.token)) throw new BridgeFailure("account", wrongToken);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), data.files ? transferMs : requestMs).unref();
    try {
      // The SDK forgets its token after a 401, and would then fail without saying why.
      return (await this.#rest.setToken(this.token)[method](route, { ...data, signal: deadline.signal })) as T;
    } catch (error) {
      throw toFailure(error);
    } finally {
      clearTimeout(timer);
      if (this.#rest.handlers.size > 1000) this.#rest.handlers.sweep(({ inactive }) => inactive);
    }
  }

  /** A read is safe to repeat, so it sits out one short rate limit. */
  async read<T>(route: RouteLike, query?: Record<string, string>): Promise<T> {
    const data = { query: new URLSearchParams(query) };
    try {
      return await this.call("get", route, data);
    } catch (error) {
      const { waitMs } = toFailure(error);
      if (waitMs === undefined || waitMs > longestReadWaitMs) throw error;
      await sleep(waitMs);
      return this.call("get", route, data);
    }
  }

  /** One page of a channel's messages, newest first. */
  async page(channelId: string, before?: string): Promise<APIMessage[]> {
    const query = { limit: String(pageSize), ...(before && { before }) };
    const messages = await this.read<APIMessage[]>(Routes.channelMessages(channelId), query);
    return messages.toSorted((a, b) => Number(BigInt(b.id) - BigInt(a.id)));
  }
}
