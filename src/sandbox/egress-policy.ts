import { isAdmin, requireAdmin } from "../access/rights.ts";
import { requireProject } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { defaultEgress, type EgressChange, EgressPolicy, type EgressState } from "../protocol/egress.ts";
import type { Db, Store } from "../store/store.ts";
import type { Walls } from "./walls.ts";

export type EgressContext = { store: Store; walls: Walls };

export async function egressOf(db: Db, projectId: string): Promise<EgressPolicy> {
  const row = await db.egress.findUnique({ where: { projectId } });
  if (!row) return defaultEgress;
  return EgressPolicy.parse({
    mode: row.mode,
    hosts: JSON.parse(row.hosts),
    privateHosts: JSON.parse(row.privateHosts),
  });
}

export async function getEgress({ store, walls }: EgressContext, actor: Actor, key: string): Promise<EgressState> {
  const { id } = await requireProject(store, actor, key);
  return { ...(await egressOf(store.read, id)), everywhere: isAdmin(actor) ? [...walls.dialler.allowPrivate] : [] };
}

/** What is left out stays as it is. No agent has a tool for this. */
export async function changeEgress(
  ctx: EgressContext,
  actor: Actor,
  key: string,
  change: EgressChange,
): Promise<EgressState> {
  requireAdmin(actor, "change what a project's sandboxes may reach");
  const { id: projectId, key: id } = await requireProject(ctx.store, actor, key);
  await ctx.store.write(async (tx) => {
    const { mode, hosts, privateHosts } = { ...(await egressOf(tx.db, projectId)), ...change };
    const row = { projectId, mode, hosts: JSON.stringify(hosts), privateHosts: JSON.stringify(privateHosts) };
    await tx.db.egress.upsert({ where: { projectId }, create: row, update: row });
    tx.emit({ type: "changed", resource: "project", id, projectId });
  });
  return getEgress(ctx, actor, key);
}
