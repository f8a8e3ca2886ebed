import type { Draft } from "../chat/entries.ts";
import { authorOf } from "../chat/messages.ts";
import { beginRequest } from "../meter/requests.ts";
import { agentById, projectById, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { nameFiles, titleForKeeping } from "../protocol/file-names.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Keeping } from "../protocol/thread-files.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { insertTask } from "../tasks/create-task.ts";
import { queueForCheck } from "../tasks/gates.ts";
import { sendReceipt } from "../tasks/receipts.ts";
import { headOfMain } from "../workspace/checkpoints.ts";
import { commitTree } from "../workspace/git.ts";
import { prepareMerge } from "../workspace/merge.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { threeWay } from "../workspace/three-way.ts";
import { editsBetween } from "../workspace/tree-edits.ts";
import { carry, filesNotice, selectChanges, whyNotKeep } from "./changes.ts";
import { type Unlanded, withKeeps } from "./keeps.ts";
import { requireThread } from "./threads.ts";
import { changeFiles } from "./workspace.ts";

/** A later change that landed first would be half of the file's story. */
function requireNotInReview(unlanded: Unlanded[], paths: Set<string>): void {
  for (const { taskKey, state, paths: carried } of unlanded) {
    const both = carried.filter((path) => paths.has(path));
    if (state === "open" && both.length > 0)
      throw new CadreError(
        "conflict",
        `An earlier change to ${nameFiles(both)} is still on its way to main, as ${taskKey}. Keep this one once that is done or cancelled.`,
      );
  }
}

/** What `kept` changed since `base`, as one commit on `main` with none of the thread's history. Nothing, if `main` has it all. */
async function onMain(repository: string, kept: string, base: string, message: string): Promise<string | undefined> {
  const main = await headOfMain(repository);
  const { tree, conflicts } = await threeWay(repository, main, kept, base);
  if (conflicts.length > 0)
    throw new CadreError(
      "conflict",
      `Nothing was kept, since main has changed ${nameFiles(conflicts, 10)} in the same places. Update from main, settle the conflicts, and keep again.`,
    );
  const checkpoint = await commitTree(repository, tree, [main], message);
  const merge = await prepareMerge(repository, { checkpoint, message, author: "" });
  if (merge.outcome === "conflict")
    throw new CadreError("conflict", `Nothing was kept. ${merge.conflicts.slice(0, 10).join(" ")}`);
  return merge.outcome === "unchanged" ? undefined : checkpoint;
}

/**
 * Files a task that is already handed in, and approved by nobody, so that the changes reach `main` as all work does:
 * through the project's check and review. There is no task if `main` has them already.
 */
export async function keepChanges(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  keeping: Keeping,
): Promise<{ taskKey?: string }> {
  const { store } = ctx;
  const thread = await requireThread(store, actor, id);
  const refusal = await whyNotKeep(store.read, actor, thread);
  if (refusal) throw new CadreError("forbidden", refusal);
  const project = await projectById(store, thread.projectId);
  const agent = agentById(project, thread.agentId);
  let taskKey: string | undefined;

  await changeFiles(ctx, actor, thread, async (stored) => {
    const workspace = await withKeeps(store.read, thread, stored);
    const { repository, head, base: from, unlanded } = workspace;
    const { files, paths } = await selectChanges(workspace, keeping);
    const changed = files.map(({ path }) => path);
    const names = nameFiles(changed);
    const title = maskKeys(storable(keeping.title ?? titleForKeeping(files))).replace(/\s+/g, " ");
    const base = await commitTree(repository, await carry(repository, head, from, paths), [from], title);
    requireNotInReview(unlanded, new Set((await editsBetween(repository, from, base)).map(({ path }) => path)));
    const submitted = await onMain(repository, base, from, title);
    if (!submitted)
      return { ...filesNotice("kept", `Main already has the changes to ${names}.`), base, kept: { from } };

    return async (tx: Tx): Promise<Draft> => {
      const task = await insertTask(tx, project, {
        title,
        description: maskKeys(
          `${actor.name} made these changes in a thread, and asks for them to be merged: ${nameFiles(changed, 50)}.`,
        ),
        summary: maskKeys(`Changed ${names}.`),
        status: "review",
        startFrom: submitted,
        submitted,
        assigneeId: (agent.enabled && !agent.removedAt ? agent : requireAgent(project)).id,
        author: JSON.stringify(authorOf(actor)),
        originId: thread.id,
        ...(await beginRequest(tx, actor.id)),
      });
      await queueForCheck(tx, task);
      await sendReceipt(tx, task, "created");
      taskKey = task.key;
      const draft = filesNotice("kept", `${actor.name} kept the changes to ${names}, as ${taskKey}.`);
      return { ...draft, base, kept: { taskKey, from }, lasting: maskKeys(`Kept ${names} as ${taskKey}`) };
    };
  });
  return { taskKey };
}
