import { useSyncExternalStore } from "react";
import type { ClientFrame, ServerFrame } from "../../src/protocol/events.ts";
import { refreshConversation } from "./conversations.ts";
import { refresh } from "./queries.ts";

/** `lastSeq` is asked for at each connection, which is what makes a reconnect neither skip nor repeat. */
export type Subscriber = { lastSeq(): number; receive(frame: ServerFrame): void };

const heartbeatMs = 15_000;
const longestRetryMs = 3000;

/** The page's one connection to the hub's events. It reconnects for as long as the page is open. */
class EventSocket {
  online = true;
  readonly #subscribers = new Map<string, Subscriber>();
  readonly #listeners = new Set<() => void>();
  #ws: WebSocket | undefined;

  /** Returns the way to disconnect. */
  connect(): () => void {
    let failures = 0;
    let heard = true;
    let retry: number | undefined;

    const drop = (): void => {
      clearTimeout(retry);
      if (this.#ws) Object.assign(this.#ws, { onopen: null, onmessage: null, onclose: null }).close();
      this.#ws = undefined;
    };
    const lost = (): void => {
      drop();
      // A refused socket does not say why. If the session has ended, this finds out.
      void refresh("person");
      if (failures > 0) this.#setOnline(false);
      retry = window.setTimeout(open, Math.min(longestRetryMs, 100 * 2 ** failures++));
    };
    const open = (): void => {
      heard = true;
      this.#ws = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/events`);
      this.#ws.onclose = lost;
      this.#ws.onopen = () => {
        failures = 0;
        this.#setOnline(true);
        void refresh();
        for (const id of this.#subscribers.keys()) this.#subscribe(id);
      };
      this.#ws.onmessage = ({ data }) => {
        heard = true;
        const frame: ServerFrame = JSON.parse(data);
        if (frame.type === "changed" && frame.resource === "conversation") refreshConversation(frame.id);
        else if (frame.type === "changed") void refresh(frame.resource);
        else if ("conversationId" in frame) this.#subscribers.get(frame.conversationId ?? "")?.receive(frame);
      };
    };
    // A connection that died in a sleep or a tunnel never closes by itself.
    const heartbeat = setInterval(() => {
      if (this.#ws && !heard) return lost();
      heard = false;
      this.#send({ type: "ping" });
    }, heartbeatMs);

    open();
    return () => {
      clearInterval(heartbeat);
      drop();
    };
  }

  follow(conversationId: string, subscriber: Subscriber): () => void {
    this.#subscribers.set(conversationId, subscriber);
    this.#subscribe(conversationId);
    return () => {
      this.#subscribers.delete(conversationId);
      this.#send({ type: "unsubscribe", conversationId });
    };
  }

  onChange = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  #subscribe(conversationId: string): void {
    this.#send({ type: "subscribe", conversationId, after: this.#subscribers.get(conversationId)?.lastSeq() });
  }

  #send(frame: ClientFrame): void {
    if (this.#ws?.readyState === WebSocket.OPEN) this.#ws.send(JSON.stringify(frame));
  }

  #setOnline(online: boolean): void {
    this.online = online;
    for (const listener of this.#listeners) listener();
  }
}

export const socket = new EventSocket();

export const useOnline = (): boolean => useSyncExternalStore(socket.onChange, () => socket.online);
