import { existsSync, renameSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { newId } from "../store/ids.ts";
import { git } from "./git.ts";

export const mainRef = "refs/heads/main";

/** Where a project's repository is, or would be. Unlike opening it, this makes none. */
export const repositoryPath = (dataDir: string, projectId: string): string =>
  join(dataDir, "repositories", `${projectId}.git`);

/** Each project's bare repository, made on first use. */
export class Repositories {
  readonly #dataDir: string;
  readonly #drafts: string;
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
    this.#drafts = join(dataDir, "repositories", "drafts");
  }

  /** The repository's path. */
  async open(projectId: string): Promise<string> {
    const path = repositoryPath(this.#dataDir, projectId);
    if (existsSync(path)) return path;
    return this.oneAtATime(projectId, async () => {
      if (!existsSync(path)) this.adopt(await this.draft(), projectId);
      return path;
    });
  }

  /** A repository that belongs to no project yet. Its `main` has one empty commit, so that every branch has a base. */
  async draft(): Promise<string> {
    const draft = join(this.#drafts, newId());
    await mkdir(draft, { recursive: true, mode: 0o700 });
    await git(draft, ["init", "--bare", "--initial-branch=main", "--template="]);
    const root = await git(draft, ["commit-tree", await git(draft, ["mktree"]), "-m", "Start the project"]);
    await git(draft, ["update-ref", mainRef, root]);
    return draft;
  }

  adopt(draft: string, projectId: string): void {
    renameSync(draft, repositoryPath(this.#dataDir, projectId));
  }

  /** Without a path, every draft: those that a crash left behind. */
  discardDraft(draft: string = this.#drafts): Promise<void> {
    return rm(draft, { recursive: true, force: true, maxRetries: 5 });
  }

  oneAtATime<T>(projectId: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#queues.get(projectId) ?? Promise.resolve()).then(work, work);
    this.#queues.set(projectId, result);
    return result;
  }
}
