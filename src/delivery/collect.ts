import { readEntries } from "../chat/entries.ts";
import { channelBudgetSpent } from "../meter/budget.ts";
import type { Entry } from "../protocol/chat.ts";
import type { Conversation, Place } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { cardLetter } from "./card-letters.ts";
import { buttonsOf, type Letter, type Offer, owe, revise } from "./outbox.ts";
import { type Spot, spotAt } from "./places.ts";
import { linkTo, literal, paragraphs } from "./wording.ts";

// An entry is owed to an app from the moment that it commits, by lying past its place's `collectedSeq`.

const batchSize = 100;

type Source = Place & { conversation: Conversation };

/** The bot speaks for the CEO. Anyone else is named. */
export const signed = ({ handle, name }: Pick<Entry["author"], "handle" | "name">, text: string): string =>
  handle === "ceo" ? text : `**${literal(name)}:**\n\n${text}`;

export const linkOffer = (project: string): Offer => ({ label: `Link ${project}`, action: { type: "link", project } });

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
  { conversationId, conversation }: Source,
  spot: Spot,
  entry: Entry,
  publicUrl: string | undefined,
): Promise<void> {
  const { status, author, text, turnId, receipt, notice, card, suggestions, attachments } = entry;
  const send = (letter: Letter): Promise<void> => owe(tx, spot, { ...letter, conversationId });
  const sendCard = async (where: { id: string } | { conversationId: string; status: "open" }): Promise<boolean> => {
    const row = await tx.db.card.findFirst({ where });
    if (row) await send(await cardLetter(tx.db, row));
    return row !== null;
  };
  const lastOfTurn = (): ReturnType<typeof tx.db.outbox.findFirst> =>
    tx.db.outbox.findFirst({ where: { conversationId, turnId }, orderBy: { position: "desc" } });

  if (status && attachments) {
    for (const { id, name } of attachments) await send({ text: literal(name), fileId: id });
  } else if (status && !entry.retried) {
    // A reply that has been growing in the app becomes the final one where it stands.
    const [last, letter] = [
      await lastOfTurn(),
      { text: signed(author, status === "complete" ? text : `${text}\n\n_(interrupted)_`), turnId },
    ];
    await (last?.status === "growing" ? revise(tx, last, letter) : send(letter));
  } else if (suggestions) {
    const [last, offers] = [
      await lastOfTurn(),
      suggestions.map((reply): Offer => ({ label: reply, action: { type: "say", text: reply } })),
    ];
    await (last ? revise(tx, last, { text: last.text, offers }) : send({ text: "You could say:", offers }));
  } else if (card && card.kind !== "settled") {
    await sendCard({ id: card.id });
  } else if (receipt) {
    const { kind, taskKey, title, detail } = receipt;
    const run =
      kind === "blocked" && (await tx.db.run.findFirst({ where: { task: { key: taskKey } }, orderBy: { id: "desc" } }));
    const asks = run && (await tx.db.card.count({ where: { conversationId: run.conversationId, status: "open" } })) > 0;
    const link = linkTo(publicUrl, `/tasks/${taskKey}`, `Open ${taskKey}`);
    await send({
      text: paragraphs(
        `**${literal(text)}:** ${literal(title)}`,
        !asks && detail,
        run && !asks && "_Reply to this message to answer._",
        link,
      ),
      taskKey,
    });
    if (run && asks) await sendCard({ conversationId: run.conversationId, status: "open" });
  } else if (notice && (notice.level !== "info" || notice.taskKey || notice.code === "unreadable")) {
    // Why a provider failed, and what the org has spent, are not for everyone who is in a channel.
    const isPrivate =
      conversation.kind === "channel" &&
      (notice.level === "error" || notice.taskKey) &&
      !text.includes(channelBudgetSpent);
    const shown = isPrivate
      ? `${notice.taskKey ? `${notice.taskKey} is paused` : "That could not be answered"}. An admin can see why in Cadre.`
      : text;
    await send({
      text: literal(shown),
      taskKey: notice.taskKey,
      offers: notice.projectKey ? [linkOffer(notice.projectKey)] : [],
    });
  }
}

/** Suggested replies are for the next message only, wherever that is written. */
async function withdrawSuggestions(tx: Tx, conversationId: string): Promise<void> {
  for (const row of await tx.db.outbox.findMany({ where: { conversationId, cardId: null, buttons: { not: null } } })) {
    if (buttonsOf(row)[0]?.action.type === "say") await revise(tx, row, { text: row.text });
  }
}
