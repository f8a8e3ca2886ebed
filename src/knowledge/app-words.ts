import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";

// Which chat apps' words a conversation may hold. What an agent has read it may repeat, in a reply, a brief or a
// report, so a thread and all that it has sent out count as one, and a restore changes nothing.

const keyOf = (id: string): string => `apps-heard:${id}`;

async function rootOf(db: Db, conversation: Conversation): Promise<Conversation> {
  const where = { conversationId: conversation.id };
  const sent = conversation.choice && (await db.delegate.findUnique({ where, include: { thread: true } }));
  return sent ? rootOf(db, sent.thread) : conversation;
}

/** The chat app that a conversation lives in or has been continued in. */
export const appOf = async (db: Db, conversation: Conversation): Promise<string | null> =>
  conversation.app ?? (await rootOf(db, conversation)).app;

/** Its own app, and each whose words it has read, at first or second hand. */
export async function appsIn(db: Db, conversation: Conversation): Promise<string[]> {
  const { id, app } = await rootOf(db, conversation);
  const row = await db.preference.findUnique({ where: { key: keyOf(id) } });
  return [...(app ? [app] : []), ...JSON.parse(row?.value ?? "[]")];
}

export async function requireShowableIn(db: Db, app: string | null, conversation: Conversation): Promise<void> {
  if (app && (await appsIn(db, conversation)).some((each) => each !== app))
    throw new CadreError(
      "forbidden",
      "That conversation has read one from another chat app, so it cannot be shown in this one. The person can open it on the web.",
    );
}

/** Call it before words pass from `source` to another conversation. It refuses if that one belongs to another app. */
export async function passWords({ db }: Tx, source: Conversation, toId: string): Promise<void> {
  const to = await rootOf(db, await db.conversation.findUniqueOrThrow({ where: { id: toId } }));
  await requireShowableIn(db, to.app, source);
  const known = await appsIn(db, to);
  const apps = new Set([...known, ...(await appsIn(db, source))]);
  if (apps.size === known.length) return;
  const [key, value] = [keyOf(to.id), JSON.stringify([...apps])];
  await db.preference.upsert({ where: { key }, create: { key, value }, update: { value } });
}

export async function forgetAppsHeard({ db }: Tx, ids: string[]): Promise<void> {
  await db.preference.deleteMany({ where: { key: { in: ids.map(keyOf) } } });
}
