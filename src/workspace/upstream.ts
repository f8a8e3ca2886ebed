import { git } from "./git.ts";
import { advanceMain, type Candidate } from "./merge.ts";
import type { Repositories } from "./repositories.ts";

export type Delivery = { projectId: string; branch: string; title: string; summary: string; candidate: Candidate };

/** `moved` means that `main` has changed since the merge was worked out. `proposed` is a pull request's address. */
export type Delivered = { outcome: "merged" } | { outcome: "moved" } | { outcome: "proposed"; url: string };

/** The only way that `main` moves. */
export class Upstream {
  readonly #repositories: Repositories;

  constructor({ repositories }: { repositories: Repositories }) {
    this.#repositories = repositories;
  }

  /** Brings `main` up to date, before new work starts and before finished work is merged. Gives the repository's path. */
  refresh(projectId: string): Promise<string> {
    return this.#repositories.open(projectId);
  }

  /** It may be called again for the same work, after a crash or a Resume. A `CadreError` blocks the task with its message. */
  async deliver({ projectId, candidate }: Delivery): Promise<Delivered> {
    const repository = await this.#repositories.open(projectId);
    return this.#repositories.oneAtATime(projectId, async () => {
      if (!(await advanceMain(repository, candidate))) return { outcome: "moved" };
      // Each checkpoint adds a pack. This does nothing until there are many, and the merge stands whatever it does.
      await git(repository, ["gc", "--auto", "--quiet"]).catch(() => {});
      return { outcome: "merged" };
    });
  }
}
