import { createProject, requireFounder } from "../org/projects.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { NewProject, Project } from "../protocol/org.ts";
import {
  type Importer,
  type ImportOptions,
  type ImportProgress,
  type RemoteInput,
  repositoryLimits,
} from "../protocol/repositories.ts";
import { type ImportContext, importRemote, planRemote } from "./import-remote.ts";

/** Starts projects from repositories. The history is fetched first, so an import that fails leaves nothing behind. */
export class Imports implements Importer {
  readonly #ctx: ImportContext;
  /** By the key that each will have. */
  readonly #underWay = new Map<string, ImportProgress & { actorId: string }>();

  constructor(ctx: ImportContext) {
    this.#ctx = ctx;
  }

  async start(
    actor: Actor,
    project: NewProject,
    source: RemoteInput,
    { signal, once }: ImportOptions,
  ): Promise<Project> {
    const { store, repositories, remotes } = this.#ctx;
    const { key } = project;
    requireFounder(actor);
    // A call that a crash cut off may have made the project, and is given it again.
    if (once && (await store.read.once.findUnique({ where: { key: once } })))
      return createProject(store, actor, project, { once });
    const plan = await planRemote(this.#ctx, actor, source);
    // Asked again when the project is made. This only saves a long wait for a refusal.
    if ((await store.read.project.count({ where: { key } })) > 0 || this.#underWay.has(key))
      throw new CadreError(
        "conflict",
        `The key ${key} is taken, by a project or by one in the Trash. Pick another key.`,
      );
    if (this.#underWay.size >= repositoryLimits.importsAtOnce)
      throw new CadreError("limit_reached", `${this.#underWay.size} imports are under way. Try again when one ends.`);

    const progress = { actorId: actor.id, receivedBytes: 0 };
    const onProgress = (bytes: number): void => {
      progress.receivedBytes = Math.max(bytes, progress.receivedBytes);
    };
    this.#underWay.set(key, progress);
    let draft: string | undefined;
    try {
      const repository = await repositories.draft();
      draft = repository;
      const remote = await importRemote(this.#ctx, remotes.link(repository, { ...plan, onProgress }, signal), plan);
      if (signal.aborted) throw new CadreError("conflict", "The import was called off.");
      return await createProject(store, actor, project, {
        once,
        async alongside(tx, projectId) {
          await remotes.save(tx, { ...remote, projectId }, plan.credential);
          repositories.adopt(repository, projectId);
        },
      });
    } finally {
      this.#underWay.delete(key);
      if (draft) await repositories.discardDraft(draft);
    }
  }

  progressOf(actor: Actor, key: string): ImportProgress {
    const progress = this.#underWay.get(key);
    if (progress?.actorId !== actor.id) throw new CadreError("not_found", `You are not importing ${key}.`);
    return { receivedBytes: progress.receivedBytes };
  }
}
