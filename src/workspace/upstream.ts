import { workBranch } from "../protocol/repositories.ts";
import { headOfMain } from "./checkpoints.ts";
import { markTaken, refuseRevivalOnce } from "./following.ts";
import { git, isAncestor } from "./git.ts";
import { advanceMain, type Candidate } from "./merge.ts";
import type { Connection, Remotes } from "./remotes.ts";
import { mainRef, type Repositories } from "./repositories.ts";

export type Delivery = { projectId: string; branch: string; title: string; summary: string; candidate: Candidate };

/** `moved` means that `main` has changed since the merge was worked out. `proposed` is a pull request's address. */
export type Delivered = { outcome: "merged" } | { outcome: "moved" } | { outcome: "proposed"; url: string };

export type UpstreamContext = {
  repositories: Repositories;
  remotes: Remotes;
  /** Opens or updates the work's pull request, and gives its address. */
  propose(to: Connection, delivery: Delivery): Promise<string>;
};

/** The only way that work reaches `main`. */
export class Upstream {
  readonly #ctx: UpstreamContext;

  constructor(ctx: UpstreamContext) {
    this.#ctx = ctx;
  }

  /** Brings `main` up to date, before new work starts and before finished work is merged. Gives the repository's path. */
  async refresh(projectId: string): Promise<string> {
    const { remotes, repositories } = this.#ctx;
    if (await remotes.of(projectId)) await remotes.patiently(() => remotes.fetch(projectId));
    return repositories.open(projectId);
  }

  /** It may be called again for the same work, after a crash or a Resume. A `CadreError` blocks the task with its message. */
  async deliver(delivery: Delivery): Promise<Delivered> {
    const { remotes } = this.#ctx;
    const { projectId, branch, candidate } = delivery;
    const attempt = (): Promise<Delivered> =>
      remotes.exclusively(projectId, async (repository, to) => {
        if (to && (await headOfMain(repository)) !== candidate.main) return { outcome: "moved" };
        if (to) await refuseRevivalOnce(repository, branch);
        const delivered = await this.#handOver(repository, to, delivery);
        // Each checkpoint adds a pack. This does nothing until there are many, and the merge stands whatever it does.
        await git(repository, ["gc", "--auto", "--quiet"]).catch(() => {});
        return delivered;
      });
    return (await remotes.of(projectId)) ? remotes.patiently(attempt) : attempt();
  }

  async #handOver(repository: string, to: Connection | undefined, delivery: Delivery): Promise<Delivered> {
    const { candidate } = delivery;
    if (to?.remote.delivery === "pull_request")
      return { outcome: "proposed", url: await this.#ctx.propose(to, delivery) };
    const isPushed = to && to.remote.delivery !== "none";
    const isMerged = await (isPushed ? this.#push(to, candidate) : advanceMain(repository, candidate));
    return { outcome: isMerged ? "merged" : "moved" };
  }

  /** The remote has the work before `main` does, so after a crash in between, the next fetch finds it merged. */
  async #push(to: Connection, candidate: Candidate): Promise<boolean> {
    const { remote, link } = to;
    const { repository } = link;
    try {
      await link.push(candidate.commit, remote.delivery === "branch" ? workBranch : remote.branch);
    } catch (error) {
      // Servers word a lost race in many ways, and an answer can be lost after the push took. The branch itself tells.
      await this.#ctx.remotes.follow(to).catch(() => {});
      if ((await headOfMain(repository)) === candidate.main) throw error;
      return isAncestor(repository, candidate.commit, mainRef);
    }
    await advanceMain(repository, candidate);
    if (remote.delivery === "main") await markTaken(repository, candidate.commit);
    return true;
  }
}
