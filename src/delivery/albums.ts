import type { Inbox } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import type { Stored } from "./receive.ts";

/** An album's messages come one by one, and nothing says which is the last. */
const gapMs = 700;
const spanMs = 60_000;

const messageOf = ({ payload }: Inbox): Stored => JSON.parse(payload ?? "{}");

/**
 * A stored message joined with the rest of its album, and how long to wait yet for more of that.
 * In a group only the one with the caption mentions the bot, so the others have been overheard.
 */
export async function withAlbum(db: Db, first: Inbox): Promise<{ rows: Inbox[]; message: Stored; waitMs: number }> {
  const message = messageOf(first);
  if (!message.albumId) return { rows: [first], message, waitMs: 0 };

  const { app, chatId, key } = first;
  const at = first.createdAt.getTime();
  const near = await db.inbox.findMany({
    where: { app, chatId, createdAt: { gt: new Date(at - spanMs), lt: new Date(at + spanMs) }, payload: { not: null } },
  });
  const others = near.filter((row) => row.key !== key && messageOf(row).albumId === message.albumId);
  const inOrder = [first, ...others].sort((a, b) => a.position - b.position);
  const all = inOrder.map(messageOf);
  const keys = all.flatMap((one) => one.keys ?? []);
  const quietMs = Date.now() - (inOrder.at(-1) ?? first).createdAt.getTime();
  return {
    rows: [first, ...others],
    message: {
      ...message,
      text: all.flatMap(({ text }) => text || []).join("\n"),
      files: all.flatMap(({ files }) => files ?? []),
      keys: keys.length > 0 ? keys : undefined,
    },
    waitMs: quietMs < 0 ? 0 : gapMs - quietMs,
  };
}
