import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { projectAudience, requireAdmin } from "../access/rights.ts";
import type { Compactor } from "../agent/compactor.ts";
import type { ChatContext } from "../chat/messages.ts";
import { forgetBudgets } from "../meter/budget.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Attachment } from "../protocol/files.ts";
import type { Conversation, Project } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Remotes } from "../workspace/remotes.ts";
import { type Repositories, repositoryPath } from "../workspace/repositories.ts";
import { eraseReplaysOfCalls, eraseReplaysOfTasks, eraseReplaysUnder } from "./erase-replays.ts";
import { announceTrash, beingErased, requireTrashed } from "./trash.ts";

export type EraseContext = ChatContext & {
  dataDir: string;
  repositories: Repositories;
  remotes: Remotes;
  compactor: Compactor;
};

/** Small enough that no write holds up a reply. */
const batch = { conversations: 20, entries: 2000, tasks: 50 };

const inProject = (projectId: string): { kind: { in: Conversation["kind"][] }; projectId: string } => ({
  kind: { in: ["stream", "room", "app", "channel", "run"] },
  projectId,
});

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });

/**
 * Deletes a project in the Trash for good, all but what the ledgers say of it and any repository outside Cadre.
 * Files go before the rows that name them,
 * and the project's own row last, so one that a crash cut short is still in the Trash, to be deleted again.
 */
export async function eraseProject(ctx: EraseContext, actor: Actor, key: string): Promise<void> {
  requireAdmin(actor, "delete a project for good");
  const { store } = ctx;
  const project = await requireTrashed(store, actor, key);
  const { id: projectId } = project;
  await store.write(async (tx) => {
    await requireAtRest(ctx, tx, project);
    await beingErased.set(tx, [...new Set([...(await beingErased.read(tx.db)), projectId])]);
  });

  await eraseUploads(ctx, projectId);
  await eraseTasks(store, projectId);
  await eraseReplaysOfTasks(store, key);
  await eraseConversations(ctx, projectId);
  for (const { id } of await store.read.document.findMany({ where: { projectId }, select: { id: true } }))
    await store.write(({ db }) => db.document.deleteMany({ where: { id } }));
  await ctx.repositories.oneAtATime(projectId, () => remove(repositoryPath(ctx.dataDir, projectId)));

  await store.write(async (tx) => {
    // Only now, since a change of remote that was under way has stored its token by the time the repository goes.
    await ctx.remotes.forget(tx, projectId);
    await forgetBudgets(tx, projectId);
    await tx.db.egress.deleteMany({ where: { projectId } });
    // The key can come round again, and a reply to an old receipt must not reach its next task.
    await tx.db.outbox.updateMany({ where: { taskKey: { startsWith: `${key}-` } }, data: { taskKey: null } });
    await tx.db.project.deleteMany({ where: { id: projectId } });
    await beingErased.set(
      tx,
      (await beingErased.read(tx.db)).filter((id) => id !== projectId),
    );
    tx.emit({ type: "changed", resource: "project", id: key, projectId });
    announceTrash(tx);
  });
}

/** Work that is winding up has yet to write its end. */
async function requireAtRest({ compactor }: EraseContext, { db }: Tx, { id: projectId, key }: Project): Promise<void> {
  if (await db.project.count({ where: { id: projectId, trashedAt: null } }))
    throw new CadreError("conflict", `${key} has just been restored.`);
  const conversations = await db.conversation.findMany({
    where: inProject(projectId),
    select: { id: true, turnId: true },
  });
  if (
    conversations.some(({ id, turnId }) => turnId || compactor.isAtWork(id)) ||
    (await db.task.count({ where: { projectId, stage: "merging" } })) > 0
  )
    throw new CadreError("conflict", `The work in ${key} is still stopping. Try again in a moment.`);
}

