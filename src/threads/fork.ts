import { choiceOf, spellChoice } from "../chat/choice.ts";
import { getConversation } from "../chat/conversations.ts";
import { announceConversation } from "../chat/entries.ts";
import { copyOutputs } from "../chat/outputs.ts";
import { toTitle } from "../chat/titles.ts";
import { copyUses } from "../connections/services/uses.ts";
import { appOf, passWords } from "../knowledge/app-words.ts";
import type { Actor } from "../protocol/access.ts";
import type { Conversation } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { threadLimits } from "../protocol/modes.ts";
import type { Choice, Cut } from "../protocol/threads.ts";
import type { Conversation as Row } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { followHead, seqOfCut } from "./head.ts";
import { ownBranch, requireThread } from "./threads.ts";

type Context = { store: Store; dataDir: string; threadEraser: { discard(id: string): void } };

/** Small enough that no write holds up a reply for long. */
const entriesInAWrite = 1000;
const suffix = " (fork)";

async function requireUnchanged({ db }: Tx, { id, epoch }: Row): Promise<void> {
  if (!(await db.conversation.count({ where: { id, epoch, isHidden: false } })))
    throw new CadreError("conflict", "The thread was restored or deleted while it was being copied. Fork it again.");
}

/** Copies keep their numbers, by which a summary and a step name the entries that they follow. */
async function copyEntries({ db }: Tx, from: string, to: string, after: number, upTo: number): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "Entry" ("conversationId", "seq", "id", "type", "commit", "base", "lasting", "text", "fields", "step", "createdAt")
    SELECT ${to}, "seq", "id", "type", "commit", "base", "lasting", "text", "fields", "step", "createdAt" FROM "Entry"
    WHERE "conversationId" = ${from} AND "seq" > ${after} AND "seq" <= ${upTo} AND "abandonedBy" IS NULL`;
}

async function copyInto({ store, dataDir }: Context, source: Row, fork: Row): Promise<void> {
  const { lastSeq } = fork;
  for (let after = 0; after < lastSeq; after += entriesInAWrite)
    await store.write((tx) => copyEntries(tx, source.id, fork.id, after, Math.min(after + entriesInAWrite, lastSeq)));
  await copyOutputs(dataDir, source.id, fork.id);

  await store.write(async (tx) => {
    await requireUnchanged(tx, source);
    await tx.db.$executeRaw`
      INSERT INTO "Attachment" ("conversationId", "path", "fileId", "messageId")
      SELECT ${fork.id}, "path", "fileId", "messageId" FROM "Attachment" WHERE "conversationId" = ${source.id}
        AND "messageId" IN (SELECT "id" FROM "Entry" WHERE "conversationId" = ${fork.id} AND "type" = 'message')`;
    await passWords(tx, source, fork.id);
    await copyUses(tx, source.id, fork.id);
    await followHead(tx, fork);
    await tx.db.conversation.updateMany({ where: { id: fork.id }, data: { isHidden: false } });
    announceConversation(tx, fork);
  });
}

/**
 * A thread of its own, with the log and the files up to an entry. It is hidden until it is whole, and what a failure
 * or a crash leaves hidden is erased.
 */
export async function forkThread(ctx: Context, actor: Actor, id: string, { entryId }: Cut): Promise<Conversation> {
  const { store } = ctx;
  const source = await requireThread(store, actor, id);
  const { kind, projectId, agentId, audience, start, needsTitle } = source;
  // A focus stays with the thread that it was started in.
  const choice = spellChoice({ ...(choiceOf(source) as Choice), focus: undefined });
  const app = await appOf(store.read, source);
  const lastSeq = await seqOfCut(store.read, source.id, entryId);
  const title = toTitle(source.title, threadLimits.titleChars - suffix.length) + suffix;
  const fields = { kind, projectId, agentId, audience, choice, start, needsTitle, app, title, lastSeq };
  const fork = await store.write(({ db }) =>
    db.conversation.create({ data: { ...ownBranch(), ...fields, isHidden: true } }),
  );

  await copyInto(ctx, source, fork).catch((error) => {
    ctx.threadEraser.discard(fork.id);
    throw error;
  });
  return getConversation(store, actor, fork.id);
}
