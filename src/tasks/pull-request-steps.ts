import { cadre } from "../chat/entries.ts";
import type { GitHubRepository, Pull } from "../connections/github-repository.ts";
import { CadreError } from "../protocol/errors.ts";
import { hasEnded, isHeld } from "../protocol/task-moves.ts";
import type { PullRequest, Task } from "../store/generated/client.ts";
import type { Tx } from "../store/store.ts";
import { commitTree, git, isAncestor } from "../workspace/git.ts";
import { prepareMerge } from "../workspace/merge.ts";
import type { Connection } from "../workspace/remotes.ts";
import { mainRef } from "../workspace/repositories.ts";
import { type Happening, logActivity } from "./activity.ts";
import { complete, queueForCheck, sendBack } from "./gates.ts";
import { apiOf, type Clash, type PullRequestContext } from "./pull-request.ts";
import { gatherFeedback } from "./pull-request-feedback.ts";
import { headOf, moveHead } from "./runs.ts";
import { block, reread } from "./status.ts";

export const awaitingPullRequest = { status: "review", stage: "pull_request" } as const;

type Look = PullRequestContext & Connection & { api: GitHubRepository; task: Task; row: PullRequest };

/** Looks at a task's pull request once, and moves the task on if there is cause. */
export async function followPullRequest(ctx: PullRequestContext, to: Connection, taskId: string): Promise<void> {
  const { store } = ctx;
  const task = await store.read.task.findUnique({ where: { id: taskId } });
  const row = await store.read.pullRequest.findUnique({ where: { taskId, isOpen: true } });
  if (!task || !row) return;
  const api = await apiOf(ctx, to.remote);
  const look = { ...ctx, ...to, api, task, row };
  const pull = await (row.number ? api.pull(row.number) : api.pullFrom(row.branch));

  if (hasEnded(task)) {
    if (pull?.state === "open") await api.close(pull.number);
    return store.write(async (tx) => {
      await tx.db.pullRequest.updateMany({ where: { taskId }, data: { isOpen: false } });
      if (!pull || (pull.state === "closed" && (!pull.merged_at || task.status === "done"))) return;
      const text = pull.merged_at ? "Its pull request had already been merged." : "Its pull request was closed.";
      await logActivity(tx, task, { kind: "change", author: cadre, text });
    });
  }
  if (!pull) return;
  if (isHeld(task)) return pull.merged_at ? settleHeld(look, pull) : undefined;
  if (pull.merged_at) return settleMerged(look, pull);
  if (pull.state === "closed") {
    const reason =
      "Its pull request was closed without being merged. Say what should change, resume to propose it again, or cancel it.";
    return ifWaiting(look, { isOpen: false }, (tx, fresh) => block(tx, fresh, reason));
  }
  return row.clash ? returnClash(look, JSON.parse(row.clash)) : passOnFeedback(look, pull);
}

/** The row changes with the task or not at all, which is why nothing is passed on twice, or lost. */
function ifWaiting(
  { store, task: { id, submitted } }: Look,
  data: Partial<PullRequest>,
  work: (tx: Tx, task: Task) => Promise<void>,
): Promise<void> {
  return store.write(async (tx) => {
    const task = await tx.db.task.findUnique({ where: { id, submitted, ...awaitingPullRequest } });
    if (!task) return;
    await tx.db.pullRequest.updateMany({ where: { taskId: id }, data });
    await work(tx, task);
  });
}

/** GitHub shows a push a moment after taking it, and never once the pull request has been merged. */
async function lacksLastPush({ link, row }: Look, { head }: Pull): Promise<boolean> {
  return row.pushed !== null && head.sha !== row.pushed && (await isAncestor(link.repository, head.sha, row.pushed));
}

async function settleMerged(look: Look, pull: Pull): Promise<void> {
  const { remotes, remote, link, row } = look;
  const ended = { isOpen: false };
  if (pull.base.ref !== remote.branch) {
    const reason = `Its pull request was merged into ${pull.base.ref}, so ${remote.branch} lacks the work. Resume when it has it, or to propose it again.`;
    return ifWaiting(look, ended, (tx, task) => block(tx, task, reason));
  }
  // First, so that the tasks which wait for this one start from a main that has it.
  await remotes.follow(look);
  const commit = pull.merge_commit_sha;
  if (!commit || !(await isAncestor(link.repository, commit, mainRef)))
    throw new CadreError("provider_failed", `A pull request has been merged, but ${remote.branch} does not show it.`);
  // What came too late for the merge goes into a new pull request.
  if (row.clash || (await lacksLastPush(look, pull))) return ifWaiting(look, ended, queueForCheck);

  const whole = await revertibleCommit(look, pull);
  await ifWaiting(look, ended, (tx, task) => complete(tx, task, whole));
}

