import { LRUCache } from "lru-cache";
import { isAdmin, isContributor, isPrivateAudience, personAudience, projectRights } from "../../access/rights.ts";
import { headquarters, headquartersKey, isInUse, requireProject, visibleProjects } from "../../org/directory.ts";
import type { Actor } from "../../protocol/access.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { ServiceDetails, ServiceSwitch, ServiceTarget } from "../../protocol/services.ts";
import { cachedUntilChange } from "../../store/cache.ts";
import type { Conversation } from "../../store/generated/client.ts";
import type { Db, Store, Tx } from "../../store/store.ts";
import {
  allServices,
  announceService,
  describerOf,
  requireOwnService,
  requireService,
  type ServiceRow,
} from "./directory.ts";

/** Where an agent is at work, and on whose authority. */
export type Site = { conversation: Conversation; agentId: string; actorId: string };

type Target = { projectId: string; agentId?: string; threadId?: string };

const idsOf = ({ projectId, agentId, threadId }: Target): string[] =>
  [projectId, agentId, threadId].flatMap((id) => id ?? []);

const personOf = (db: Db, id: string): Promise<Actor | null> =>
  db.person.findUnique({ where: { id }, select: { id: true, name: true, role: true } });

async function worksOn(db: Db, actor: Actor | null, projectId: string): Promise<boolean> {
  return actor !== null && isContributor(actor) && (await projectRights(db, actor))(projectId);
}

/** A service carries its owner's authority, which they can lend only in a project that they still work on. */
async function mayUse(db: Db, actor: Actor, { ownerId, sharing }: ServiceRow, projectId: string): Promise<boolean> {
  if (ownerId === actor.id) return isContributor(actor);
  if (sharing === "me" || (actor.role === "channel" && sharing !== "channels")) return false;
  return (await worksOn(db, actor, projectId)) && worksOn(db, await personOf(db, ownerId), projectId);
}

/** Those that are on for the project, the agent or the thread, and that the actor may use. A subagent has its thread's. */
export async function servicesAt(store: Store, { conversation, agentId, actorId }: Site): Promise<ServiceRow[]> {
  const db = store.read;
  const { id, kind, projectId } = conversation;
  const sent = kind === "delegate" ? await db.delegate.findUnique({ where: { conversationId: id } }) : null;
  const targetId = { in: idsOf({ projectId, agentId, threadId: sent?.threadId ?? id }) };
  const on = new Set((await db.serviceUse.findMany({ where: { targetId } })).map(({ serviceId }) => serviceId));
  const actor = on.size > 0 && (await isInUse(store, projectId)) && (await personOf(db, actorId));
  const usable: ServiceRow[] = [];
  for (const service of await allServices(store))
    if (actor && on.has(service.id) && (await mayUse(db, actor, service, projectId))) usable.push(service);
  return usable;
}

/** A change of someone's rights raises no event here, so the names in a prompt may lag it by a minute. Calls never do. */
const lately = cachedUntilChange("service", async () => new LRUCache<string, ServiceRow[]>({ max: 1000, ttl: 60_000 }));

/** For a prompt. */
export async function servicesLatelyAt(store: Store, site: Site): Promise<ServiceRow[]> {
  if ((await allServices(store)).length === 0) return [];
  const cache = await lately(store);
  const key = `${site.conversation.id} ${site.agentId} ${site.actorId}`;
  const known = cache.get(key);
  if (known) return known;
  const services = await servicesAt(store, site);
  cache.set(key, services);
  return services;
}

/** Everyone may talk to the CEO, and so have their own services there. */
export const projectOrHeadquarters = (
  store: Store,
  actor: Actor,
  key = headquartersKey,
): ReturnType<typeof headquarters> =>
  key === headquartersKey ? headquarters(store) : requireProject(store, actor, key);

async function requireTarget(store: Store, actor: Actor, { project, agent, thread }: ServiceTarget): Promise<Target> {
  if (thread && !project && !agent) {
    const where = { id: thread, kind: "thread" as const, audience: personAudience(actor.id), isHidden: false };
    const row = await store.read.conversation.findUnique({ where });
    if (!row || !(await isInUse(store, row.projectId))) throw new CadreError("not_found", "There is no such thread.");
    return { projectId: row.projectId, agentId: row.agentId ?? undefined, threadId: row.id };
  }
  if (thread || !project) throw new CadreError("invalid", "Name a project, a project and an agent, or a thread.");
  const { id, agents } = await projectOrHeadquarters(store, actor, project);
  const agentId = agents.find(({ handle }) => handle === agent)?.id;
  if (agent && !agentId) throw new CadreError("not_found", `${project} has no @${agent}.`);
  return { projectId: id, agentId };
}