/** An upload stays if it was also sent anywhere else. */
async function eraseUploads({ store, files }: EraseContext, projectId: string): Promise<void> {
  const audience = projectAudience(projectId);
  const select = { fileId: true };
  const queued = await store.read.queued.findMany({
    where: { conversation: inProject(projectId), attachments: { not: null } },
    select: { attachments: true },
  });
  const uses = [
    ...queued.flatMap(({ attachments }) =>
      (JSON.parse(attachments as string) as Attachment[]).map(({ id }) => ({ fileId: id })),
    ),
    ...(await store.read.attachment.findMany({ where: { conversation: inProject(projectId) }, select })),
    ...(await store.read.fileShare.findMany({ where: { audience }, select })),
  ];
  for (const fileId of new Set(uses.map((use) => use.fileId))) {
    const elsewhere = { conversation: { projectId: { not: projectId } } };
    const usesElsewhere =
      (await store.read.attachment.count({ where: { fileId, ...elsewhere } })) +
      (await store.read.fileShare.count({ where: { fileId, audience: { not: audience } } })) +
      (await store.read.queued.count({ where: { attachments: { contains: fileId }, ...elsewhere } }));
    if (usesElsewhere === 0) await remove(dirname(files.pathOf(fileId)));
    await store.write(async ({ db }) => {
      await db.fileShare.deleteMany({ where: { fileId, audience } });
      await db.attachment.deleteMany({ where: { fileId, conversation: { projectId } } });
      if (usesElsewhere === 0) await db.file.deleteMany({ where: { id: fileId, attachments: { none: {} } } });
    });
  }
}

async function eraseTasks(store: Store, projectId: string): Promise<void> {
  for (;;) {
    const tasks = await store.read.task.findMany({ where: { projectId }, select: { id: true }, take: batch.tasks });
    if (tasks.length === 0) return;
    const ids = tasks.map(({ id }) => id);
    await store.write(async (tx) => {
      await eraseReplaysUnder(tx, ids);
      await tx.db.task.deleteMany({ where: { id: { in: ids } } });
    });
  }
}

/** What a channel remembers is the channel's, and stays. */
function memoryScopesOf({ kind, audience, agentId }: Conversation): string[] {
  if (kind === "room") return [audience];
  return kind === "stream" || kind === "app" ? [`${audience}/${agentId}`] : [];
}

async function eraseConversations({ store, dataDir }: EraseContext, projectId: string): Promise<void> {
  for (;;) {
    const conversations = await store.read.conversation.findMany({
      where: inProject(projectId),
      take: batch.conversations,
    });
    if (conversations.length === 0) return;
    for (const { id: conversationId, lastSeq } of conversations) {
      await remove(join(dataDir, "outputs", conversationId));
      await eraseReplaysOfCalls(store, conversationId, lastSeq);
      for (let seq = batch.entries; seq < lastSeq; seq += batch.entries)
        await store.write(({ db }) => db.entry.deleteMany({ where: { conversationId, seq: { lte: seq } } }));
    }
    const ids = { in: conversations.map(({ id }) => id) };
    const chatIds = { in: conversations.filter(({ kind }) => kind !== "run").map(({ id }) => id) };
    await store.write(async (tx) => {
      const { db } = tx;
      await eraseReplaysUnder(tx, ids.in);
      // The rows stay, since they are how an event that an app repeats is known.
      const blank = { conversationId: null, entryId: null, seen: null };
      await db.inbox.updateMany({ where: { conversationId: ids }, data: blank });
      await db.memory.deleteMany({ where: { scope: { in: conversations.flatMap(memoryScopesOf) } } });
      await db.outbox.deleteMany({ where: { conversationId: ids } });
      if (chatIds.in.length > 0) {
        await db.binding.deleteMany({ where: { roomId: chatIds } });
        // A message here may have become another project's task, whose receipts now have nowhere to go.
        await db.task.updateMany({ where: { originId: chatIds }, data: { originId: null, address: null } });
      }
      await db.conversation.deleteMany({ where: { id: ids } });
    });
  }
}
