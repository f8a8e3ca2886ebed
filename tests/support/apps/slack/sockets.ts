import { randomUUID } from "node:crypto";
import type { WebSocket } from "ws";

export type Envelope = {
  type: "events_api" | "interactive" | "slash_commands";
  payload: object;
  /** The message that it brings. */
  ts?: string;
  onAck?(response?: { text?: string }): void;
};

type Pending = Envelope & { attempts: number; timer?: NodeJS.Timeout };

const ackDeadlineMs = 3000;

/** Socket Mode: envelopes, their acknowledgements, and Slack's retries. */
export class Sockets {
  readonly open = new Set<WebSocket>();
  readonly pending = new Set<Pending>();
  losesAcknowledgements = false;
  /** So many of the next connections close before `hello`. */
  dropsBeforeHello = 0;
  readonly #sent = new Map<string, Pending>();
  readonly #violations: string[];
  readonly #changed: () => void;

  constructor(violations: string[], changed: () => void) {
    this.#violations = violations;
    this.#changed = changed;
  }

  accept(socket: WebSocket): void {
    socket.on("error", () => {});
    if (this.dropsBeforeHello > 0) {
      this.dropsBeforeHello--;
      socket.terminate();
      return;
    }
    this.open.add(socket);
    socket.on("close", () => {
      this.open.delete(socket);
      // Nobody is left to answer late.
      if (this.open.size === 0) for (const { timer } of this.pending) clearTimeout(timer);
      this.#changed();
    });
    socket.on("message", (data) => {
      const { envelope_id, payload } = JSON.parse(String(data));
      const envelope = this.#sent.get(envelope_id);
      if (!envelope) this.#violations.push(`An acknowledgement of nothing: ${data}`);
      else if (!(this.losesAcknowledgements && envelope.type === "events_api") && this.pending.delete(envelope)) {
        clearTimeout(envelope.timer);
        envelope.onAck?.(payload);
      }
      this.#changed();
    });
    socket.send(JSON.stringify({ type: "hello", num_connections: this.open.size }));
    for (const envelope of this.pending) if (envelope.type === "events_api") this.#transmit(envelope);
    this.#changed();
  }

  /** An event waits for the next connection. A press or a command that nobody hears is lost. */
  deliver(envelope: Envelope, attempts = 0): boolean {
    const isHeard = this.open.size > 0;
    if (!isHeard && envelope.type !== "events_api") return false;
    const pending = { ...envelope, attempts: isHeard ? attempts : attempts + 1 };
    this.pending.add(pending);
    this.#transmit(pending);
    return true;
  }

  drop(): void {
    for (const socket of this.open) socket.terminate();
    this.open.clear();
    for (const { timer } of this.pending) clearTimeout(timer);
  }

  #transmit(envelope: Pending): void {
    const socket = [...this.open].at(-1);
    if (!socket) return;
    const { type, payload } = envelope;
    const envelope_id = randomUUID();
    this.#sent.set(envelope_id, envelope);
    socket.send(JSON.stringify({ envelope_id, type, payload, retry_attempt: envelope.attempts++ }));
    clearTimeout(envelope.timer);
    envelope.timer = setTimeout(() => {
      if (type !== "events_api") this.#violations.push(`No answer to ${type} within three seconds`);
      // Slack's later retries are minutes away, which here is the next connection.
      else if (envelope.attempts === 1) this.#transmit(envelope);
      this.#changed();
    }, ackDeadlineMs).unref();
  }
}
