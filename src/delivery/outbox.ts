import { randomBytes } from "node:crypto";
import { requireConversation } from "../chat/conversations.ts";
import { appendEntries, cadre } from "../chat/entries.ts";
import type { Actor } from "../protocol/access.ts";
import type { Button } from "../protocol/bridge.ts";
import type { Decision } from "../protocol/cards.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Outbox } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { type Spot, spotOf } from "./places.ts";

/** What a button does. The app is given only a random key for it, so no press can ask for anything else. */
export type Action =
  | { type: "say"; text: string }
  | { type: "answer"; option: string | null }
  | { type: "decide"; decision: Decision }
  | { type: "email"; verb: "send" | "discard" | "reopen"; version: number }
  | { type: "link"; project: string }
  | { type: "leave"; threadId: string };

export type Offer = { label: string; action: Action };

export type Letter = Partial<
  Pick<Outbox, "fileId" | "conversationId" | "turnId" | "taskKey" | "cardId" | "answers">
> & { text: string; offers?: Offer[] };

export const buttonsOf = ({ buttons }: Pick<Outbox, "buttons">): (Button & Offer)[] => JSON.parse(buttons ?? "[]");

/** `buttons` of a message that had arrived, and has since only lost its buttons. It is not worth sending anew. */
const takenAway = "[]";

export const isRetouch = ({ buttons }: Pick<Outbox, "buttons">): boolean => buttons === takenAway;

/** A filter for the rows that have something to press. */
export const withButtons = { buttons: { not: takenAway }, NOT: { buttons: null } };

/** The row of a turn's reply that is growing in the app. There are few, so the status alone finds it. */
export const growingRow = (tx: Tx, turnId: string): Promise<Outbox | null> =>
  tx.db.outbox.findFirst({ where: { status: "growing", turnId } });

export const rowIdOf = (key: string): string => key.split(".")[0] ?? "";

function toColumns(
  id: string,
  { text, offers = [], ...fields }: Letter,
): Omit<Letter, "offers"> & Pick<Outbox, "buttons" | "dueAt"> & { status: "pending" } {
  const buttons = offers.map((offer) => ({ ...offer, key: `${id}.${randomBytes(6).toString("hex")}` }));
  return {
    ...fields,
    text: storable(text),
    buttons: buttons.length > 0 ? JSON.stringify(buttons) : null,
    status: "pending",
    dueAt: new Date(),
  };
}

export async function owe(tx: Tx, spot: Spot, letter: Letter): Promise<void> {
  const id = newId();
  await tx.db.outbox.createMany({ data: { id, ...spotOf(spot), ...toColumns(id, letter) } });
  tx.emit({ type: "outbox.changed", spot: spotOf(spot) });
}

/** Changes a message wherever it has got to. Its old buttons stop working at once. */
export async function revise(tx: Tx, row: Outbox, letter: Letter): Promise<void> {
  const columns = toColumns(row.id, letter);
  const buttons = columns.buttons ?? (row.status === "sent" && row.buttons ? takenAway : null);
  await tx.db.outbox.updateMany({
    where: { id: row.id },
    data: { ...columns, buttons, sentParts: 0, version: { increment: 1 } },
  });
  tx.emit({ type: "outbox.changed", spot: spotOf(row) });
}

/** Lets the next one through, and shows in the conversation with a way to try again. */
export async function giveUp(tx: Tx, row: Outbox, label: string, reason: string): Promise<void> {
  const { id, conversationId } = row;
  await tx.db.outbox.updateMany({ where: { id }, data: { status: "failed" } });
  if (!conversationId || isRetouch(row)) return;
  const text = `A message was not delivered to ${label}. ${reason}`;
  await appendEntries(tx, conversationId, [
    { type: "notice", author: cadre, text, notice: { level: "error", code: "undelivered", deliveryId: id } },
  ]);
}

export async function retryDelivery(store: Store, actor: Actor, id: string, deliveryId: string): Promise<void> {
  const conversation = await requireConversation(store, actor, id);
  await store.write(async (tx) => {
    const row = await tx.db.outbox.findFirst({ where: { id: deliveryId, conversationId: conversation.id } });
    if (!row) throw new CadreError("not_found", "That message is too old to send again.");
    if (row.status !== "failed") throw new CadreError("conflict", "That message has been sent again already.");
    await tx.db.outbox.updateMany({
      where: { id: row.id },
      data: { status: "pending", dueAt: new Date(), version: { increment: 1 } },
    });
    tx.emit({ type: "outbox.changed", spot: spotOf(row) });
  });
}
