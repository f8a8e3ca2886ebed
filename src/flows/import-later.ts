import { isAdmin, isContributor, requireContributor } from "../access/rights.ts";
import { headquartersKey, requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { type RemoteInput, type Repository, workBranch } from "../protocol/repositories.ts";
import type { Remote } from "../store/generated/client.ts";
import type { PullRequestWatch } from "../tasks/pull-request-watch.ts";
import { headOfMain } from "../workspace/checkpoints.ts";
import { git } from "../workspace/git.ts";
import { isLocal } from "../workspace/remote-link.ts";
import type { Connection } from "../workspace/remotes.ts";
import { type ImportContext, importRemote, planRemote } from "./import-remote.ts";

// The remote of a project that already exists.

/** A member who brought their own repository and token can keep them in order. */
const mayChange = (actor: Actor, remote: Remote | undefined): boolean =>
  isAdmin(actor) || (isContributor(actor) && remote?.connectedBy === actor.id);

function requireChanger(actor: Actor, remote: Remote | undefined): void {
  if (!mayChange(actor, remote))
    throw new CadreError("forbidden", "Only an admin, or whoever connected it, can change a project's remote.");
}

export async function getRepository({ store, remotes }: ImportContext, actor: Actor, key: string): Promise<Repository> {
  const remote = await remotes.of((await requireProject(store, actor, key)).id);
  return {
    clonePath: `/git/${key}.git`,
    mayChange: mayChange(actor, remote),
    remote: remote
      ? {
          [isLocal(remote.location) ? "path" : "url"]: remote.location,
          branch: remote.branch,
          delivery: remote.delivery,
          apiUrl: remote.apiUrl ?? undefined,
          hasToken: remote.hasToken,
          findings: JSON.parse(remote.findings),
          fetchedAt: remote.fetchedAt.toISOString(),
          error: remote.error,
        }
      : null,
  };
}

async function requireNoPullRequests({ store }: ImportContext, projectId: string): Promise<void> {
  const open = await store.read.pullRequest.findMany({ where: { projectId, isOpen: true, number: { not: null } } });
  if (open.length === 0) return;
  const tasks = await store.read.task.findMany({ where: { id: { in: open.map(({ taskId }) => taskId) } }, take: 10 });
  throw new CadreError(
    "conflict",
    `Pull requests are open there, for ${tasks.map(({ key }) => key).join(", ")}. Merge them or cancel their tasks first.`,
  );
}

/** Connects a remote or changes it. It is tried first, and one that fails changes nothing. */
export async function setRemote(
  ctx: ImportContext,
  actor: Actor,
  key: string,
  input: RemoteInput,
): Promise<Repository> {
  const { store, remotes } = ctx;
  const { id: projectId } = await requireProject(store, actor, key);
  if (key === headquartersKey) throw new CadreError("invalid", "HQ has no remote. Start a project for the repository.");
  await remotes.exclusively(projectId, async (repository, to) => {
    requireChanger(actor, to?.remote);
    const before = to && { ...to.remote, credential: await remotes.credentialOf(projectId) };
    const plan = await planRemote(ctx, actor, input, before);
    const isElsewhere = plan.location !== before?.location;
    if (isElsewhere || plan.branch !== before.branch) await requireNoPullRequests(ctx, projectId);

    const link = remotes.link(repository, plan);
    const remote = { ...(await importRemote(ctx, link, plan, before)), projectId };
    await store.write(async (tx) => {
      if (isElsewhere) await remotes.forget(tx, projectId);
      await remotes.save(tx, remote, plan.credential);
    });
    if (isElsewhere || plan.delivery !== before.delivery) await sendEarlierWork(ctx, { remote, link });
  });
  return getRepository(ctx, actor, key);
}

/** Work that was finished before need not wait for the next task. If it cannot go now, it goes with that one. */
async function sendEarlierWork({ remotes }: ImportContext, to: Connection): Promise<void> {
  const { remote, link } = to;
  const main = await headOfMain(link.repository);
  if (remote.delivery === "none" || !(await git(link.repository, ["ls-tree", main]))) return;
  try {
    const tip = await link.fetch(remote.branch);
    if (tip === main || (tip && remote.delivery === "pull_request")) return;
    await link.push(main, remote.delivery === "branch" ? workBranch : remote.branch);
    await remotes.follow(to);
  } catch (error) {
    if (!(error instanceof CadreError)) throw error;
    await remotes.record(remote.projectId, { error: error.message });
  }
}

/** The files and their history stay in the hub, and the token is destroyed. */
export async function removeRemote(ctx: ImportContext, actor: Actor, key: string): Promise<void> {
  const { store, remotes } = ctx;
  const { id: projectId } = await requireProject(store, actor, key);
  await remotes.exclusively(projectId, async (_, to) => {
    requireChanger(actor, to?.remote);
    await requireNoPullRequests(ctx, projectId);
    await store.write((tx) => remotes.forget(tx, projectId));
  });
}

/** Fetches, and looks at the project's open pull requests. */
export async function fetchNow(
  ctx: ImportContext & { pullRequests: PullRequestWatch },
  actor: Actor,
  key: string,
): Promise<Repository> {
  requireContributor(actor, "fetch");
  const { id } = await requireProject(ctx.store, actor, key);
  if (!(await ctx.remotes.of(id))) throw new CadreError("conflict", `${key} has no remote to fetch from.`);
  await ctx.remotes.fetch(id);
  await ctx.pullRequests.lookNow(id);
  return getRepository(ctx, actor, key);
}
