import { projectAudience, requireAdmin } from "../access/rights.ts";
import type { Compactor } from "../agent/compactor.ts";
import { forgetAutomations } from "../automations/control.ts";
import type { ChatContext } from "../chat/messages.ts";
import { forgetSecrets } from "../chat/secrets.ts";
import { forgetBudgets } from "../meter/budget.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation, Project } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Remotes } from "../workspace/remotes.ts";
import { type Repositories, repositoryPath } from "../workspace/repositories.ts";
import { eraseLog, eraseMentions, eraseUploads, remove } from "./erase-conversations.ts";
import { eraseReplaysOfTasks, eraseReplaysUnder } from "./erase-replays.ts";
import { announceTrash, beingErased, requireTrashed } from "./trash.ts";

export type EraseContext = ChatContext & {
  dataDir: string;
  repositories: Repositories;
  remotes: Remotes;
  compactor: Compactor;
};

/** Small enough that no write holds up a reply. */
const batch = { conversations: 20, tasks: 50 };

const inProject = (projectId: string): { kind: { in: Conversation["kind"][] }; projectId: string } => ({
  kind: { in: ["stream", "room", "app", "channel", "run", "thread", "delegate"] },
  projectId,
});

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

  await eraseUploads(ctx, inProject(projectId), projectAudience(projectId));
  await forgetAutomations(ctx, projectId);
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
    await forgetSecrets(tx, ctx.vault, { audience: projectAudience(projectId) });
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
  return kind === "stream" || kind === "app" || kind === "thread" ? [`${audience}/${agentId}`] : [];
}

async function eraseConversations(ctx: EraseContext, projectId: string): Promise<void> {
  for (;;) {
    const conversations = await ctx.store.read.conversation.findMany({
      where: inProject(projectId),
      take: batch.conversations,
    });
    if (conversations.length === 0) return;
    for (const conversation of conversations) await eraseLog(ctx, conversation);
    await ctx.store.write(async (tx) => {
      await eraseMentions(tx, conversations);
      await tx.db.memory.deleteMany({ where: { scope: { in: conversations.flatMap(memoryScopesOf) } } });
      await tx.db.conversation.deleteMany({ where: { id: { in: conversations.map(({ id }) => id) } } });
    });
  }
}
