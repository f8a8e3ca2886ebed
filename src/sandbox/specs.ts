import { limits } from "../protocol/limits.ts";
import type { SandboxSettings } from "../protocol/sandbox.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { SandboxSettings as Row } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import type { Recipe, SandboxLimits } from "./engine.ts";

/** A project's settings, with the default limits filled in. */
export type Spec = Recipe & { limits: SandboxLimits };

export function toSettings(row: Row | null | undefined): SandboxSettings {
  const { image = null, memoryMiB = null, cpus = null, processes = null, packages = "[]" } = row ?? {};
  return { image, memoryMiB, cpus, processes, packages: JSON.parse(packages) };
}

const rows = cachedUntilChange(
  "sandbox",
  async (db) => new Map((await db.sandboxSettings.findMany()).map((row) => [row.projectId, row])),
);

export async function readSpecs(store: Store): Promise<(projectId: string) => Spec> {
  const byProject = await rows(store);
  return (projectId) => {
    const { image, memoryMiB, cpus, processes, packages } = toSettings(byProject.get(projectId));
    return {
      projectId,
      image: image ?? undefined,
      packages,
      limits: {
        memoryBytes: memoryMiB ? memoryMiB * 2 ** 20 : limits.sandbox.memoryBytes,
        cpus: cpus ?? limits.sandbox.cpus,
        processes: processes ?? limits.sandbox.processes,
      },
    };
  };
}
