import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import type { QueuedChange, QueuedMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { hiddenKey } from "../protocol/keys.ts";
import type { Db, Store } from "../store/store.ts";
import { requireConversation } from "./conversations.ts";
import { forgetKeys, hideKeys, type KeyContext } from "./keys.ts";
import { requireRightToHalt, requireSendable, requireVoice } from "./messages.ts";
import { dequeue, enqueue, listQueue, readQueue, type Waiting } from "./queue.ts";
import { stopDelegates } from "./stopping.ts";
import { advance } from "./turns.ts";

// What people can do to what they have sent, for as long as no agent has read it.

async function requireWaiting(db: Db, conversationId: string, messageId: string): Promise<Waiting> {
  const item = (await readQueue(db, conversationId)).find(({ id, kind }) => id === messageId && kind !== "stop");
  if (!item) throw new CadreError("not_found", "That message is no longer waiting.");
  return item;
}

const notYours = (): CadreError => new CadreError("forbidden", "Only the person who sent a message can change it.");

export async function getQueue(store: Store, actor: Actor, id: string): Promise<QueuedMessage[]> {
  return listQueue(store.read, (await requireConversation(store, actor, id)).id);
}

/** Takes back a message, or cancels an agent's place in line. */
export async function removeQueued(
  { store, vault }: KeyContext,
  actor: Actor,
  id: string,
  messageId: string,
): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    const item = await requireWaiting(tx.db, conversation.id, messageId);
    if (item.actorId !== actor.id && item.kind === "message") throw notYours();
    if (item.actorId !== actor.id) requireContributor(actor, "cancel a reply to someone else");
    await dequeue(tx, conversation.id, [item]);
    await forgetKeys(tx, vault, actor, item.keys);
  });
}

export async function changeQueued(
  { store, vault }: KeyContext,
  actor: Actor,
  id: string,
  messageId: string,
  change: QueuedChange,
): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  const { delivery } = change;
  await store.write(async (tx) => {
    const item = await requireWaiting(tx.db, conversation.id, messageId);
    if (item.actorId !== actor.id || item.kind !== "message") throw notYours();
    const edited = change.text ?? item.text;
    requireSendable(edited, Boolean(item.attachments));
    const {
      texts: [text],
      keys,
    } = await hideKeys(tx, vault, actor, [edited]);
    const earlierKeys = edited.includes(hiddenKey) ? (item.keys ?? []) : [];
    if (earlierKeys.length === 0) await forgetKeys(tx, vault, actor, item.keys);
    const allKeys = keys || earlierKeys.length > 0 ? JSON.stringify([...earlierKeys, ...(keys ?? [])]) : null;
    await tx.db.queued.updateMany({ where: { id: messageId }, data: { text, delivery, keys: allKeys } });
    tx.emit({ type: "queue.changed", conversationId: conversation.id });
    if (!delivery || delivery === "queue") return;
    await requireRightToHalt(tx, actor, conversation);
    if (change.anyway && delivery === "interrupt") await stopDelegates(tx, conversation.id);
    await advance(tx, conversation.id, delivery === "interrupt");
  });
}

/** The actor's messages that are named trade places among themselves. Any that has gone meanwhile is passed over. */
export async function reorderQueue(store: Store, actor: Actor, id: string, order: string[]): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    const queue = await readQueue(tx.db, conversation.id);
    const own = queue.filter(
      ({ id, kind, actorId }) => kind === "message" && actorId === actor.id && order.includes(id),
    );
    const sorted = own.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
    await dequeue(tx, conversation.id, queue);
    await enqueue(
      tx,
      conversation.id,
      queue.map((item) => sorted[own.indexOf(item)] ?? item),
    );
  });
}

/** Sends what has been waiting since a Stop, or behind a card. */
export async function continueQueue(store: Store, actor: Actor, id: string): Promise<void> {
  const conversation = await requireVoice(store, actor, id);
  await store.write(async (tx) => {
    await requireRightToHalt(tx, actor, conversation);
    await advance(tx, conversation.id);
  });
}
