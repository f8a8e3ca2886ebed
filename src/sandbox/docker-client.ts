import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type Docker from "dockerode";
import { CadreError } from "../protocol/errors.ts";
import type { SandboxStatus } from "../protocol/sandbox.ts";

const pingTimeoutMs = 2000;
const callTimeoutMs = 60_000;

export const deadline = (ms = callTimeoutMs): { abortSignal: AbortSignal } => ({
  abortSignal: AbortSignal.timeout(ms),
});

/** For the calls that take no signal. */
export const inTime = <T>(call: Promise<T>): Promise<T> =>
  Promise.race([
    call,
    sleep(callTimeoutMs, undefined, { ref: false }).then(() => Promise.reject(new Error("Docker did not answer"))),
  ]);

/** Loads dockerode only when it is needed. It reads any `DOCKER_HOST` that is not a local socket by itself. */
export async function connectDocker(dockerHost: string | undefined): Promise<Docker> {
  const { default: Dockerode } = await import("dockerode");
  return new Dockerode(
    dockerHost?.startsWith("unix://") ? { socketPath: dockerHost.slice("unix://".length) } : undefined,
  );
}

export async function probeDocker(docker: Docker, dockerHost: string | undefined): Promise<SandboxStatus["docker"]> {
  try {
    await docker.listContainers({ limit: 1, abortSignal: AbortSignal.timeout(pingTimeoutMs) });
    return { state: "running" };
  } catch (error) {
    const onPath = (process.env.PATH ?? "")
      .split(delimiter)
      .some((dir) => ["docker", "docker.exe"].some((name) => existsSync(join(dir, name))));
    if (dockerHost || onPath) return { state: "stopped", problem: dockerProblem(error).message };
    return { state: "missing", problem: "Docker is not installed. Install it so that agents can build and test code." };
  }
}

/** Words a failed call to Docker for the person. */
export function dockerProblem(error: unknown): CadreError {
  if (error instanceof CadreError) return error;
  const { code, statusCode, message } = error as { code?: string; statusCode?: number; message: string };
  const orSwitch = "or switch to the built-in engine in Settings → Sandbox.";
  if (statusCode)
    return new CadreError(
      "sandbox_unavailable",
      `Docker could not start a sandbox: ${message.trim()}. Mend that, ${orSwitch}`,
    );
  if (code === "EACCES") {
    return new CadreError(
      "sandbox_unavailable",
      `This user may not use Docker. Add it to the docker group and restart Cadre, ${orSwitch}`,
    );
  }
  return new CadreError("sandbox_unavailable", `Docker is not running. Start it and try again, ${orSwitch}`);
}
