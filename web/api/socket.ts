import type { ClientFrame, ServerFrame } from "../../src/protocol/events.ts";
import { createSignal } from "../ui/signal.ts";
import { refreshConversation } from "./conversations.ts";
import { refresh } from "./queries.ts";
import { refreshSoon } from "./refresh-soon.ts";

/** `lastSeq` is asked for at each connection, which is what makes a reconnect neither skip nor repeat. */
export type Subscriber = { lastSeq(): number; receive(frame: ServerFrame): void };

const online = createSignal(true);

const heartbeatMs = 15_000;
const longestRetryMs = 3000;

/** The page's one connection to the hub's events. It reconnects for as long as the page is open. */
class EventSocket {
  readonly #subscribers = new Map<string, Set<Subscriber>>();
  /** How many `subscribe` frames the hub has yet to answer, by conversation. */
  readonly #unanswered = new Map<string, number>();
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
      if (failures > 0) online.set(false);
      retry = window.setTimeout(open, Math.min(longestRetryMs, 100 * 2 ** failures++));
    };
    const open = (): void => {
      heard = true;
      this.#ws = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/events`);
      this.#ws.onclose = lost;
      this.#ws.onopen = () => {
        failures = 0;
        online.set(true);
        void refresh();
        this.#unanswered.clear();
        for (const id of this.#subscribers.keys()) this.#subscribe(id);
      };
      this.#ws.onmessage = ({ data }) => {
        heard = true;
        const frame: ServerFrame = JSON.parse(data);
        if (frame.type === "changed" && frame.resource === "conversation") refreshConversation(frame.id);
        else if (frame.type === "changed") void refreshSoon(frame.resource);
        else if ("conversationId" in frame) this.#deliver(frame.conversationId ?? "", frame);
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

  /** Any number may follow one conversation. Each newcomer starts it afresh for all, as a reconnect does. */
  follow(conversationId: string, subscriber: Subscriber): () => void {
    const subscribers = this.#subscribers.get(conversationId) ?? new Set();
    this.#subscribers.set(conversationId, subscribers.add(subscriber));
    this.#subscribe(conversationId);
    return () => {
      if (!subscribers.delete(subscriber) || subscribers.size > 0) return;
      this.#subscribers.delete(conversationId);
      this.#send({ type: "unsubscribe", conversationId });
    };
  }

  #subscribe(conversationId: string): void {
    const after = Math.min(...[...(this.#subscribers.get(conversationId) ?? [])].map((one) => one.lastSeq()));
    this.#unanswered.set(conversationId, (this.#unanswered.get(conversationId) ?? 0) + 1);
    this.#send({ type: "subscribe", conversationId, after });
  }

  /** What an earlier subscription still sends is dropped: it would take a newcomer past entries that it has not had. */
  #deliver(conversationId: string, frame: ServerFrame): void {
    const isAnswer = frame.type === "subscribed" || frame.type === "error";
    const unanswered = (this.#unanswered.get(conversationId) ?? 0) - Number(isAnswer);
    if (unanswered > 0) return void this.#unanswered.set(conversationId, unanswered);
    this.#unanswered.delete(conversationId);
    for (const subscriber of this.#subscribers.get(conversationId) ?? []) subscriber.receive(frame);
  }

  #send(frame: ClientFrame): void {
    if (this.#ws?.readyState === WebSocket.OPEN) this.#ws.send(JSON.stringify(frame));
  }
}

export const socket = new EventSocket();

export const useOnline = online.use;
