import type { Logger } from "pino";
import { isInUse } from "../org/directory.ts";
import type { HubEvent } from "../protocol/events.ts";
import type { Store } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import type { Engines } from "./engines.ts";
import type { Pool } from "./pool.ts";

const concernsLeftovers = (event: HubEvent): boolean =>
  event.type === "changed" && (event.resource === "project" || (event.resource === "sandbox" && event.id === "engine"));

/**
 * A project in the Trash gives up its sandboxes, and one deleted for good its settings and images too.
 * Images that a new set-up command has put out of date go as well. Returns the way to stop.
 */
export function clearLeftovers(ctx: { store: Store; log: Logger; engines: Engines; pool: Pool }): () => Promise<void> {
  const { store, log, engines, pool } = ctx;
  return watchRows(ctx, concernsLeftovers, async () => {
    for (const place of pool.places) if (!(await isInUse(store, place.spec.projectId))) place.retire();
    const orphans = await store.read.$queryRaw<{ projectId: string }[]>`
      SELECT "projectId" FROM "SandboxSettings" WHERE "projectId" NOT IN (SELECT "id" FROM "Project")`;
    if (orphans.length > 0) await store.write(({ db }) => db.sandboxSettings.deleteMany({ where: { OR: orphans } }));
    // While Docker is stopped they stay, until the next change or start.
    await (await engines.current()).images?.collect().catch((err) => log.debug({ err }, "could not remove old images"));
  }).stop;
}
