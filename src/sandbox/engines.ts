import { hash } from "node:crypto";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { requireAdmin } from "../access/rights.ts";
import type { HoursLedger } from "../meter/hours.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { EngineKind, SandboxStatus } from "../protocol/sandbox.ts";
import { definePreference } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";
import { builtinEngine } from "./builtin-engine.ts";
import { connectDocker, probeDocker } from "./docker-client.ts";
import { type DockerEngine, dockerEngine } from "./docker-engine.ts";
import { DockerImage } from "./docker-image.ts";
import { DockerImages } from "./docker-images.ts";
import type { Engine } from "./engine.ts";
import { installPackages } from "./packages.ts";
import type { Walls } from "./walls.ts";

type Choice = { engine: EngineKind; undecided: boolean };
export const chosenEngine = definePreference<Choice | null>("engine", "sandbox", null);

export type EngineOptions = {
  store: Store;
  log: Logger;
  hours: HoursLedger;
  walls: Walls;
  dataDir: string;
  runnersDir: string;
  installation: string;
  /** Set in the environment, it outranks the stored choice. */
  engine?: EngineKind;
  image: string;
  dockerHost?: string;
};

type DockerParts = { docker: Docker; image: DockerImage; images: DockerImages; engine: DockerEngine };

/** Which engine makes sandboxes. It is chosen at first run, and after that only a person changes it. */
export class Engines {
  readonly #options: EngineOptions;
  #docker: Promise<DockerParts> | undefined;
  #builtin: Promise<Engine> | undefined;
  #firstChoice: Promise<Choice> | undefined;

  constructor(options: EngineOptions) {
    this.#options = options;
  }

  /** The image of projects that name none. */
  get defaultImage(): string {
    return this.#options.image;
  }

  async kind(): Promise<EngineKind> {
    return (await this.#choice()).engine;
  }

  async current(): Promise<Engine> {
    if ((await this.kind()) === "docker") return (await this.#dockerParts()).engine;
    this.#builtin ??= builtinEngine(this.#options);
    return this.#builtin;
  }

  /** Clears what a crash left and starts fetching the image, so that the first task need not wait for either. */
  async prepare(): Promise<void> {
    if ((await this.current()).kind !== "docker") return;
    const { engine, image } = await this.#dockerParts();
    const warn = ({ message }: Error): void => this.#options.log.warn(message);
    await engine.sweep().then(async () => {
      if ((await image.status()).state !== "ready") image.pull().catch(warn);
    }, warn);
  }

  async status(): Promise<SandboxStatus> {
    const { docker, image } = await this.#dockerParts();
    const state = await probeDocker(docker, this.#options.dockerHost);
    return {
      ...(await this.#choice()),
      fixed: this.#options.engine !== undefined,
      docker: state,
      image: state.state === "running" ? await image.status() : { name: image.name, state: "unknown" },
    };
  }

  /** Sandboxes that are at work finish on the engine that made them. */
  async choose(actor: Actor, engine: EngineKind): Promise<SandboxStatus> {
    requireAdmin(actor, "change the sandbox engine");
    const { fixed, docker, engine: current } = await this.status();
    if (fixed && engine !== current)
      throw new CadreError("conflict", "CADRE_SANDBOX sets the engine. Unset it and restart Cadre to choose here.");
    if (engine === "docker" && docker.problem) throw new CadreError("sandbox_unavailable", docker.problem);
    await this.#options.store.write((tx) => chosenEngine.set(tx, { engine, undecided: false }));
    await this.prepare();
    return this.status();
  }

  async close(): Promise<void> {
    await (await this.#docker)?.images.close();
  }

  async #choice(): Promise<Choice> {
    const { engine, store } = this.#options;
    if (engine) return { engine, undecided: false };
    const stored = await chosenEngine.get(store);
    if (stored) return stored;
    this.#firstChoice ??= this.#chooseAtFirstRun();
    return this.#firstChoice;
  }

  async #chooseAtFirstRun(): Promise<Choice> {
    const { state } = await probeDocker((await this.#dockerParts()).docker, this.#options.dockerHost);
    const choice: Choice = { engine: state === "running" ? "docker" : "builtin", undecided: state === "stopped" };
    await this.#options.store.write((tx) => chosenEngine.set(tx, choice));
    return choice;
  }

  #dockerParts(): Promise<DockerParts> {
    const { store, dockerHost, dataDir } = this.#options;
    // A copy of the data folder is another installation, whose containers are not this one's to remove.
    const installation = `${this.#options.installation}-${hash("sha256", dataDir).slice(0, 8)}`;
    this.#docker ??= connectDocker(dockerHost).then((docker) => {
      const onChange = (): void => store.announce({ type: "changed", resource: "sandbox", id: "image" });
      const image = new DockerImage(docker, this.#options.image, onChange);
      const parts = { ...this.#options, docker, image, installation };
      const engine = dockerEngine(parts);
      const images = new DockerImages({
        ...parts,
        onChange,
        install: (job) => installPackages({ ...parts, engine }, job),
      });
      return { docker, image, images, engine: { ...engine, images } };
    });
    return this.#docker;
  }
}
