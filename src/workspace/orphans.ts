import type { Logger } from "pino";
import type { HubEvent } from "../protocol/events.ts";
import type { Store } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import type { Remotes } from "./remotes.ts";

const concernsProjects = (event: HubEvent): boolean => event.type === "changed" && event.resource === "project";

/** A project that is deleted for good takes its token with it. Returns the way to stop. */
export function forgetOrphanedRemotes(ctx: { store: Store; log: Logger; remotes: Remotes }): () => Promise<void> {
  const { store, remotes } = ctx;
  return watchRows(ctx, concernsProjects, async () => {
    const orphans = await store.read.$queryRaw<{ projectId: string }[]>`
      SELECT "projectId" FROM "Remote" WHERE "projectId" NOT IN (SELECT "id" FROM "Project")`;
    for (const { projectId } of orphans) await store.write((tx) => remotes.forget(tx, projectId));
  }).stop;
}
