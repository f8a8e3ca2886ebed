import { randomUUID } from "node:crypto";
import { on, once } from "node:events";
import WebSocket from "ws";
import type { Ask } from "../protocol/cards.ts";
import type { AcceptedMessage, Conversation, Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { ServerFrame } from "../protocol/events.ts";
import type { Settings } from "../settings.ts";
import { hubClient, printable } from "./client.ts";

function cardText(text: string, card: Ask): string {
  if (card.kind === "approval")
    return `${text}\n${card.command ? `$ ${card.command}\n` : ""}This needs your approval in the web app.`;
  if (card.kind === "secret") return `${text}\nEnter it in the web app.`;
  return card.questions
    .flatMap((question) => [question.text, ...(question.options ?? []).map((option) => `- ${option}`)])
    .join("\n");
}

/** The reply goes to stdout, and receipts and notices to stderr. It fails unless the turn ends well or asks something. */
export async function ask(settings: Settings, text: string, json: boolean): Promise<void> {
  const hub = hubClient(settings);
  const { id } = await hub.request<Conversation>("/api/conversations/ceo");
  const socket = new WebSocket(`${hub.url}/api/events`, { headers: hub.headers });
  const messages = on(socket, "message", { close: ["close"] });
  const clientId = randomUUID();
  const items: Entry[] = [];
  let turnId: string | undefined;
  let midLine = false;
  let isQueued = false;
  let isAtRest = false;

  function show(entry: Entry): void {
    if (midLine && entry.author.kind === "agent") process.stdout.write("\n");
    midLine &&= entry.author.kind !== "agent";
    if (entry.card && entry.card.kind !== "settled") console.log(printable(cardText(entry.text, entry.card)));
    if (entry.type === "receipt" || entry.type === "notice") console.error(printable(entry.text));
  }

  try {
    await once(socket, "open");
    socket.send(JSON.stringify({ type: "subscribe", conversationId: id }));
    for await (const [data] of messages) {
      const frame: ServerFrame = JSON.parse(String(data));
      if (frame.type === "subscribed") {
        const { queued } = await hub.request<AcceptedMessage>(`/api/conversations/${id}/messages`, { text, clientId });
        isQueued = queued;
        if (queued) console.error("Queued behind the reply in progress.");
      } else if (frame.type === "turn" && !turnId) {
        // If a turn follows that one, its frames come before the answer to this.
        isAtRest = isQueued && frame.turn.status !== "running";
        if (isAtRest) socket.send(JSON.stringify({ type: "ping" }));
      } else if (frame.type === "pong" && isAtRest && !turnId) {
        throw new CadreError(
          "conflict",
          "The reply before yours was stopped or waits for an answer, or yours was removed. What is queued goes with the next message.",
        );
      } else if (frame.type === "entry" && frame.entry.clientId === clientId) {
        // Until now the frames were of whatever reply was already under way.
        turnId = frame.entry.turnId;
        // A word such as "stop" ends a turn, and begins none.
        if (!turnId) return console.log(json ? JSON.stringify({ status: "interrupted", text: "", items }) : "Stopped.");
      } else if (frame.type === "entry" && turnId) {
        items.push(frame.entry);
        if (!json) show(frame.entry);
      } else if (frame.type === "delta" && frame.turnId === turnId && !json) {
        process.stdout.write(printable(frame.text));
        midLine = true;
      } else if (frame.type === "turn" && frame.turn.id === turnId && frame.turn.status !== "running") {
        const { status } = frame.turn;
        const replies = items.filter((entry) => entry.status === "complete").map((entry) => entry.text);
        if (json) console.log(JSON.stringify({ status, text: replies.join("\n\n"), items }));
        process.exitCode = status === "done" || status === "waiting" ? 0 : 1;
        return;
      }
    }
    throw new CadreError(
      "conflict",
      "The hub went away before the reply ended. Your message is kept; the reply will be in the web app.",
    );
  } finally {
    socket.terminate();
  }
}
