import { personAudience } from "../access/rights.ts";
import { CadreError } from "../protocol/errors.ts";
import type { StoredFile } from "../protocol/files.ts";
import type { Conversation, Place } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

/** `text` is Markdown, and `cardId` an open card or an e-mail draft of the thread, which can then be answered from the app. */
export type Relayed = { text: string; files?: Pick<StoredFile, "id" | "name">[]; cardId?: string };

/** Where the person last wrote to the bot in private, from an account that is still theirs: in `app`, or in any. */
export async function privateChatOf(db: Db, personId: string, app?: string): Promise<Place | null> {
  const accounts = await db.identity.findMany({ where: { personId, app }, select: { app: true, externalId: true } });
  return db.place.findFirst({
    where: { actorId: personId, OR: accounts, conversation: { kind: "app", audience: personAudience(personId) } },
    orderBy: { heardAt: "desc" },
  });
}

/** The names of the chat apps in which the person can be told something. */
export async function appsReaching(db: Db, personId: string): Promise<string[]> {
  const bridges = await db.bridge.findMany({ where: { assistant: true }, orderBy: { app: "asc" } });
  const chats = await Promise.all(bridges.map(({ app }) => privateChatOf(db, personId, app)));
  return chats.flatMap((chat) => chat?.app ?? []);
}

/** A thread that has been continued in one app shows in no other. It holds that app's label, which is its name with a capital. */
export const isKeptFrom = (app: string, thread: Pick<Conversation, "app">): boolean =>
  Boolean(thread.app) && thread.app?.toLowerCase() !== app;

export const outOfReach = (app: string): string =>
  `Cadre cannot reach you in ${app.charAt(0).toUpperCase()}${app.slice(1)}. Link your account in Settings → Chat, and write to the bot there once.`;

export async function requireReach(db: Db, personId: string, app: string): Promise<void> {
  if (!(await appsReaching(db, personId)).includes(app)) throw new CadreError("invalid", outOfReach(app));
}

/** Owes a message from a person's thread to their private chat in an app. If it cannot go, the thread says so. */
export async function relayToApp(
  tx: Tx,
  from: { conversationId: string; personId: string; app: string },
  { text, files = [], cardId }: Relayed,
): Promise<void> {
  const { conversationId, personId, app } = from;
  const id = newId();
  await tx.db.relay.createMany({
    data: { id, conversationId, personId, app, text: storable(text), files: JSON.stringify(files), cardId },
  });
  tx.emit({ type: "relay.asked" });
}