/** The actor's own services, and those of others that are on here for them. */
export async function listSwitches(store: Store, actor: Actor, named: ServiceTarget): Promise<ServiceSwitch[]> {
  const target = await requireTarget(store, actor, named);
  const ids = idsOf(target);
  const uses = await store.read.serviceUse.findMany({ where: { targetId: { in: ids } } });
  const services = await allServices(store);
  const describe = await describerOf(store.read, actor, services);
  const switches: ServiceSwitch[] = [];
  for (const service of services) {
    const onFor = ids.filter((id) => uses.some((use) => use.serviceId === service.id && use.targetId === id));
    const isMine = service.ownerId === actor.id;
    if (!isMine && !(onFor.length > 0 && (await mayUse(store.read, actor, service, target.projectId)))) continue;
    const wider = onFor.find((id) => id !== ids.at(-1));
    switches.push({
      ...describe(service),
      isOn: onFor.length > 0,
      through: wider === undefined ? undefined : wider === target.projectId ? "project" : "agent",
      maySwitch: !wider && (isMine ? isContributor(actor) : isAdmin(actor)),
    });
  }
  return switches;
}

export async function switchService(
  store: Store,
  actor: Actor,
  serviceId: string,
  { isOn, ...named }: ServiceTarget & { isOn: boolean },
): Promise<void> {
  const { projectId, agentId, threadId } = await requireTarget(store, actor, named);
  const use = { serviceId, targetId: threadId ?? agentId ?? projectId };
  await store.write(async (tx) => {
    await (isOn ? requireOwnService : requireService)(tx.db, actor, serviceId);
    await tx.db.serviceUse.deleteMany({ where: use });
    if (isOn) await tx.db.serviceUse.createMany({ data: { ...use, projectId, threadId } });
    announceService(tx, serviceId);
  });
}

export async function usesOf(store: Store, actor: Actor, serviceId: string): Promise<ServiceDetails["uses"]> {
  const projects = [await headquarters(store), ...(await visibleProjects(store, actor))];
  const uses = await store.read.serviceUse.findMany({ where: { serviceId, threadId: null } });
  return uses.flatMap(({ projectId, targetId }) => {
    const project = projects.find(({ id }) => id === projectId);
    const agent = project?.agents.find(({ id }) => id === targetId)?.handle;
    return project && (agent || targetId === projectId) ? { project: project.key, agent } : [];
  });
}

/** A fork begins with the services of its thread. */
export async function copyUses({ db }: Tx, from: string, threadId: string): Promise<void> {
  const uses = await db.serviceUse.findMany({ where: { targetId: from } });
  await db.serviceUse.createMany({ data: uses.map((use) => ({ ...use, targetId: threadId, threadId })) });
}

export async function forgetUses({ db }: Tx, targetId: string): Promise<void> {
  await db.serviceUse.deleteMany({ where: { targetId } });
}

/** Whoever works on a project can steer its runs, so there even a turn of the owner's may be doing another's bidding. */
export async function isOpenToOthers(db: Db, { sharing, ownerId }: ServiceRow, run: Conversation): Promise<boolean> {
  if (run.kind !== "run" || sharing !== "me") return false;
  const onProject = { role: { not: "viewer" as const }, memberships: { some: { projectId: run.projectId } } };
  const where = { id: { not: ownerId }, OR: [{ role: { in: ["owner" as const, "admin" as const] } }, onProject] };
  return (await db.person.findFirst({ where, select: { id: true } })) !== null;
}

/** Even a read tells a server its arguments, and a member may run their own. An admin chooses the model, which hears all. */
export async function isOverheard(db: Db, { ownerId }: ServiceRow, { audience }: Conversation): Promise<boolean> {
  if (!isPrivateAudience(audience) || audience === personAudience(ownerId)) return false;
  const owner = await personOf(db, ownerId);
  return !owner || !isAdmin(owner);
}
