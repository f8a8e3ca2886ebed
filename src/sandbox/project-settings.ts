import { isDeepStrictEqual } from "node:util";
import { projectAudience, requireAdmin } from "../access/rights.ts";
import { requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { ProjectSandbox, SandboxSettingsChange } from "../protocol/sandbox.ts";
import type { Store } from "../store/store.ts";
import { dockerProblem } from "./docker-client.ts";
import type { Engines } from "./engines.ts";
import type { Pool } from "./pool.ts";
import { readSpecs, toSettings } from "./specs.ts";

type Context = { store: Store; engines: Engines; pool: Pool };

const MiB = 2 ** 20;

export async function getProjectSandbox(
  { store, engines }: Context,
  actor: Actor,
  key: string,
): Promise<ProjectSandbox> {
  const { id: projectId } = await requireProject(store, actor, key);
  const { kind, images } = await engines.current();
  const { memoryBytes, cpus, processes } = limits.sandbox;
  const answers = images && (await engines.status()).docker.state === "running";
  return {
    ...toSettings(await store.read.sandboxSettings.findUnique({ where: { projectId } })),
    engine: kind,
    defaults: { image: engines.defaultImage, memoryMiB: memoryBytes / MiB, cpus, processes },
    build: answers ? await images.status((await readSpecs(store))(projectId)).catch(() => undefined) : undefined,
  };
}

/** Work under way keeps the sandbox that it has. */
export async function changeProjectSandbox(
  ctx: Context,
  actor: Actor,
  key: string,
  change: SandboxSettingsChange,
): Promise<ProjectSandbox> {
  const { id: projectId } = await requireProject(ctx.store, actor, key);
  requireAdmin(actor, "change a project's sandbox");
  if (change.memoryMiB) await requireMemory(ctx, change.memoryMiB);
  const { before, after } = await ctx.store.write(async (tx) => {
    const before = toSettings(await tx.db.sandboxSettings.findUnique({ where: { projectId } }));
    const after = { ...before, ...change, packages: [...new Set(change.packages ?? before.packages)].sort() };
    const row = { ...after, projectId, packages: JSON.stringify(after.packages) };
    await tx.db.sandboxSettings.upsert({ where: { projectId }, create: row, update: row });
    tx.emit({ type: "changed", resource: "sandbox", id: key, projectId });
    return { before, after };
  });
  if (!isDeepStrictEqual(before, after)) ctx.pool.retire(projectId);
  // The settings are saved whether or not Docker answers. Its next sandbox makes the image, or says why it cannot.
  if (before.image !== after.image || !isDeepStrictEqual(before.packages, after.packages))
    await remake(ctx, projectId).catch(() => {});
  return getProjectSandbox(ctx, actor, key);
}

/** Drops the project's cached images, so that packages are installed and the set-up command runs afresh. */
export async function rebuildProjectSandbox(ctx: Context, actor: Actor, key: string): Promise<ProjectSandbox> {
  const { id: projectId } = await requireProject(ctx.store, actor, key);
  requireAdmin(actor, "rebuild a project's image");
  ctx.pool.retire(projectId);
  await remake(ctx, projectId).catch((error) => {
    throw dockerProblem(error);
  });
  return getProjectSandbox(ctx, actor, key);
}

/** The image is made by starting a sandbox, so that the pool and the allowance have their say and a bad name shows at once. */
async function remake({ store, engines, pool }: Context, projectId: string): Promise<void> {
  const { images } = await engines.current();
  await images?.forget(projectId);
  const { image, packages } = (await readSpecs(store))(projectId);
  if (images && (image || packages.length > 0))
    await pool.prewarm({ projectId, audience: projectAudience(projectId), lane: "chat" });
}

async function requireMemory({ engines }: Context, memoryMiB: number): Promise<void> {
  const engine = await engines.current();
  const bytes = engine.images && (await engine.memoryBytes().catch(() => undefined));
  if (bytes && memoryMiB * MiB > bytes)
    throw new CadreError("invalid", `memoryMiB: Docker has only ${Math.floor(bytes / MiB)} MiB`);
}
