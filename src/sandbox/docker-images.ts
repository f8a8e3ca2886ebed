import { hash } from "node:crypto";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { isKnown, projectById } from "../org/directory.ts";
import { limits } from "../protocol/limits.ts";
import type { ImageBuild } from "../protocol/sandbox.ts";
import { unlessAborted } from "../store/patience.ts";
import type { Store } from "../store/store.ts";
import { deadline, dockerProblem, inTime } from "./docker-client.ts";
import { containerName, installationLabel } from "./docker-engine.ts";
import { DockerImage } from "./docker-image.ts";
import type { ProjectImages, Recipe, Setup, Waiting } from "./engine.ts";
import type { PackageJob } from "./packages.ts";
import { readSpecs } from "./specs.ts";

type Options = {
  docker: Docker;
  /** The installation's own. */
  image: DockerImage;
  installation: string;
  store: Store;
  log: Logger;
  onChange(): void;
  install(job: PackageJob): Promise<string>;
};

type Layer = "packages" | "setup";
type Build = {
  key: string;
  /** With the image's id, or null if it was stopped. */
  done: Promise<string | null>;
  detail: string;
  watchers: Set<Waiting["onProgress"]>;
  stop: AbortController;
};

/** `settings` digests what a person chose, and `key` also the image below and the files that went in. */
const labels = { project: "cadre.project", layer: "cadre.layer", settings: "cadre.settings", key: "cadre.key" };

const digest = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts));

function unlessStatus(...codes: number[]): (error: { statusCode?: number }) => undefined {
  return (error) => {
    if (!codes.includes(error.statusCode ?? 0)) throw error;
  };
}

/**
 * A project has at most two images, each under a fixed tag, with labels that say what it was made from.
 * Docker alone records them, so one that a person prunes is simply made again.
 */
export class DockerImages implements ProjectImages {
  readonly #options: Options;
  readonly #bases = new Map<string, DockerImage>();
  /** By project. */
  readonly #builds = new Map<string, Build>();
  readonly #failures = new Map<string, string>();
  /** Tags being written. Docker shows such an image without its tag for a moment, like one that is out of date. */
  readonly #committing = new Set<string>();
  readonly #closing = new AbortController();
  #hasLeftovers = false;

  constructor(options: Options) {
    this.#options = options;
    this.#bases.set(options.image.name, options.image);
  }

