import { isAdmin } from "../../access/rights.ts";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { Service, Sharing } from "../../protocol/services.ts";
import { cachedUntilChange } from "../../store/cache.ts";
import type { Service as Row } from "../../store/generated/client.ts";
import type { Db, Tx } from "../../store/store.ts";

/** A service without its list of tools, which may be large. */
export type ServiceRow = Omit<Row, "listing">;

export const slugOf = (name: string): string => name.trim().toLowerCase();

export const allServices = cachedUntilChange(
  "service",
  (db): Promise<ServiceRow[]> => db.service.findMany({ omit: { listing: true }, orderBy: { slug: "asc" } }),
);

export const announceService = (tx: Tx, id: string): void => tx.emit({ type: "changed", resource: "service", id });

/** Admins may look at anyone's service, turn it off and remove it. Only its owner does more. */
export async function requireService(db: Db, actor: Actor, id: string): Promise<ServiceRow> {
  const service = await db.service.findUnique({ where: { id }, omit: { listing: true } });
  if (service && (service.ownerId === actor.id || isAdmin(actor))) return service;
  throw new CadreError("not_found", "There is no such service.");
}

export async function requireOwnService(db: Db, actor: Actor, id: string): Promise<ServiceRow> {
  const service = await requireService(db, actor, id);
  if (service.ownerId === actor.id && actor.role !== "viewer") return service;
  throw new CadreError("forbidden", `Only the member who connected ${service.name} can do that.`);
}

function stateOf({ needsSignIn, problem, toolCount }: ServiceRow): Service["state"] {
  if (needsSignIn) return "sign_in";
  if (problem) return "failed";
  return toolCount === null ? "untested" : "working";
}

/** How a service is reached is shown only to those who may look at it. */
export async function describerOf(db: Db, actor: Actor, rows: ServiceRow[]): Promise<(row: ServiceRow) => Service> {
  const ids = [...new Set(rows.map(({ ownerId }) => ownerId))];
  const owners = await db.person.findMany({ where: { id: { in: ids } }, select: { id: true, name: true } });
  return (row) => ({
    id: row.id,
    name: row.name,
    owner: owners.find(({ id }) => id === row.ownerId)?.name ?? "Someone who has left",
    isMine: row.ownerId === actor.id,
    sharing: row.sharing as Sharing,
    state: stateOf(row),
    toolCount: row.toolCount ?? undefined,
    ...((row.ownerId === actor.id || isAdmin(actor)) && {
      address: row.address ?? undefined,
      command: row.command ?? undefined,
      problem: row.problem ?? undefined,
    }),
  });
}
