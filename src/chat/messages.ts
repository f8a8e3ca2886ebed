import { requireContributor } from "../access/rights.ts";
import { beginRequest, type Cause, nextHop } from "../meter/requests.ts";
import type { Actor } from "../protocol/access.ts";
import type { AcceptedMessage, Author, NewMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { requireConversation } from "./conversations.ts";
import { dequeue, readQueue } from "./queue.ts";
import { haltTurn, post } from "./turns.ts";

/** The tool call through which an agent acts for its actor. `callId` makes the effect happen once. */
export type Origin = { conversationId: string; callId: string; cause: Cause; author: Author };

/** What a person does begins a request; what an agent does continues one. */
export async function causeOf(tx: Tx, actor: Actor, origin?: Origin): Promise<Cause> {
  return origin ? nextHop(origin.cause) : beginRequest(tx, actor.id);
}

export const authorOf = (actor: Actor, origin?: Origin): Author =>
  origin?.author ?? { kind: "person", name: actor.name };

/** A viewer may talk in their own streams, and may not steer a project's work. */
async function requireVoice(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const conversation = await requireConversation(store, actor, id);
  if (conversation.kind === "run") requireContributor(actor, "steer a task");
  return conversation;
}

/** Resolves once the message is stored. The same `clientId` again is the same message. */
export async function sendMessage(
  store: Store,
  actor: Actor,
  id: string,
  input: NewMessage,
  origin?: Origin,
): Promise<AcceptedMessage> {
  const { text, clientId } = input;
  if (Buffer.byteLength(text) > limits.message.textBytes) {
    throw new CadreError(
      "too_large",
      `A message can hold ${limits.message.textBytes / 1024} KiB of text. Shorten it, or send it in parts.`,
    );
  }
  const { id: conversationId, agentId, kind } = await requireVoice(store, actor, id);
  const delivery = input.delivery ?? (kind === "run" ? "steer" : "queue");
  const once = origin?.callId ?? (clientId && JSON.stringify([conversationId, actor.id, clientId]));

  return store.write(
    async (tx) => {
      const message = {
        id: newId(),
        agentId: agentId ?? "",
        delivery,
        author: authorOf(actor, origin),
        text,
        clientId,
        ...(await causeOf(tx, actor, origin)),
      };
      return { id: message.id, conversationId, queued: await post(tx, conversationId, message) };
    },
    { once },
  );
}

/** Ends the turn in progress, if there is one. What is queued waits for the next message. */
export async function stopTurn(store: Store, actor: Actor, id: string): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    const { turnId } = await tx.db.conversation.findUniqueOrThrow({ where: { id: conversation.id } });
    if (turnId) await haltTurn(tx, conversation.id, turnId, "stop");
  });
}

export async function removeQueued(store: Store, actor: Actor, id: string, messageId: string): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    const own = (await readQueue(tx.db, conversation.id)).filter(
      (message) => message.id === messageId && message.actorId === actor.id,
    );
    if (own.length === 0) throw new CadreError("not_found", "That message is no longer waiting.");
    await dequeue(tx, conversation.id, own);
  });
}
