import { CadreError } from "../protocol/errors.ts";
import { workBranch } from "../protocol/repositories.ts";
import { headOfMain } from "./checkpoints.ts";
import { commitAt, commitTree, git, isAncestor, treeOf } from "./git.ts";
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

const followsDefaultKey = "cadre.followsDefault";

/** Only a default branch that goes is taken to have been renamed. Work for any other must never land on the default. */
export async function setFollowsDefault(repository: string, follows: boolean): Promise<void> {
  await git(repository, ["config", followsDefaultKey, String(follows)]);
}

export const followsDefault = async (repository: string): Promise<boolean> =>
  (await git(repository, ["config", "--get", followsDefaultKey], { allow: [1] })) !== "false";

const sharedBase = (repository: string, one: string, other: string): Promise<string> =>
  git(repository, ["merge-base", one, other], { allow: [1] });

/** No work has begun here, so nothing depends on the first, empty commit. */
async function isUntouched(repository: string): Promise<boolean> {
  const commits = await git(repository, ["rev-list", "--max-count=2", "--branches"]);
  const branches = await git(repository, ["for-each-ref", "--count=2", "--format=%(refname)", "refs/heads"]);
  return !commits.includes("\n") && branches === mainRef;
}

/** A remote that `isNew` has rewritten nothing: it may simply be behind the one before. */
type Arrival = { isNew: boolean };

/** The tip that was last taken in, if the remote has gone back on it, by a forced push or by being another branch. */
async function abandonedFor(repository: string, tip: string, { isNew }: Arrival): Promise<string | undefined> {
  const taken = isNew ? undefined : await commitAt(repository, takenRef);
  return taken && !(await isAncestor(repository, taken, tip)) ? taken : undefined;
}

/**
 * Brings the remote's tip into `main`, which loses nothing that only the hub has. Says whether `main` moved.
 * `delivered` is the tip of the branch on which Cadre's work gathers, if there is one.
 */
export async function takeIn(
  repository: string,
  tip: string,
  { delivered, ...arrival }: Arrival & { delivered?: string },
): Promise<boolean> {
  const [main, taken] = await Promise.all([headOfMain(repository), commitAt(repository, takenRef)]);
  if (tip === taken) return false;
  const isRelated = Boolean(await sharedBase(repository, main, tip));
  if (!isRelated && taken) {
    throw new CadreError(
      "conflict",
      "The remote has no history in common with this project. Connect an empty or related repository, or start a new project from this one.",
    );
  }
  const abandoned = await abandonedFor(repository, tip, arrival);
  const hasNothingOfItsOwn = isRelated ? await isAncestor(repository, main, tip) : await isUntouched(repository);
  const next = abandoned
    ? await carryOver(repository, { main, tip, abandoned, delivered })
    : hasNothingOfItsOwn
      ? tip
      : await join(repository, main, tip);
  const updates = [`update ${mainRef} ${next} ${main}`, `update ${takenRef} ${tip}`];
  if (abandoned) updates.push(`update ${droppedRef} ${main}`);
  await git(repository, ["update-ref", "--stdin"], { input: `${updates.join("\n")}\n` });
  return next !== main;
}

/** Whether `main` has changes of its own to files, which the remote's tip lacks. */
export async function isAheadOf(repository: string, tip: string, arrival: Arrival): Promise<boolean> {
  const base = await abandonedFor(repository, tip, arrival);
  const { tree, conflicts } = await threeWay(repository, tip, await headOfMain(repository), base);
  return conflicts.length > 0 || tree !== (await treeOf(repository, tip));
}

/** For commits that people have added to the branch that Cadre delivers to. */
export async function mergeIn(repository: string, tip: string): Promise<boolean> {
  const main = await headOfMain(repository);
  const next = (await isAncestor(repository, main, tip)) ? tip : await join(repository, main, tip);
  if (next !== main) await git(repository, ["update-ref", mainRef, next, main]);
  return next !== main;
}

async function join(repository: string, main: string, tip: string): Promise<string> {
  if (await isAncestor(repository, tip, main)) return main;
  return commitTree(repository, await combined(repository, main, tip), [tip, main], "Merge the work done in Cadre");
}

type Parting = { main: string; tip: string; abandoned: string; delivered?: string };

/** The hub's own changes go on top of the tip without their history, or the next push would publish what was abandoned. */
async function carryOver(repository: string, { main, tip, abandoned, delivered }: Parting): Promise<string> {
  const tree = await combined(repository, main, tip, abandoned);
  // A push is never forced, so what has been delivered to a branch that still exists must stay an ancestor.
  const pushed = delivered && (await sharedBase(repository, main, delivered));
  const parents = pushed && !(await isAncestor(repository, pushed, tip)) ? [tip, pushed] : [tip];
  const isSame = parents.length === 1 && tree === (await treeOf(repository, tip));
  return isSame ? tip : commitTree(repository, tree, parents, "Carry over the work done in Cadre");
}

async function combined(repository: string, main: string, tip: string, base?: string): Promise<string> {
  const { tree, conflicts } = await threeWay(repository, main, tip, base);
  if (conflicts.length === 0) return tree;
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
    "The remote's history was rewritten, or another branch chosen, after this task began, so its changes may bring back what was removed. Read the diff first: Resume delivers it as it is.",
  );
}
