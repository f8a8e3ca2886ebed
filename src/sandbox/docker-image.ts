import { createInterface } from "node:readline";
import type Docker from "dockerode";
import { CadreError } from "../protocol/errors.ts";
import type { SandboxStatus } from "../protocol/sandbox.ts";

type PullEvent = {
  id?: string;
  status?: string;
  error?: string;
  progressDetail?: { current?: number; total?: number };
};

const pullTimeoutMs = 60 * 60_000;

/** An image from a registry, pulled once however many sandboxes wait for it. */
export class DockerImage {
  readonly name: string;
  readonly #docker: Docker;
  readonly #onChange: () => void;
  readonly #namedIn: string;
  readonly #watchers = new Set<(activity: string) => void>();
  readonly #closing = new AbortController();
  #pulling: Promise<void> | undefined;
  #percent = 0;
  #problem: string | undefined;

  constructor(docker: Docker, name: string, onChange: () => void, namedIn = "CADRE_SANDBOX_IMAGE") {
    this.#namedIn = namedIn;
    this.#docker = docker;
    this.name = name;
    this.#onChange = onChange;
  }

  async status(): Promise<SandboxStatus["image"]> {
    const { name } = this;
    if (this.#pulling) return { name, state: "pulling", progress: this.#percent / 100 };
    const present = await this.#docker
      .getImage(name)
      .inspect()
      .then(Boolean, () => false);
    return present
      ? { name, state: "ready" }
      : { name, state: this.#problem ? "failed" : "missing", problem: this.#problem };
  }

  /** Aborting `signal` ends this wait only: the download goes on for the next sandbox. */
  async pull(signal?: AbortSignal, onProgress: (activity: string) => void = () => {}): Promise<void> {
    signal?.throwIfAborted();
    this.#pulling ??= this.#download().finally(() => {
      this.#pulling = undefined;
      this.#onChange();
    });
    this.#watchers.add(onProgress);
    this.#report(this.#percent);
    const abandoned = new Promise<never>((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
    await Promise.race([this.#pulling, abandoned]).finally(() => this.#watchers.delete(onProgress));
  }

  close(): void {
    this.#closing.abort();
  }

  async #download(): Promise<void> {
    this.#percent = 0;
    this.#problem = undefined;
    const layers = new Map<string, { current: number; total: number }>();
    try {
      const abortSignal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(pullTimeoutMs)]);
      const input = await this.#docker.pull(this.name, { abortSignal });
      for await (const line of createInterface({ input })) {
        const {
          id = "",
          status,
          error,
          progressDetail: { current = 0, total = 0 } = {},
        }: PullEvent = JSON.parse(line || "{}");
        if (error) throw new Error(error);
        const layer = layers.get(id);
        if (status === "Downloading" && total > 0) layers.set(id, { current, total });
        else if (status === "Download complete" && layer) layer.current = layer.total;
        const sum = (field: "current" | "total"): number =>
          [...layers.values()].reduce((all, sizes) => all + sizes[field], 0);
        // Docker tells a layer's size only once it starts on it, so the share can fall. What is shown does not.
        const percent = Math.min(99, Math.floor((100 * sum("current")) / (sum("total") || 1)));
        if (percent > this.#percent) this.#report(percent);
      }
    } catch (error) {
      const cause = (error as Error).message.replace(/^\(HTTP code \d+\)[^-]*- /, "").trim();
      this.#problem = `The sandbox image ${this.name} is missing and could not be downloaded (${cause}). Check the network and ${this.#namedIn}, or switch to the built-in engine in Settings → Sandbox.`;
      throw new CadreError("sandbox_unavailable", this.#problem);
    }
  }

  #report(percent: number): void {
    this.#percent = percent;
    for (const watcher of this.#watchers) watcher(`Downloading the sandbox image (${percent}%)`);
    this.#onChange();
  }
}
