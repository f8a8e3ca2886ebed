import { requireContributor } from "../access/rights.ts";
import { appendEntries, type Draft } from "../chat/entries.ts";
import { projectById } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { baseOf } from "../workspace/checkpoints.ts";
import { type FilesContext, locateRef } from "../workspace/project-files.ts";

/** `head` is the thread's files, and `base` what its changes are counted from. */
export type Workspace = { repository: string; head: string; base: string };

/** It is refused once the actor has lost the project, though they may still read what was said. */
export async function workspaceOf(ctx: FilesContext, actor: Actor, thread: Conversation): Promise<Workspace> {
  const { key } = await projectById(ctx.store, thread.projectId);
  const [repository, newest] = await locateRef(ctx, actor, key, `thread/${thread.id}`);
  const head = thread.checkpoint ?? newest;
  return { repository, head, base: thread.base ?? (await baseOf(repository, head)) };
}

export function requireAtRest({ turnId }: Conversation): void {
  if (turnId) throw new CadreError("conflict", "The agent is at work. Wait for its reply, or stop it.");
}

/**
 * Changes a thread's files between replies, with no sandbox. `change` gives the entry that records it, whose `commit`
 * follows from `head`, or nothing if all is as wanted already. If more must be stored with the entry, it gives a
 * function that does so.
 */
export async function changeFiles(
  ctx: FilesContext,
  actor: Actor,
  thread: Conversation,
  change: (workspace: Workspace) => Promise<Draft | ((tx: Tx) => Promise<Draft>) | undefined>,
): Promise<void> {
  requireContributor(actor, "change files");
  requireAtRest(thread);
  const draft = await change(await workspaceOf(ctx, actor, thread));
  if (!draft) return;
  await ctx.store.write(async (tx) => {
    const { id, audience, checkpoint, base, epoch } = thread;
    const now = await tx.db.conversation.findUnique({ where: { id, checkpoint, base, epoch, isHidden: false } });
    if (!now) throw new CadreError("conflict", "The files changed meanwhile, so nothing was done. Look again first.");
    requireAtRest(now);
    await appendEntries(tx, id, [typeof draft === "function" ? await draft(tx) : draft]);
    tx.emit({ type: "changed", resource: "files", id, audience });
  });
}
