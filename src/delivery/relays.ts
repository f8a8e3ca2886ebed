import type { Logger } from "pino";
import { appendEntries, notice } from "../chat/entries.ts";
import { appsReaching, isKeptFrom, outOfReach, privateChatOf, type Relayed } from "../chat/relay.ts";
import type { Conversation, Relay } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { cardLetter } from "./card-letters.ts";
import { type Letter, owe } from "./outbox.ts";
import { threadName } from "./visits.ts";
import { literal, paragraphs, withFullLinks } from "./wording.ts";

const keptApart = "This thread was continued in another chat app, so its result was not sent on.";

/** Puts what threads owe to people's private chats into the outbox. Returns the way to stop. */
export function relayToApps(ctx: { store: Store; log: Logger; publicUrl?: string }): () => Promise<void> {
  const { store, publicUrl } = ctx;
  return watchRows(
    ctx,
    ({ type }) => type === "relay.asked",
    async () => {
      if ((await store.read.relay.count()) === 0) return;
      await store.write(async (tx) => {
        for (const relay of await tx.db.relay.findMany({ include: { conversation: true }, orderBy: { id: "asc" } }))
          await handOver(tx, relay, publicUrl);
      });
    },
  ).stop;
}

async function handOver(tx: Tx, relay: Relay & { conversation: Conversation }, publicUrl?: string): Promise<void> {
  const { id, personId, app, cardId, conversation: thread } = relay;
  await tx.db.relay.deleteMany({ where: { id } });
  const isOthers = isKeptFrom(app, thread);
  const place = (await appsReaching(tx.db, personId)).includes(app) && (await privateChatOf(tx.db, personId, app));
  if (isOthers || !place) {
    await appendEntries(tx, thread.id, [notice("error", "undelivered", isOthers ? keptApart : outOfReach(app))]);
    return;
  }
  const { conversationId } = place;
  const send = (letter: Letter): Promise<void> => owe(tx, { ...place, threadId: "" }, { ...letter, conversationId });
  await send({ text: paragraphs(threadName(thread, publicUrl), withFullLinks(relay.text, publicUrl)) });
  const files: Required<Relayed>["files"] = JSON.parse(relay.files);
  for (const file of files) await send({ text: literal(file.name), fileId: file.id });
  const card = cardId && (await tx.db.card.findUnique({ where: { id: cardId } }));
  if (card) return send(await cardLetter(tx.db, card));
  // The person may well answer it there, to an agent that has not seen it.
  const sent = `The thread ${JSON.stringify(thread.title)} (${thread.id}) sent its latest result here.`;
  await appendEntries(tx, conversationId, [notice("info", "relayed", sent)]);
}
