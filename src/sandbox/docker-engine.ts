import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Duplex, PassThrough } from "node:stream";
import type Docker from "dockerode";
import { limits } from "../protocol/limits.ts";
import { deadline, dockerProblem, inTime } from "./docker-client.ts";
import type { DockerImage } from "./docker-image.ts";
import type { Engine, Launch, Launched, SandboxLimits } from "./engine.ts";

export const installationLabel = "cadre.installation";

type Options = {
  docker: Docker;
  image: DockerImage;
  installation: string;
  runnersDir: string;
  limits?: Partial<SandboxLimits>;
};

const statsTimeoutMs = 3000;
/** What dpkg needs in order to give files to other users. */
const installingCapabilities = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETGID", "SETUID", "SETFCAP"];

export const containerName = (sandboxId: string): string => `cadre-${sandboxId}`;

export type DockerEngine = Engine & {
  /** Removes what an earlier run of this installation left, once, before any new container is made. */
  sweep(): Promise<void>;
};

export function dockerEngine({ docker, image, installation, runnersDir, limits: defaults }: Options): DockerEngine {
  const remove = (id: string): Promise<void> =>
    docker
      .getContainer(id)
      .remove({ force: true, v: true, ...deadline() })
      .catch((error) => {
        // Docker removes a container by itself when its runner exits, and may have been first.
        if (error.statusCode !== 404 && error.statusCode !== 409) throw error;
      });

  const prepare = untilItWorks(async () => {
    const strays = await docker.listContainers({
      all: true,
      filters: { label: [`${installationLabel}=${installation}`] },
      ...deadline(),
    });
    const [info, runner] = await Promise.all([
      inTime(docker.info()),
      readFile(join(runnersDir, "native.cjs"), "utf8"),
      ...strays.map(({ Id }) => remove(Id)),
    ]);
    return { runner, memoryBytes: info.MemTotal as number, cpus: info.NCPU as number };
  });

  async function create(launch: Launch): Promise<Docker.Container> {
    const { runner, cpus } = await prepare();
    const caps = { ...limits.sandbox, ...defaults, ...launch.limits };
    return docker.createContainer({
      name: containerName(launch.id),
      Image: launch.image ?? image.name,
      // The init's command line names neither Node nor the runner's words, so that no `pkill -f` matches it.
      Entrypoint: ["sh", "-c", 'exec "$CADRE_JS" -e "$CADRE_RUNNER"'],
      Cmd: [],
      Env: ["CADRE_JS=node", `CADRE_RUNNER=${runner}`],
      User: launch.asRoot ? "0:0" : "1000:1000",
      WorkingDir: "/",
      Labels: { [installationLabel]: installation },
      // With these, the runner's stdin closes when the hub dies; it exits, and the container is removed.
      OpenStdin: true,
      StdinOnce: true,
      HostConfig: {
        AutoRemove: true,
        Init: true,
        NetworkMode: "none",
        CapDrop: ["ALL"],
        CapAdd: launch.asRoot ? installingCapabilities : [],
        SecurityOpt: ["no-new-privileges"],
        Memory: caps.memoryBytes,
        MemorySwap: caps.memoryBytes,
        PidsLimit: caps.processes,
        NanoCpus: Math.round(Math.min(caps.cpus, cpus) * 1e9),
        // Otherwise Docker copies the whole channel to disk.
        LogConfig: { Type: "none", Config: {} },
      },
      ...deadline(),
    });
  }

  async function launch(wanted: Launch): Promise<Launched> {
    const container = await create(wanted).catch(async (error) => {
      // Any other image was there a moment ago, when the project's images were prepared.
      if (error.statusCode !== 404 || wanted.image) throw error;
      await image.pull(wanted.signal, wanted.onProgress);
      return create(wanted);
    });
    try {
      // Without `_body`, dockerode also sends these options as a body, which would land on the runner's stdin.
      const options = { hijack: true, _query: { stream: true, stdin: true, stdout: true, stderr: true }, _body: {} };
      const socket = (await inTime(container.attach(options))) as Duplex;
      const stdout = new PassThrough();
      const stderr = new PassThrough({ encoding: "utf8" });
      let errors = "";
      stderr.on("data", (text: string) => {
        errors = (errors + text).slice(-1000);
      });
      docker.modem.demuxStream(socket, stdout, stderr);
      const channel = Duplex.from({ readable: stdout, writable: socket }).on("error", () => {});
      socket.once("end", () => stdout.end());
      await container.start(deadline());
      return { channel, errors: () => errors, remove: () => remove(container.id) };
    } catch (error) {
      await remove(container.id).catch(() => {});
      throw error;
    }
  }

  /** As `docker stats` counts it: without the page cache that the kernel can take back. */
  async function memoryUsedBy(id: string): Promise<number | null> {
    const asked = { stream: false, "one-shot": true, ...deadline(statsTimeoutMs) } as const;
    const { usage, stats } = (await docker.getContainer(containerName(id)).stats(asked)).memory_stats;
    return usage ? usage - (stats.total_inactive_file ?? stats.inactive_file ?? 0) : null;
  }

  const worded = (error: unknown): never => {
    throw dockerProblem(error);
  };
  return {
    kind: "docker",
    sweep: () => prepare().then(() => {}, worded),
    memoryBytes: () => prepare().then(({ memoryBytes }) => memoryBytes, worded),
    memoryUsedBy: (id) => memoryUsedBy(id).catch(() => null),
    launch: (options) => launch(options).catch(worded),
  };
}

/** Remembers a success and forgets a failure, since Docker may be started later. */
function untilItWorks<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}