/** People may merge what was set aside for failing its checks. It is done, unless it has work that was never pushed. */
async function settleHeld(look: Look, pull: Pull): Promise<void> {
  const { store, remotes, link, task } = look;
  await remotes.follow(look);
  const checkpoint = await headOf(store.read, task);
  const merge = checkpoint
    ? await prepareMerge(link.repository, { checkpoint, message: task.key, author: cadre.name })
    : null;
  const isAllIn = merge?.outcome === "merged" || merge?.outcome === "unchanged";
  const commit = isAllIn ? await revertibleCommit(look, pull) : undefined;
  await store.write(async (tx) => {
    const fresh = await reread(tx, task);
    if (!isHeld(fresh) || (await headOf(tx.db, fresh)) !== checkpoint) return;
    await tx.db.pullRequest.updateMany({ where: { taskId: task.id }, data: { isOpen: false } });
    if (isAllIn) await complete(tx, fresh, commit);
  });
}

/** After a rebase of several commits, no one commit holds the work. */
async function revertibleCommit({ link }: Look, pull: Pull): Promise<string | undefined> {
  const commit = pull.merge_commit_sha;
  if (!commit || !(await isAncestor(link.repository, commit, mainRef))) return undefined;
  const [parents, subject] = (await git(link.repository, ["log", "-1", "--format=%P%n%s", commit])).split("\n");
  return pull.commits === 1 || parents?.includes(" ") || subject?.includes(`#${pull.number}`) ? commit : undefined;
}

/** A checkpoint with that commit's files, from which the author goes on. */
const continuedFrom = ({ link, task }: Look, commit: string): Promise<string> =>
  commitTree(link.repository, commit, [task.submitted as string, commit], "Merge the pull request's branch");

async function returnClash(look: Look, { commit, tip, conflicts }: Clash): Promise<void> {
  const checkpoint = await continuedFrom(look, commit);
  const text = `It was pushed to your pull request's branch, and conflicts in: ${conflicts.slice(0, 50).join(", ")}`;
  await ifWaiting(look, { clash: null, known: tip }, async (tx, task) => {
    await moveHead(tx, task, checkpoint);
    await sendBack(tx, task, { kind: "conflict", author: cadre, text }, { counts: false });
  });
}

async function passOnFeedback(look: Look, pull: Pull): Promise<void> {
  const { api, link, row } = look;
  if (await lacksLastPush(look, pull)) return;
  const heard = new Set<string>(JSON.parse(row.heard));
  const { keys, comments, checks } = await gatherFeedback(api, pull, heard);
  const conflictKey = `conflict:${pull.head.sha}`;
  const hasConflict = pull.mergeable === false && !heard.has(conflictKey);
  if (hasConflict) keys.push(conflictKey);
  if (keys.length === 0) return;

  const news: Happening[] = [...checks, ...comments];
  const last = news.pop();
  const data = { heard: JSON.stringify([...heard, ...keys]) };
  // Merging afresh finds the conflict, and takes it to the author.
  if (!last) return ifWaiting(look, data, async (tx, task) => (hasConflict ? queueForCheck(tx, task) : undefined));

  // The comments are about the branch as it stands, so the author gets what people have pushed to it.
  const tip = await link.fetch(row.branch);
  const differs = tip && (await git(link.repository, ["diff-tree", "--name-only", row.known, tip]));
  const checkpoint = differs && (await continuedFrom(look, tip));
  await ifWaiting(look, checkpoint ? { ...data, known: tip } : data, async (tx, task) => {
    if (checkpoint) {
      await moveHead(tx, task, checkpoint);
      const text = "People have pushed to the pull request's branch, and their changes are now in the workspace.";
      news.unshift({ kind: "change", author: cadre, text });
    }
    for (const happening of news) await logActivity(tx, task, { ...happening, unread: true });
    // A person's say starts the counts again, and may well need no change. Checks alone must not go round for ever.
    const isPersons = comments.length > 0;
    const afresh = { rounds: 0, idleTurns: 0 };
    const renewed = isPersons ? await tx.db.task.update({ where: { id: task.id }, data: afresh }) : task;
    await sendBack(tx, renewed, last, { counts: !isPersons });
  });
}
