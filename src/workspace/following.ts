import { CadreError } from "../protocol/errors.ts";
import { workBranch } from "../protocol/repositories.ts";
import { headOfMain } from "./checkpoints.ts";
import { commitAt, commitTree, git, isAncestor } from "./git.ts";
import { mainRef } from "./repositories.ts";
import { threeWay } from "./three-way.ts";

// How the hub's `main` follows a remote's branch.

/** The remote's tip as `main` last took it in. */
const takenRef = "refs/upstream/taken";
/** What `main` was before the remote's history was last rewritten. */
const droppedRef = "refs/upstream/dropped";

export async function markTaken(repository: string, tip: string): Promise<void> {
  await git(repository, ["update-ref", takenRef, tip]);
}

const sharedBase = (repository: string, one: string, other: string): Promise<string> =>
  git(repository, ["merge-base", one, other], { allow: [1] });

/** No work has begun here, so nothing depends on the first, empty commit. */
async function isUntouched(repository: string): Promise<boolean> {
  const commits = await git(repository, ["rev-list", "--max-count=2", "--branches"]);
  const branches = await git(repository, ["for-each-ref", "--count=2", "--format=%(refname)", "refs/heads"]);
  return !commits.includes("\n") && branches === mainRef;
}

/**
 * Brings the remote's tip into `main`, which loses nothing that only the hub has. Says whether `main` moved.
 * A remote that `isNew` has rewritten nothing: it may simply be behind the one before.
 */
export async function takeIn(repository: string, tip: string, { isNew }: { isNew: boolean }): Promise<boolean> {
  const [main, taken] = await Promise.all([headOfMain(repository), commitAt(repository, takenRef)]);
  if (tip === taken) return false;
  const isRelated = Boolean(await sharedBase(repository, main, tip));
  if (!isRelated && taken) {
    throw new CadreError(
      "conflict",
      "The remote has no history in common with this project. Connect an empty or related repository, or start a new project from this one.",
    );
  }
  const rewrittenFrom = taken && !isNew && !(await isAncestor(repository, taken, tip)) ? taken : undefined;
  const hasNothingOfItsOwn = isRelated
    ? main === rewrittenFrom || (await isAncestor(repository, main, tip))
    : await isUntouched(repository);
  const next = hasNothingOfItsOwn ? tip : await join(repository, main, tip, rewrittenFrom);
  const updates = [`update ${mainRef} ${next} ${main}`, `update ${takenRef} ${tip}`];
  if (rewrittenFrom && next === tip) updates.push(`update ${droppedRef} ${main}`);
  await git(repository, ["update-ref", "--stdin"], { input: `${updates.join("\n")}\n` });
  return next !== main;
}

/** Whether `main` has changes to files that the remote's tip lacks. */
export async function isAheadOf(repository: string, tip: string): Promise<boolean> {
  const { tree, conflicts } = await threeWay(repository, tip, await headOfMain(repository));
  return conflicts.length > 0 || tree !== (await git(repository, ["rev-parse", `${tip}^{tree}`]));
}

/** For commits that people have added to the branch that Cadre delivers to. */
export async function mergeIn(repository: string, tip: string): Promise<boolean> {
  const main = await headOfMain(repository);
  const next = (await isAncestor(repository, main, tip)) ? tip : await join(repository, main, tip);
  if (next !== main) await git(repository, ["update-ref", mainRef, next, main]);
  return next !== main;
}

async function join(repository: string, main: string, tip: string, base?: string): Promise<string> {
  if (!base && (await isAncestor(repository, tip, main))) return main;
  const { tree, conflicts } = await threeWay(repository, main, tip, base);
  if (conflicts.length === 0) return commitTree(repository, tree, [tip, main], "Merge the work done in Cadre");
  throw new CadreError(
    "conflict",
    `The remote and the work in Cadre have both changed ${conflicts.slice(0, 10).join(", ")}. Merge Cadre's main (from ${workBranch} or a clone of the hub) into the remote's branch yourself, then fetch again.`,
  );
}

/** Work that began before a forced push would bring back what that removed. It is refused once, so that a person looks. */
export async function refuseRevivalOnce(repository: string, branch: string): Promise<void> {
  const dropped = await commitAt(repository, droppedRef);
  const work = dropped && (await commitAt(repository, `refs/heads/${branch}`));
  if (!dropped || !work) return;
  const began = await sharedBase(repository, work, dropped);
  const warnedRef = `refs/upstream/warned/${branch}`;
  if (!began || (await isAncestor(repository, began, mainRef))) return;
  if ((await commitAt(repository, warnedRef)) === began) return;
  await git(repository, ["update-ref", warnedRef, began]);
  throw new CadreError(
    "conflict",
    "The remote's history was rewritten after this task began, so its changes may bring back what was removed. Read the diff first: Resume delivers it as it is.",
  );
}
