import { requireContributor } from "../access/rights.ts";
import { authorOf } from "../chat/messages.ts";
import { beginRequest } from "../meter/requests.ts";
import { agentById, projectById, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Task } from "../protocol/tasks.ts";
import { reversalOf } from "../workspace/merge.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { requireAction } from "./actions.ts";
import { logActivity } from "./activity.ts";
import { insertTask } from "./create-task.ts";
import { requireTask } from "./read-tasks.ts";
import { reread } from "./status.ts";
import { presentTask } from "./summaries.ts";

/**
 * Files a task that is already handed in and approved, so that it lands as any other does: through the check,
 * and to the remote. No model is called unless later work conflicts with it or the check fails.
 */
export async function revertTask({ store, repositories }: FilesContext, actor: Actor, key: string): Promise<Task> {
  requireContributor(actor, "revert a task");
  const merged = await requireTask(store, actor, key);
  requireAction(merged, "revert");
  const project = await projectById(store, merged.projectId);
  const reversal = await reversalOf(await repositories.open(project.id), merged.commit as string);
  const lastAuthor = agentById(project, merged.assigneeId);

  return store.write(async (tx) => {
    const task = await reread(tx, merged);
    requireAction(task, "revert");
    if (task.commit !== merged.commit) throw new CadreError("conflict", `${key} has been merged again since.`);
    const author = authorOf(actor);
    const revert = await insertTask(tx, project, {
      title: `Revert ${key}: ${task.title}`.slice(0, 200).toWellFormed(),
      description: `Take back what ${key} changed (commit ${task.commit}), and keep all that came after it.`,
      summary: `What ${key} changed has been taken back.`,
      status: "review",
      stage: "checking",
      startFrom: reversal,
      submitted: reversal,
      agentApproved: true,
      personApproved: true,
      assigneeId: (lastAuthor.enabled ? lastAuthor : requireAgent(project)).id,
      author: JSON.stringify(author),
      ...(await beginRequest(tx, actor.id)),
    });
    await tx.db.task.updateMany({ where: { id: task.id }, data: { revertedBy: revert.key } });
    await logActivity(tx, task, { kind: "change", author, text: `Asked to revert it, as ${revert.key}.` });
    return presentTask(tx.db, revert);
  });
}
