import { setTimeout as sleep } from "node:timers/promises";
import { BridgeFailure, type Host, type Inbound, type Link } from "../../src/protocol/bridge.ts";
import type { Api } from "./api.ts";
import type { Directory } from "./directory.ts";
import { isOutOfReach } from "./failures.ts";

const mostReads = 6;

/** Ends early on abort. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** The way from Discord to the hub, for one run. Discord takes no acknowledgement, so events are held until stored. */
export class Intake {
  readonly api: Api;
  readonly directory: Directory;
  readonly host: Host;
  readonly signal: AbortSignal;
  readonly #queues = new Map<string, Promise<void>>();
  #state: Link["state"] = "connecting";

  constructor(api: Api, directory: Directory, host: Host, signal: AbortSignal) {
    this.api = api;
    this.directory = directory;
    this.host = host;
    this.signal = signal;
  }

  report(link: Link): void {
    this.#state = link.state;
    if (!this.signal.aborted) this.host.report(link);
  }

  caution(problem: string): void {
    if (this.#state === "connected") this.report({ state: "connected", problem });
  }

  /** Stores what `gather` gives, after all that was queued for that channel before. It never rejects. */
  queue(channelId: string, gather: () => Inbound[] | Promise<Inbound[]>): Promise<void> {
    const done: Promise<void> = (this.#queues.get(channelId) ?? Promise.resolve())
      .then(async () => this.#store(await this.#gather(gather)))
      .catch(() => {})
      .finally(() => this.#queues.get(channelId) === done && this.#queues.delete(channelId));
    this.#queues.set(channelId, done);
    return done;
  }

  /** Gives up in the end, so that a channel whose history cannot be read still gets its new messages. */
  async #gather(gather: () => Inbound[] | Promise<Inbound[]>): Promise<Inbound[]> {
    for (let failures = 1; !this.signal.aborted; failures++) {
      try {
        return await gather();
      } catch (error) {
        if (isOutOfReach(error) || !(error instanceof BridgeFailure)) break;
        const { kind, waitMs = 0, message } = error;
        if (kind !== "passing" || (!waitMs && failures >= mostReads)) {
          this.caution(`Some messages could not be read, and need to be sent again. ${message}`);
          break;
        }
        await pause(waitMs || this.host.backOffMs(failures), this.signal);
      }
    }
    return [];
  }

  async #store(events: Inbound[]): Promise<void> {
    for (let failures = 1; events.length > 0 && !this.signal.aborted; failures++) {
      try {
        return await this.host.receive(events);
      } catch {
        await pause(this.host.backOffMs(failures), this.signal);
      }
    }
  }
}
