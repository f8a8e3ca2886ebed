import type { Cause } from "../meter/requests.ts";
import type { Author, Delivery, QueuedMessage } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import type { Draft } from "./entries.ts";

/** A message that wants a turn. */
export type Waiting = Cause & {
  id: string;
  agentId: string;
  delivery: Delivery;
  author: Author;
  text: string;
  clientId?: string;
};

export function toDraft({ id, author, text, clientId }: Waiting): Draft {
  return { id, type: "message", author, text, clientId };
}

export async function readQueue(db: Db, conversationId: string): Promise<Waiting[]> {
  const rows = await db.queued.findMany({ where: { conversationId }, orderBy: { position: "asc" } });
  return rows.map((row) => ({
    ...row,
    agentId: row.agentId ?? "",
    author: JSON.parse(row.author),
    clientId: row.clientId ?? undefined,
  }));
}

export async function listQueue(db: Db, conversationId: string): Promise<QueuedMessage[]> {
  return (await readQueue(db, conversationId)).map(({ id, text, delivery, clientId }) => ({
    id,
    text,
    delivery,
    clientId,
  }));
}

export async function enqueue(tx: Tx, conversationId: string, message: Waiting): Promise<void> {
  if ((await tx.db.queued.count({ where: { conversationId } })) >= limits.message.queued) {
    throw new CadreError(
      "limit_reached",
      `${limits.message.queued} messages are already waiting, which is the limit. Let the reply finish, or stop it.`,
    );
  }
  await tx.db.queued.createMany({
    data: { ...message, conversationId, author: JSON.stringify(message.author), text: storable(message.text) },
  });
  tx.emit({ type: "queue.changed", conversationId });
}

export async function dequeue(tx: Tx, conversationId: string, messages: Waiting[]): Promise<void> {
  if (messages.length === 0) return;
  await tx.db.queued.deleteMany({ where: { id: { in: messages.map(({ id }) => id) } } });
  tx.emit({ type: "queue.changed", conversationId });
}

/** What the next turn answers: those that cut in if any did, and only messages that share an agent and an actor. */
export function nextBatch(queue: Waiting[]): Waiting[] {
  const cutIns = queue.filter(({ delivery }) => delivery === "interrupt");
  const candidates = cutIns.length > 0 ? cutIns : queue;
  return candidates.filter(
    ({ agentId, actorId }) => agentId === candidates[0]?.agentId && actorId === candidates[0].actorId,
  );
}

/**
 * The messages that a running turn reads before its next step, whoever sent them. That widens nobody's rights:
 * a stream has one person, and all who may steer a run could themselves do whatever its tools can.
 */
export async function readSteers(db: Db, conversationId: string): Promise<Waiting[]> {
  return (await readQueue(db, conversationId)).filter(({ delivery }) => delivery === "steer");
}
