import { isContributor, projectRights } from "../access/rights.ts";
import { type Draft, notice } from "../chat/entries.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { nameFiles } from "../protocol/file-names.ts";
import { maskKeys } from "../protocol/keys.ts";
import { threadFileLimits } from "../protocol/thread-file-limits.ts";
import type { Selection, ThreadChanges } from "../protocol/thread-files.ts";
import type { FileDiff } from "../protocol/workspace.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";
import { headOfMain } from "../workspace/checkpoints.ts";
import { diffTrees } from "../workspace/diff.ts";
import { commitTree, isAncestor } from "../workspace/git.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { threeWay } from "../workspace/three-way.ts";
import { editsBetween, editTree } from "../workspace/tree-edits.ts";
import { withKeeps } from "./keeps.ts";
import { requireThread } from "./threads.ts";
import { changeFiles, type Workspace, workspaceOf } from "./workspace.ts";

// What a thread has changed, and the ways to take it back or bring it up to date.

/** The agent reads it, so it knows what was done to its files. */
export const filesNotice = (code: string, text: string): Draft => notice("info", code, maskKeys(text));

export async function whyNotKeep(db: Db, actor: Actor, thread: Conversation): Promise<string | undefined> {
  if (!isContributor(actor)) return "A viewer cannot keep changes.";
  if ((await projectRights(db, actor))(thread.projectId)) return undefined;
  return "Only an admin can keep changes into HQ. Download the files, or start a thread in one of your projects.";
}

/** With `patches` it has the lines too, and otherwise only their count. */
export async function getChanges(
  ctx: FilesContext,
  actor: Actor,
  id: string,
  patches: boolean,
): Promise<ThreadChanges> {
  const { read } = ctx.store;
  const thread = await requireThread(ctx.store, actor, id);
  const { repository, base, head, unlanded } = await withKeeps(read, thread, await workspaceOf(ctx, actor, thread));
  const diff = await diffTrees(repository, [base, head], patches ? threadFileLimits.diffBytes : undefined);
  const stillDiffers = (path: string): boolean => diff.files.some((file) => [file.path, file.oldPath].includes(path));
  return {
    ...diff,
    head,
    branch: thread.branch as string,
    cannotKeep: await whyNotKeep(read, actor, thread),
    keeps: unlanded.filter(({ state, paths }) => state === "open" || paths.some(stillDiffers)),
  };
}

const isWithin = (path: string, other: string): boolean => path === other || path.startsWith(`${other}/`);

/** The changes that were asked for, with both names of a renamed file. */
export async function selectChanges(
  { repository, base, head }: Workspace,
  { paths, head: shown }: Selection,
): Promise<{ files: FileDiff[]; paths?: string[] }> {
  if (shown && shown !== head)
    throw new CadreError("conflict", "The files have changed since you looked, so nothing was done. Look again first.");
  const { files: all } = await diffTrees(repository, [base, head]);
  if (all.length === 0) throw new CadreError("conflict", "This thread has no changes.");
  if (!paths) return { files: all };
  const namesOf = ({ path, oldPath }: FileDiff): string[] => (oldPath ? [path, oldPath] : [path]);
  const unchanged = paths.filter((path) => !all.some((file) => namesOf(file).includes(path)));
  if (unchanged.length > 0) throw new CadreError("conflict", `There is no change to ${nameFiles(unchanged)}.`);
  // A file and a folder that took its place can only go together.
  const isAsked = (name: string): boolean => paths.some((path) => isWithin(path, name) || isWithin(name, path));
  const files = all.filter((file) => namesOf(file).some(isAsked));
  return { files, paths: files.flatMap(namesOf) };
}

/** The files of `onto`, with these paths as `from` has them. Without any, simply those of `from`. */
export async function carry(repository: string, from: string, onto: string, paths?: string[]): Promise<string> {
  if (!paths) return from;
  const edits = (await editsBetween(repository, onto, from)).filter(({ path }) => paths.includes(path));
  const tree = await editTree(repository, onto, edits);
  // A file that comes back where a folder stands takes all of the folder away.
  const others = (await editsBetween(repository, onto, tree)).map(({ path }) => path).filter((p) => !paths.includes(p));
  if (others.length > 0)
    throw new CadreError(
      "conflict",
      `Nothing was done, since that would also remove ${nameFiles(others)}. Choose the file that has the folder's name, which takes them together.`,
    );
  return tree;
}

/** What is undone stays in each file's history. */
export async function undoChanges(ctx: FilesContext, actor: Actor, id: string, selection: Selection): Promise<void> {
  const thread = await requireThread(ctx.store, actor, id);
  await changeFiles(ctx, actor, thread, async (stored) => {
    const workspace = await withKeeps(ctx.store.read, thread, stored);
    const { repository, base, head } = workspace;
    const { files, paths } = await selectChanges(workspace, selection);
    const text = `${actor.name} undid the changes to ${nameFiles(files.map(({ path }) => path))}.`;
    const commit = await commitTree(repository, await carry(repository, base, head, paths), [head], text);
    return { ...filesNotice("undone", text), commit };
  });
}

/** Merges `main` into the thread. Conflicts are marked in the files, for the agent or the person to settle. */
export async function updateFromMain(ctx: FilesContext, actor: Actor, id: string): Promise<{ conflicts: string[] }> {
  const { read } = ctx.store;
  const thread = await requireThread(ctx.store, actor, id);
  let conflicts: string[] = [];
  await changeFiles(ctx, actor, thread, async (stored) => {
    if (await whyNotKeep(read, actor, thread)) throw new CadreError("forbidden", "Only an admin can see HQ's files.");
    const { repository, base, head, unlanded } = await withKeeps(read, thread, stored);
    // Its files would look as if main had taken them back.
    const open = unlanded.find(({ state }) => state === "open");
    if (open)
      throw new CadreError(
        "conflict",
        `${open.taskKey} is still on its way to main. Update once it is done or cancelled.`,
      );
    const main = await headOfMain(repository);
    if (await isAncestor(repository, main, head)) return undefined;
    const merged = await threeWay(repository, head, main, base);
    conflicts = merged.conflicts;
    const done = `${actor.name} updated the files from main.`;
    const marked = ` Conflicts are marked in ${nameFiles(conflicts, 20)}, and must be settled before keeping.`;
    const commit = await commitTree(repository, merged.tree, [head, main], done);
    return { ...filesNotice("updated", conflicts.length > 0 ? done + marked : done), commit, base: main };
  });
  return { conflicts };
}
