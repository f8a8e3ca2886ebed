import { randomBytes } from "node:crypto";
import type { GitHub } from "../connections/github.ts";
import type { GitHubRepository } from "../connections/github-repository.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { PullRequest, Remote } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import { clip } from "../store/text.ts";
import { commitTree, isAncestor, treeOf } from "../workspace/git.ts";
import type { Connection, Remotes } from "../workspace/remotes.ts";
import { threeWay } from "../workspace/three-way.ts";
import type { Delivery } from "../workspace/upstream.ts";

export type PullRequestContext = { store: Store; remotes: Remotes; github: GitHub };

/** `commit` is the work together with the branch's `tip`, with the `conflicts` marked. */
export type Clash = { commit: string; tip: string; conflicts: string[] };

const mostBodyBytes = 60_000;

export async function apiOf({ remotes, github }: PullRequestContext, remote: Remote): Promise<GitHubRepository> {
  const { projectId, location, apiUrl } = remote;
  const token = (await remotes.credentialOf(projectId))?.token;
  if (!apiUrl || !token) throw new CadreError("invalid", "The project has no token for GitHub any more. Add one.");
  return github.repository({ location, apiUrl, token });
}

/** An agent's words are posted in a person's name, so they call on nobody. */
const harmless = (text: string): string => maskKeys(text).replace(/(?<![\w`/])@(?=[\w-]+(?![\w/-]))/g, "@\u2060");

/** Pushes the work to the task's branch and sees that a pull request is open for it. It can be repeated at any point. */
export async function proposePullRequest(ctx: PullRequestContext, to: Connection, delivery: Delivery): Promise<string> {
  const { store } = ctx;
  const { remote, link } = to;
  const { projectId, candidate, title, summary } = delivery;
  const api = await apiOf(ctx, remote);
  const key = delivery.branch.replace(/^task\//, "");
  const { id: taskId } = await store.read.task.findUniqueOrThrow({ where: { key } });

  let row = await store.read.pullRequest.findUnique({ where: { taskId } });
  const earlier = row && (await (row.isOpen && row.number ? api.pull(row.number) : api.pullFrom(row.branch)));
  if (!row || earlier?.merged_at) {
    // A key can come round again, in another hub or after a deletion, and must not meet an old branch.
    const branch = `cadre/${key}-${randomBytes(3).toString("hex")}`;
    row = await store.write(async ({ db }) => {
      await db.pullRequest.deleteMany({ where: { taskId } });
      return db.pullRequest.create({ data: { taskId, projectId, branch, known: candidate.commit } });
    });
  }
  const save = (data: Partial<PullRequest>): Promise<unknown> =>
    store.write(({ db }) => db.pullRequest.updateMany({ where: { taskId }, data }));

  // A pull request needs a branch to go into, which an empty repository lacks.
  if (!earlier && !(await link.fetch(remote.branch))) await link.push(candidate.main, remote.branch);
  await save({ ...(await updateBranch(to, row, delivery)), isOpen: true });

  const body = `${harmless(clip(summary, mostBodyBytes))}\n\n---\nOpened by Cadre for ${key}. Comments from people with write access, and failed checks, go back to its agent.`;
  const pull =
    earlier?.state === "open"
      ? earlier
      : await api.open({ title: harmless(title), body, head: row.branch, base: remote.branch });
  await save({ number: pull.number });
  return pull.html_url;
}

/** Adds the work to the branch as one more commit, keeping whatever people have pushed there. */
async function updateBranch(to: Connection, row: PullRequest, delivery: Delivery): Promise<Partial<PullRequest>> {
  const { link } = to;
  const { repository } = link;
  const { candidate, title, summary } = delivery;
  const tip = await link.fetch(row.branch);
  let pushed = candidate.commit;
  if (tip) {
    const { tree, conflicts } = await threeWay(repository, candidate.commit, tip, row.known);
    const parents = (await isAncestor(repository, candidate.main, tip)) ? [tip] : [tip, candidate.main];
    const isSame = parents.length === 1 && tree === (await treeOf(repository, tip));
    pushed = isSame ? tip : await commitTree(repository, tree, parents, `${title}\n\n${summary}`);
    if (conflicts.length > 0) return { clash: JSON.stringify({ commit: pushed, tip, conflicts } satisfies Clash) };
  }
  try {
    if (pushed !== tip) await link.push(pushed, row.branch);
  } catch (error) {
    if ((await link.fetch(row.branch)) === tip) throw error;
    throw new CadreError("provider_failed", `Someone else keeps pushing to ${row.branch}.`);
  }
  return { pushed, known: candidate.commit, clash: null };
}
