import { requireContributor } from "../access/rights.ts";
import type { Files } from "../files/files.ts";
import { beginRequest, type Cause, nextHop } from "../meter/requests.ts";
import { agentById, projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { AcceptedMessage, Author, NewMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { placeFiles } from "./attachments.ts";
import { requireConversation } from "./conversations.ts";
import { hideKeys, type KeyContext } from "./keys.ts";
import type { Waiting } from "./queue.ts";
import { post, stopWork } from "./turns.ts";

export type ChatContext = KeyContext & { files: Files };

/** The tool call through which an agent acts for its actor. `callId` makes the effect happen once. */
export type Origin = { conversationId: string; callId: string; cause: Cause; author: Author };

/** What a person does begins a request; what an agent does continues one. */
export async function causeOf(tx: Tx, actor: Actor, origin?: Origin): Promise<Cause> {
  return origin ? nextHop(origin.cause) : beginRequest(tx, actor.id);
}

export const authorOf = ({ id, name }: Actor, origin?: Origin): Author =>
  origin?.author ?? { kind: "person", name, id };

/** A viewer may ask in streams and rooms, and may not steer a project's work. */
export async function requireVoice(store: Store, actor: Actor, id: string): Promise<Conversation> {
  const conversation = await requireConversation(store, actor, id);
  if (conversation.kind === "run") requireContributor(actor, "steer a task");
  if (conversation.kind === "channel")
    throw new CadreError("forbidden", "This conversation belongs to its channel. Mention the bot there.");
  return conversation;
}

/** In a room, a viewer ends no turn but their own. */
export async function requireRightToHalt(
  tx: Tx,
  actor: Actor,
  { id: conversationId, kind }: Conversation,
): Promise<void> {
  if (kind !== "room") return;
  const where = {
    conversationId,
    status: { in: ["running" as const, "waiting" as const] },
    actorId: { not: actor.id },
  };
  if (await tx.db.turn.findFirst({ where })) requireContributor(actor, "cut into someone else's turn");
}

export function requireSendable(text: string, hasAttachments: boolean): void {
  if (!hasAttachments && !/\S/.test(text)) throw new CadreError("invalid", "Write something first.");
  if (Buffer.byteLength(text) <= limits.message.textBytes) return;
  throw new CadreError(
    "too_large",
    `A message can hold ${limits.message.textBytes / 1024} KiB of text. Shorten it, or attach it as a file.`,
  );
}

const isStopWord = (text: string): boolean => /^(stop|cancel|enough)[.!]*$/i.test(text.trim());

/** Resolves once the message is stored. The same `clientId` again is the same message. */
export async function sendMessage(
  ctx: ChatContext,
  actor: Actor,
  id: string,
  input: NewMessage,
  origin?: Origin,
): Promise<AcceptedMessage> {
  const { store } = ctx;
  const { clientId, approvals } = input;
  const fileIds = [...new Set(input.attachments)];
  requireSendable(input.text, fileIds.length > 0);
  const conversation = await requireVoice(store, actor, id);
  const { id: conversationId, kind } = conversation;
  const agent =
    kind === "room" ? undefined : agentById(await projectById(store, conversation.projectId), conversation.agentId);
  if (kind === "stream" && !agent?.enabled)
    throw new CadreError("conflict", `@${agent?.handle} is disabled, and answers nothing until it is enabled again.`);
  const files = fileIds.length > 0 ? await ctx.files.require(actor, fileIds) : [];
  const delivery = input.delivery ?? (kind === "run" ? "steer" : "queue");
  const stops = !origin && files.length === 0 && isStopWord(input.text);

  return store.write(
    async (tx) => {
      const messageId = newId();
      const {
        texts: [text = ""],
        keys,
      } = await hideKeys(tx, ctx.vault, actor, [input.text]);
      const message: Waiting = {
        id: messageId,
        kind: "message",
        agentId: agent?.id ?? null,
        author: authorOf(actor, origin),
        attachments: placeFiles(messageId, files),
        ...{ text, keys, clientId, delivery, approvals },
        ...(await causeOf(tx, actor, origin)),
      };
      if (stops || delivery === "interrupt") await requireRightToHalt(tx, actor, conversation);
      const hasStopped = stops && (await stopWork(tx, conversationId, message));
      return { id: messageId, conversationId, queued: !hasStopped && (await post(tx, conversationId, message)) };
    },
    { once: origin?.callId ?? (clientId && JSON.stringify([conversationId, actor.id, clientId])) },
  );
}

/** Ends the turn in progress, if there is one. What is queued waits for Continue or the next message. */
export async function stopTurn(store: Store, actor: Actor, id: string): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    await requireRightToHalt(tx, actor, conversation);
    await stopWork(tx, conversation.id);
  });
}
