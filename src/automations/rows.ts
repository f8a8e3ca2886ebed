import { isAdmin, personAudience, projectRights, requireContributor } from "../access/rights.ts";
import { agentById, headquartersKey, isInUse, type ProjectWithRoster } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { Definition } from "../protocol/automations.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Automation } from "../store/generated/client.ts";
import type { Db, Store, Tx } from "../store/store.ts";

/** A step as it is stored, so that it follows its agent and not a handle. */
export type StoredStep = { prompt: string; agentId?: string };

export const outOfTrash = { project: { trashedAt: null } };

export function announceAutomation(tx: Tx, { id, authorId }: Pick<Automation, "id" | "authorId">): void {
  tx.emit({ type: "changed", resource: "automation", id, audience: personAudience(authorId) });
}

export function definitionOf(row: Automation, project: ProjectWithRoster): Definition {
  const steps: StoredStep[] = JSON.parse(row.steps);
  return {
    project: project.key,
    title: row.title,
    steps: steps.map(({ prompt, agentId }) => ({ prompt, agent: agentId && agentById(project, agentId).handle })),
    cron: row.cron ?? undefined,
    at: row.at?.toISOString(),
    timeZone: row.timeZone,
    webhook: row.secretHash ? true : undefined,
    onTask: row.onTask ? JSON.parse(row.onTask) : undefined,
    app: row.app ?? undefined,
  };
}

export function requireMayAutomate(actor: Actor): void {
  requireContributor(actor, "have automations");
  if (actor.role === "channel")
    throw new CadreError("forbidden", "An automation acts for one person, so ask for it in a private chat.");
}

export const noSuchAutomation = (): CadreError => new CadreError("not_found", "There is no such automation.");

/** Its author's, even once they have left its project, so that they can still delete it. An admin reaches anyone's. */
export async function requireAutomation(store: Store, actor: Actor, id: string): Promise<Automation> {
  const row = await store.read.automation.findUnique({ where: { id } });
  if (row && (row.authorId === actor.id || isAdmin(actor)) && (await isInUse(store, row.projectId))) return row;
  throw noSuchAutomation();
}

/** It acts in its author's name, so nobody else can say what it does or set it off. */
export function requireAuthor(actor: Actor, { authorId }: Automation): void {
  if (actor.id !== authorId) throw new CadreError("forbidden", "Only the author of an automation can do that.");
}

/** Everyone may have automations at HQ, as they may have threads there. */
export async function requireAuthority(db: Db, actor: Actor, { id, key }: ProjectWithRoster): Promise<void> {
  requireMayAutomate(actor);
  if (key !== headquartersKey && !(await projectRights(db, actor))(id))
    throw new CadreError("forbidden", `You are no longer in ${key}.`);
}
