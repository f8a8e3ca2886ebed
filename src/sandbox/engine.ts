import type { Duplex } from "node:stream";
import type { EngineKind, ImageBuild } from "../protocol/sandbox.ts";

/** A runner that has been started, and the stdio on which it listens. */
export type Launched = {
  channel: Duplex;
  /** The last of what it wrote to stderr, to explain a failure to start. */
  errors(): string;
  remove(): Promise<void>;
};

export type SandboxLimits = { memoryBytes: number; cpus: number; processes: number };

export type Waiting = { signal: AbortSignal; onProgress(activity: string): void };

export type Launch = Waiting & {
  id: string;
  /** The engine has defaults for these. */
  image?: string;
  limits?: SandboxLimits;
  /** Only for installing packages. No agent's command ever runs in such a sandbox. */
  asRoot?: boolean;
};

/** What a project's image is made from. Without `image`, it is the installation's. */
export type Recipe = { projectId: string; image?: string; packages: string[] };

/** A project's set-up command, and a digest of the files that it depends on. */
export type Setup = { command: string; inputs: string };

/** Images that outlive a sandbox: a project's packages, and on top of them its set-up command's result. */
export type ProjectImages = {
  /** The image to start from, made first if need be. `isSetUp` when it already holds the result of `setup`. */
  prepare(recipe: Recipe, setup: Setup | undefined, waiting: Waiting): Promise<{ image?: string; isSetUp: boolean }>;
  /** Keeps a sandbox's files as they stand, for those that will want the same `setup`. It never fails. */
  keepSetup(sandboxId: string, from: string | undefined, recipe: Recipe, setup: Setup): Promise<void>;
  status(recipe: Recipe): Promise<ImageBuild>;
  /** Drops a project's images, so that they are made again. */
  forget(projectId: string): Promise<void>;
  /** Removes the images that no longer match their project, or whose project is gone. */
  collect(): Promise<void>;
  /** One that was in use when it went out of date can go now. */
  sandboxEnded(): Promise<void>;
};

/** An engine starts the runner somewhere closed. Failures are `sandbox_unavailable`, with a remedy. */
export type Engine = {
  kind: EngineKind;
  /** The memory of the machine on which sandboxes run. */
  memoryBytes(): Promise<number>;
  /** What a sandbox uses now, or null if the engine cannot tell. */
  memoryUsedBy(id: string): Promise<number | null>;
  launch(launch: Launch): Promise<Launched>;
  /** An engine without images takes none of a project's settings. */
  images?: ProjectImages;
};
