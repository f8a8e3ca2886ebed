import { readEntries } from "../chat/entries.ts";
import type { Entry } from "../protocol/chat.ts";
import type { Conversation, Place } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { cardLetter } from "./card-letters.ts";
import { emailLetter } from "./email-letters.ts";
import { buttonsOf, growingRow, type Letter, type Offer, owe, revise } from "./outbox.ts";
import { type Spot, spotAt } from "./places.ts";
import { reportLetters } from "./report-letters.ts";
import { moveChat } from "./visits.ts";
import { literal, withFullLinks } from "./wording.ts";

// An entry is owed to an app from the moment that it commits, by lying past its place's `collectedSeq`.

const batchSize = 100;
/** Only receipts come between a suggestion and the next message. One that lies further back keeps its buttons. */
const suggestedWithin = 25;

type Source = Place & { conversation: Conversation };

/** The bot speaks for the CEO. Anyone else is named. */
export const signed = ({ handle, name }: Pick<Entry["author"], "handle" | "name">, text: string): string =>
  handle === "ceo" ? text : `**${literal(name)}:**\n\n${text}`;

/** Makes Outbox rows of a conversation's new entries. Says whether a reply was among them. */
export async function collect(tx: Tx, conversationId: string, publicUrl: string | undefined): Promise<boolean> {
  const place = await tx.db.place.findUnique({ where: { conversationId }, include: { conversation: true } });
  if (!place || place.collectedSeq >= place.conversation.lastSeq) return false;
  const entries = await readEntries(tx.db, conversationId, { after: place.collectedSeq, limit: batchSize });
  const turnIds = [...new Set(entries.flatMap(({ turnId }) => turnId ?? []))];
  const turns = await tx.db.turn.findMany({ where: { id: { in: turnIds } }, select: { id: true, address: true } });

  for (const entry of entries) {
    const address = entry.address ?? turns.find(({ id }) => id === entry.turnId)?.address;
    if (entry.type === "message" && !entry.status) await withdrawSuggestions(tx, conversationId);
    else if (address) await collectEntry(tx, place, spotAt(place, address), entry, publicUrl);
  }
  await tx.db.place.updateMany({
    where: { conversationId },
    data: { collectedSeq: entries.at(-1)?.seq ?? place.conversation.lastSeq },
  });
  const hadMore = entries.length === batchSize && (await collect(tx, conversationId, publicUrl));
  return hadMore || entries.some(({ status, retried }) => status && !retried);
}

async function collectEntry(
  tx: Tx,
  place: Source,
  spot: Spot,
  entry: Entry,
  publicUrl: string | undefined,
): Promise<void> {
  const { conversationId, conversation, actorId } = place;
  const { status, author, turnId, receipt, notice, card, suggestions, attachments } = entry;
  const text = withFullLinks(entry.text, publicUrl);
  const send = (letter: Letter): Promise<void> => owe(tx, spot, { ...letter, conversationId });

  if (status && attachments) {
    for (const { id, name } of attachments) await send({ text: literal(name), fileId: id });
  } else if (status && !entry.retried) {
    // A reply that has been growing in the app becomes the final one where it stands.
    const growing = turnId && (await growingRow(tx, turnId));
    const letter = { text: signed(author, status === "complete" ? text : `${text}\n\n_(interrupted)_`), turnId };
    await (growing ? revise(tx, growing, letter) : send(letter));
  } else if (suggestions) {
    const last = await tx.db.outbox.findFirst({ where: { conversationId, turnId }, orderBy: { position: "desc" } });
    const offers = suggestions.map((reply): Offer => ({ label: reply, action: { type: "say", text: reply } }));
    await (last ? revise(tx, last, { text: last.text, offers }) : send({ text: "You could say:", offers }));
  } else if (card && card.kind !== "settled") {
    const row = await tx.db.card.findUnique({ where: { id: card.id } });
    if (row) await send(await cardLetter(tx.db, row, [], publicUrl));
  } else if (entry.emailId && !notice) {
    const letter = await emailLetter(tx.db, entry.emailId, publicUrl);
    if (letter) await send(letter);
  } else if (notice?.code === "switched") {
    await send(await moveChat(tx, place, notice.threadId, publicUrl));
  } else if (receipt || notice) {
    for (const letter of await reportLetters(tx.db, conversation, actorId, entry, publicUrl)) await send(letter);
  }
}

/** Suggested replies are for the next message only, wherever that is written. */
async function withdrawSuggestions(tx: Tx, conversationId: string): Promise<void> {
  const newest = await tx.db.outbox.findMany({
    where: { conversationId },
    orderBy: { position: "desc" },
    take: suggestedWithin,
    select: { id: true, buttons: true },
  });
  for (const { id } of newest.filter((one) => buttonsOf(one)[0]?.action.type === "say")) {
    const row = await tx.db.outbox.findUniqueOrThrow({ where: { id } });
    await revise(tx, row, { text: row.text });
  }
}
