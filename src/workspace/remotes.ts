import { setTimeout as sleep } from "node:timers/promises";
import { CadreError } from "../protocol/errors.ts";
import { type Finding, type GitCredential, workBranch } from "../protocol/repositories.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { Remote } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import type { Vault } from "../store/vault.ts";
import { followsDefault, mergeIn, takeIn } from "./following.ts";
import { type LinkOptions, type OpenRelay, RemoteLink } from "./remote-link.ts";
import type { Repositories } from "./repositories.ts";

export type RemotesContext = { store: Store; vault: Vault; repositories: Repositories; openRelay: OpenRelay };

/** A project's remote as it stands, and the way to it. */
export type Connection = { remote: Remote; link: RemoteLink };

const secretOf = (projectId: string): string => `remote:${projectId}`;

/** Every task that starts asks, and most projects have none. */
const allRemotes = cachedUntilChange(
  "project",
  async (db) => new Map((await db.remote.findMany()).map((remote) => [remote.projectId, remote])),
);

/** The pauses between tries, when a remote fails in a way that may pass. */
const backOffMs = [250, 1000, 4000];

/** The repositories outside Cadre that projects follow. */
export class Remotes {
  readonly #ctx: RemotesContext;
  readonly #closing = new AbortController();
  /** For each project, the fetch that has yet to begin. */
  readonly #due = new Map<string, Promise<void>>();

  constructor(ctx: RemotesContext) {
    this.#ctx = ctx;
  }

  /** Aborted when the hub stops. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  close(): void {
    this.#closing.abort();
  }

  async of(projectId: string): Promise<Remote | undefined> {
    return (await allRemotes(this.#ctx.store)).get(projectId);
  }

  async credentialOf(projectId: string): Promise<GitCredential | undefined> {
    const secret = await this.#ctx.vault.get(this.#ctx.store.read, secretOf(projectId));
    return secret ? JSON.parse(secret) : undefined;
  }

  link(repository: string, options: Omit<LinkOptions, "openRelay" | "signal">, signal?: AbortSignal): RemoteLink {
    return new RemoteLink(repository, {
      ...options,
      openRelay: this.#ctx.openRelay,
      signal: signal ? AbortSignal.any([signal, this.closing]) : this.closing,
    });
  }

  /** Runs `work` while nothing else fetches, pushes or moves `main`. It is given no connection if there is no remote. */
  async exclusively<T>(projectId: string, work: (repository: string, to?: Connection) => Promise<T>): Promise<T> {
    const { repositories } = this.#ctx;
    const repository = await repositories.open(projectId);
    return repositories.oneAtATime(projectId, async () => {
      const remote = await this.of(projectId);
      if (!remote) return work(repository);
      const credential = await this.credentialOf(projectId);
      return work(repository, { remote, link: this.link(repository, { location: remote.location, credential }) });
    });
  }

  /** Callers share a fetch that has not begun. One under way may have missed what they are after. */
  fetch(projectId: string): Promise<void> {
    const due =
      this.#due.get(projectId) ??
      this.exclusively(projectId, async (_, to) => {
        this.#due.delete(projectId);
        if (to) await this.follow(to);
      }).finally(() => this.#due.get(projectId) === due && this.#due.delete(projectId));
    this.#due.set(projectId, due);
    return due;
  }

  /** Fetches into `main` and records how that went. Only inside `exclusively`. */
  async follow({ remote, link }: Connection): Promise<void> {
    const { projectId } = remote;
    try {
      let { branch } = remote;
      let tip = await link.fetch(branch);
      if (!tip) {
        // It has been renamed, or the repository is still empty.
        branch = (await link.survey()).preferred ?? branch;
        if (branch !== remote.branch && !(await followsDefault(link.repository)))
          throw new CadreError("conflict", `The remote no longer has the branch ${remote.branch}. Choose another.`);
        if (branch !== remote.branch) tip = await link.fetch(branch);
      }
      const delivered = remote.delivery === "branch" ? await link.fetch(workBranch) : undefined;
      const tookIn = tip && (await takeIn(link.repository, tip, { isNew: false, delivered }));
      const mergedIn = delivered && (await mergeIn(link.repository, delivered));
      const findings = (JSON.parse(remote.findings) as Finding[]).filter(({ kind }) => kind !== "empty" || !tip);
      const fields = { branch, findings: JSON.stringify(findings), fetchedAt: new Date(), error: null };
      await this.record(projectId, fields, { filesChanged: Boolean(tookIn || mergedIn) });
    } catch (error) {
      if (error instanceof CadreError && !this.closing.aborted)
        await this.record(projectId, { error: storable(error.message) });
      throw error;
    }
  }

  async record(projectId: string, data: Partial<Remote>, { filesChanged = false } = {}): Promise<void> {
    await this.#ctx.store.write(async (tx) => {
      await tx.db.remote.updateMany({ where: { projectId }, data });
      await announce(tx, projectId, filesChanged);
    });
  }

  async save(tx: Tx, remote: Remote, credential: GitCredential | undefined): Promise<void> {
    const { projectId } = remote;
    await tx.db.remote.upsert({ where: { projectId }, create: remote, update: remote });
    if (credential) await this.#ctx.vault.put(tx, secretOf(projectId), JSON.stringify(credential));
    else await this.#ctx.vault.remove(tx, secretOf(projectId));
    await announce(tx, projectId, true);
  }

  async forget(tx: Tx, projectId: string): Promise<void> {
    await tx.db.remote.deleteMany({ where: { projectId } });
    await tx.db.pullRequest.deleteMany({ where: { projectId } });
    await this.#ctx.vault.remove(tx, secretOf(projectId));
    await announce(tx, projectId, false);
  }

  /** For work that nobody is watching, which a moment's outage should not block. Any failure left says what to do next. */
  async patiently<T>(work: () => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof CadreError)) throw error;
        const pauseMs = error.code === "provider_failed" && backOffMs[tries];
        if (!pauseMs) {
          const next = "No work is lost. The remote is in the project's settings; resume when it is in order.";
          throw new CadreError(error.code, `${error.message}\n\n${next}`);
        }
        await sleep(pauseMs, undefined, { signal: this.closing });
      }
    }
  }
}

async function announce(tx: Tx, projectId: string, filesChanged: boolean): Promise<void> {
  const project = await tx.db.project.findUnique({ where: { id: projectId }, select: { key: true } });
  if (!project) return;
  tx.emit({ type: "changed", resource: "project", id: project.key, projectId });
  if (filesChanged) tx.emit({ type: "changed", resource: "files", id: project.key, projectId });
}
