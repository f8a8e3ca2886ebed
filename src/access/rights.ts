import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Db } from "../store/store.ts";

export const isAdmin = ({ role }: Actor): boolean => role === "owner" || role === "admin";

export const isContributor = ({ role }: Actor): boolean => role !== "viewer";

/** `action` completes "Only an admin can …". */
export function requireAdmin(actor: Actor, action: string): void {
  if (!isAdmin(actor)) throw new CadreError("forbidden", `Only an admin can ${action}.`);
}

/** `action` completes "A viewer cannot …". */
export function requireContributor(actor: Actor, action: string): void {
  if (!isContributor(actor)) throw new CadreError("forbidden", `A viewer cannot ${action}.`);
}

/** A test of project ids that knows nothing of the Trash. It is for callers that have the project's row, and saves an admin a query. */
export async function projectRights(db: Db, actor: Actor): Promise<(projectId: string) => boolean> {
  if (isAdmin(actor)) return () => true;
  const memberships = await db.membership.findMany({ where: { personId: actor.id } });
  const ids = new Set(memberships.map(({ projectId }) => projectId));
  return (projectId) => ids.has(projectId);
}

/** A test of project ids: admins see every project, and others those that they belong to. Nobody sees into the Trash. */
export async function projectSight(db: Db, actor: Actor): Promise<(projectId: string) => boolean> {
  const hasRights = await projectRights(db, actor);
  const trashed = await db.project.findMany({ where: { trashedAt: { not: null } }, select: { id: true } });
  return (projectId) => hasRights(projectId) && !trashed.some(({ id }) => id === projectId);
}

export const personAudience = (personId: string): string => `person:${personId}`;
export const isPrivateAudience = (audience: string): boolean => audience.startsWith("person:");
export const projectAudience = (projectId: string): string => `project:${projectId}`;
export const channelAudience = (channelId: string): string => `channel:${channelId}`;
/** A room is an audience of its own, open to the people of its project. */
export const roomAudience = (projectId: string, roomId: string): string => `room:${projectId}:${roomId}`;

/** What is private to one person is private from admins too. */
export function audienceSight(
  actor: Actor,
  seesProject: (projectId: string) => boolean,
): (audience: string) => boolean {
  return (audience) => {
    const [kind, id = ""] = audience.split(":");
    if (kind === "channel") return id === actor.id || isAdmin(actor);
    return kind === "person" ? id === actor.id : (kind === "project" || kind === "room") && seesProject(id);
  };
}

export async function isInAudience(db: Db, actor: Actor, audience: string, sight = projectSight): Promise<boolean> {
  return audience === personAudience(actor.id) || audienceSight(actor, await sight(db, actor))(audience);
}
