import type { Logger } from "pino";
import { appendEntries, notice, readEntries } from "../chat/entries.ts";
import { appsReaching, isKeptFrom, outOfReach, privateChatOf, type Relayed } from "../chat/relay.ts";
import type { Conversation, Relay } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { cardLetter } from "./card-letters.ts";
import { emailLetter } from "./email-letters.ts";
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
  const isThread = thread.kind === "thread";
  await send({ text: paragraphs(isThread && threadName(thread, publicUrl), withFullLinks(relay.text, publicUrl)) });
  const files: Required<Relayed>["files"] = JSON.parse(relay.files);
  for (const file of files) await send({ text: literal(file.name), fileId: file.id });
  if (cardId) {
    const card = await tx.db.card.findUnique({ where: { id: cardId } });
    const letter = await (card ? cardLetter(tx.db, card) : emailLetter(tx.db, cardId, publicUrl));
    if (letter) await send(letter);
  } else if (isThread) await tellAgent(tx, conversationId, thread);
}

/** The person may well answer a result where it arrived, to an agent that has not seen it. */
async function tellAgent(tx: Tx, conversationId: string, { id, title }: Conversation): Promise<void> {
  const text = `The thread ${JSON.stringify(title)} (${id}) sent its latest result here.`;
  const [last] = await readEntries(tx.db, conversationId, { limit: 1 });
  if (last?.text !== text) await appendEntries(tx, conversationId, [notice("info", "relayed", text)]);
}
