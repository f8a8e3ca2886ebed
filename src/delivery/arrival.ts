import type { Actor } from "../protocol/access.ts";
import type { Sender } from "../protocol/bridge.ts";
import type { Author } from "../protocol/chat.ts";
import type { Inbox } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import type { Line } from "./line.ts";
import { type Letter, owe } from "./outbox.ts";
import type { Spot } from "./places.ts";
import type { Stored } from "./receive.ts";

/** A stored message, or an album of them, with whose authority it carries. */
export type Arrival = { line: Line; rows: Inbox[]; spot: Spot; message: Stored; actor: Actor };

/** In a channel everyone acts as the channel, under their own name. */
export const authorIn = ({ id, name, role }: Actor, sender: Sender): Author =>
  role === "channel" ? { kind: "guest", name: sender.name } : { kind: "person", name, id };

export async function hasChanged(tx: Tx, { rows }: Arrival): Promise<boolean> {
  const OR = rows.map(({ key, chatId, payload }) => ({ key, chatId, payload }));
  return (await tx.db.inbox.count({ where: { OR } })) < rows.length;
}

/** Marks it as dealt with, in the same write as whatever came of it. `reply` is Cadre's own answer, with no model. */
export async function finish(
  tx: Tx,
  { rows, spot }: Pick<Arrival, "rows" | "spot">,
  reply?: string | Letter,
  became?: Pick<Inbox, "conversationId" | "entryId" | "seen">,
): Promise<void> {
  await tx.db.inbox.updateMany({
    where: { key: { in: rows.map(({ key }) => key) } },
    data: { status: "done", payload: null, ...became },
  });
  if (reply) await owe(tx, spot, typeof reply === "string" ? { text: reply } : reply);
}