  async prepare(recipe: Recipe, setup: Setup | undefined, waiting: Waiting): ReturnType<ProjectImages["prepare"]> {
    if (!recipe.image && recipe.packages.length === 0 && !setup) return { isSetUp: false };
    try {
      const base = await this.#baseId(recipe, waiting);
      const image = recipe.packages.length > 0 ? await this.#withPackages(base, recipe, waiting) : base;
      if (!image) return this.prepare((await readSpecs(this.#options.store))(recipe.projectId), setup, waiting);
      const cached = setup && (await this.#find(recipe, "setup", digest(image, setup)));
      return { image: cached?.Id ?? image, isSetUp: Boolean(cached) };
    } catch (error) {
      waiting.signal.throwIfAborted();
      throw dockerProblem(error);
    }
  }

  async keepSetup(sandboxId: string, from: string | undefined, recipe: Recipe, setup: Setup): Promise<void> {
    const key = digest(from, setup);
    try {
      if ((await this.#find(recipe, "setup", key)) || this.#committing.has(this.#tag(recipe, "setup"))) return;
      await this.#commit(sandboxId, recipe, { layer: "setup", key, settings: this.#settings(recipe, setup.command) });
    } catch (err) {
      this.#options.log.warn({ err }, "could not cache a set-up command's result");
    }
  }

  async status(recipe: Recipe): Promise<ImageBuild> {
    const base = await this.#base(recipe).status();
    if (base.state === "pulling")
      return { state: "building", detail: `Downloading ${base.name} (${Math.round(100 * (base.progress ?? 0))}%)` };
    if (base.state !== "ready") return { state: base.problem ? "failed" : "missing", detail: base.problem };
    const [build, failure] = [this.#builds.get(recipe.projectId), this.#failures.get(recipe.projectId)];
    if (build) return { state: "building", detail: build.detail };
    if (failure) return { state: "failed", detail: failure };

    const key = digest((await this.#inspect(base.name))?.Id, recipe.packages);
    if (recipe.packages.length > 0 && !(await this.#find(recipe, "packages", key))) return { state: "missing" };
    const cached = await this.#inspect(this.#tag(recipe, "setup"));
    return { state: "ready", setupCachedAt: cached && new Date(cached.Created).toISOString() };
  }

  async forget(projectId: string): Promise<void> {
    await this.#stopBuild(projectId);
    this.#failures.delete(projectId);
    for (const layer of ["setup", "packages"] as const) await this.#untag(this.#tag({ projectId }, layer));
    await this.#removeUntagged();
    this.#options.onChange();
  }

  async collect(): Promise<void> {
    const { store, onChange } = this.#options;
    for (const projectId of this.#builds.keys())
      if (!(await isKnown(store, projectId))) await this.#stopBuild(projectId);
    for (const { Labels, RepoTags } of await this.#list("false")) {
      const [projectId = "", layer] = [Labels[labels.project], Labels[labels.layer] as Layer];
      const tag = this.#tag({ projectId }, layer);
      // A tag that a person gave it is theirs.
      if (!RepoTags?.includes(tag)) continue;
      if (await isKnown(store, projectId)) {
        const command = layer === "setup" ? (await projectById(store, projectId)).setup : null;
        if (Labels[labels.settings] === this.#settings((await readSpecs(store))(projectId), command)) continue;
      }
      await this.#untag(tag);
      onChange();
    }
    await this.#removeUntagged();
  }

  async sandboxEnded(): Promise<void> {
    if (this.#hasLeftovers) await this.#removeUntagged();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const base of this.#bases.values()) base.close();
    await Promise.all([...this.#builds.keys()].map((projectId) => this.#stopBuild(projectId)));
  }

  #base({ image: name = this.#options.image.name }: Recipe): DockerImage {
    const { docker, onChange } = this.#options;
    const base =
      this.#bases.get(name) ?? new DockerImage(docker, name, onChange, "the image in the project's settings");
    this.#bases.set(name, base);
    return base;
  }

  async #baseId(recipe: Recipe, { signal, onProgress }: Waiting): Promise<string> {
    const base = this.#base(recipe);
    const present = await this.#inspect(base.name);
    if (present) return present.Id;
    await base.pull(signal, onProgress);
    return (await inTime(this.#options.docker.getImage(base.name).inspect())).Id;
  }

  /** One build serves all who wait, and ends when the last of them does. Null if a change of settings overtook it. */
  async #withPackages(base: string, recipe: Recipe, { signal, onProgress }: Waiting): Promise<string | null> {
    const key = digest(base, recipe.packages);
    const made = await this.#find(recipe, "packages", key);
    if (made) return made.Id;
    AbortSignal.any([signal, this.#closing.signal]).throwIfAborted();
    const build = this.#builds.get(recipe.projectId) ?? this.#build(base, recipe, key);
    build.watchers.add(onProgress);
    onProgress(build.detail);
    const image = await unlessAborted(build.done, signal).finally(() => {
      build.watchers.delete(onProgress);
      if (build.watchers.size === 0) build.stop.abort();
    });
    return build.key === key ? image : null;
  }

  #build(image: string, recipe: Recipe, key: string): Build {
    const { install, onChange } = this.#options;
    const { projectId } = recipe;
    const stop = new AbortController();
    const done = install({
      ...recipe,
      image,
      signal: stop.signal,
      onProgress(detail) {
        build.detail = detail;
        for (const watcher of build.watchers) watcher(detail);
        onChange();
      },
      keep: (sandboxId) =>
        this.#commit(sandboxId, recipe, { layer: "packages", key, settings: this.#settings(recipe) }),
    })
      .catch((error) => {
        if (stop.signal.aborted) return null;
        this.#failures.set(projectId, dockerProblem(error).message);
        throw error;
      })
      .finally(() => {
        this.#builds.delete(projectId);
        onChange();
      });
    const build: Build = { key, done, stop, detail: "Installing system packages", watchers: new Set() };
    this.#failures.delete(projectId);
    this.#builds.set(projectId, build);
    onChange();
    return build;
  }

  async #stopBuild(projectId: string): Promise<void> {
    const build = this.#builds.get(projectId);
    build?.stop.abort();
    await build?.done.catch(() => {});
  }

  async #commit(
    sandboxId: string,
    recipe: Recipe,
    { layer, key, settings }: { layer: Layer; key: string; settings: string },
  ): Promise<string> {
    const name = this.#tag(recipe, layer);
    const [repo, tag] = name.split(":");
    const Labels = {
      [labels.project]: recipe.projectId,
      [labels.layer]: layer,
      [labels.settings]: settings,
      [labels.key]: key,
    };
    const abortSignal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(limits.projectSandbox.buildMs)]);
    this.#committing.add(name);
    // A paused container could not see its stdin close, and would outlive a hub that died meanwhile.
    const { Id } = await this.#options.docker
      .getContainer(containerName(sandboxId))
      .commit({
        _query: { container: containerName(sandboxId), repo, tag, pause: false },
        _body: { Labels },
        abortSignal,
      })
      .finally(() => this.#committing.delete(name));
    this.#options.onChange();
    await this.#removeUntagged();
    return Id;
  }

  #settings({ image = this.#options.image.name, packages }: Recipe, command: string | null = null): string {
    return digest(image, packages, command);
  }

  #tag({ projectId }: { projectId: string }, layer: Layer): string {
    return `cadre-${digest(this.#options.installation, projectId).slice(0, 20)}:${layer}`;
  }

  #inspect(name: string): Promise<Docker.ImageInspectInfo | undefined> {
    return inTime(this.#options.docker.getImage(name).inspect()).catch(unlessStatus(404));
  }

  async #find(recipe: Recipe, layer: Layer, key: string): Promise<Docker.ImageInspectInfo | undefined> {
    const image = await this.#inspect(this.#tag(recipe, layer));
    return image?.Config.Labels?.[labels.key] === key ? image : undefined;
  }

  #list(dangling: "true" | "false"): Promise<Docker.ImageInfo[]> {
    const label = [`${installationLabel}=${this.#options.installation}`, labels.project];
    return this.#options.docker.listImages({ filters: { label, dangling: [dangling] }, ...deadline() });
  }

  /** An image that is in use only loses its tag. */
  async #untag(tag: string): Promise<void> {
    await inTime(this.#options.docker.getImage(tag).remove({ force: true })).catch(unlessStatus(404));
  }

  async #removeUntagged(): Promise<void> {
    this.#hasLeftovers = true;
    const untagged = await this.#list("true");
    if (this.#committing.size > 0) return;
    let inUse = 0;
    for (const { Id } of untagged) {
      await inTime(this.#options.docker.getImage(Id).remove()).catch((error) => {
        unlessStatus(404, 409)(error);
        inUse++;
      });
    }
    this.#hasLeftovers = inUse > 0;
  }
}
