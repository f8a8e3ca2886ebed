import { rm } from "node:fs/promises";
import type { ChatContext } from "../chat/messages.ts";
import { outputsOf } from "../chat/outputs.ts";
import { forgetAppsHeard } from "../knowledge/app-words.ts";
import type { Conversation, Prisma } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { eraseReplaysOfCalls, eraseReplaysUnder } from "./erase-replays.ts";

// Files go before the rows that name them, so that an erasure which a crash cuts short can be taken up again.

export type ErasingContext = ChatContext & { dataDir: string };

/** Small enough that no write holds up a reply. */
const entriesInAWrite = 2000;

export const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });

/** Those sent in these conversations or shared with `audience`. One stays if it was also sent or shared anywhere else. */
export async function eraseUploads(
  { store, files }: ErasingContext,
  conversation: Prisma.ConversationWhereInput,
  audience = "",
): Promise<void> {
  const select = { fileId: true };
  const held = await store.read.queued.findMany({ where: { conversation }, select: { attachments: true } });
  const uses: { fileId: string }[] = [
    ...(await store.read.attachment.findMany({ where: { conversation }, select })),
    ...(audience ? await store.read.fileShare.findMany({ where: { audience }, select }) : []),
    ...held.flatMap(({ attachments }) => JSON.parse(attachments ?? "[]")).map(({ id }) => ({ fileId: id })),
  ];
  for (const fileId of new Set(uses.map((use) => use.fileId))) {
    const elsewhere = { conversation: { NOT: conversation } };
    const usesElsewhere =
      (await store.read.attachment.count({ where: { fileId, ...elsewhere } })) +
      (await store.read.fileShare.count({ where: { fileId, audience: { not: audience } } })) +
      (await store.read.queued.count({ where: { attachments: { contains: fileId }, ...elsewhere } }));
    if (usesElsewhere === 0) await files.remove(fileId);
    await store.write(async ({ db }) => {
      await db.fileShare.deleteMany({ where: { fileId, audience } });
      await db.attachment.deleteMany({ where: { fileId, conversation } });
      if (usesElsewhere === 0) await db.file.deleteMany({ where: { id: fileId, attachments: { none: {} } } });
    });
  }
}

export async function eraseLog(
  { store, dataDir }: ErasingContext,
  { id: conversationId, lastSeq }: Conversation,
): Promise<void> {
  await remove(outputsOf(dataDir, conversationId));
  await eraseReplaysOfCalls(store, conversationId, lastSeq);
  for (let from = 0; from < lastSeq; from += entriesInAWrite) {
    const seq = { lte: from + entriesInAWrite };
    await store.write(({ db }) => db.entry.deleteMany({ where: { conversationId, seq } }));
  }
}

/** All that other tables say of these conversations, but the ledgers. */
export async function eraseMentions(tx: Tx, conversations: Conversation[]): Promise<void> {
  const { db } = tx;
  const ids = { in: conversations.map(({ id }) => id) };
  const chatIds = { in: conversations.filter(({ kind }) => kind !== "run").map(({ id }) => id) };
  await eraseReplaysUnder(tx, ids.in);
  // The rows stay, since they are how an event that an app repeats is known.
  const blank = { conversationId: null, entryId: null, seen: null };
  await db.inbox.updateMany({ where: { conversationId: ids }, data: blank });
  await db.outbox.deleteMany({ where: { conversationId: ids } });
  if (chatIds.in.length === 0) return;
  await forgetAppsHeard(tx, chatIds.in);
  await db.binding.deleteMany({ where: { roomId: chatIds } });
  // A message here may have become a task that lives on, whose receipts now have nowhere to go.
  await db.task.updateMany({ where: { originId: chatIds }, data: { originId: null, address: null } });
}
