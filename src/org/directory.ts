import { projectRights } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { Agent, Project } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";

export const headquartersKey = "HQ";

/** `former` are the agents who have been removed, and whom old work still names. */
export type ProjectWithRoster = Project & { agents: Agent[]; former: Agent[] };

/** Every project by id, oldest first. Nearly every request needs it, and it seldom changes. */
const directory = cachedUntilChange("project", async (db) => {
  const projects = await db.project.findMany({
    include: { agents: { orderBy: { position: "asc" } } },
    orderBy: { id: "asc" },
  });
  return new Map<string, ProjectWithRoster>(
    projects.map(({ agents, ...project }) => [
      project.id,
      {
        ...project,
        agents: agents.filter(({ removedAt }) => !removedAt),
        former: agents.filter(({ removedAt }) => removedAt),
      },
    ]),
  );
});

/** For ids that come from stored rows, whose access was checked on the way in. It finds those in the Trash too. */
export async function projectById(store: Store, id: string): Promise<ProjectWithRoster> {
  const project = (await directory(store)).get(id);
  if (!project) throw new CadreError("not_found", "That project no longer exists.");
  return project;
}

/** Whether the project is still there, if only in the Trash. */
export const isKnown = async (store: Store, id: string): Promise<boolean> => (await directory(store)).has(id);

/** Whether the project is still there and out of the Trash. Nothing may be spent on one that is not. */
export async function isInUse(store: Store, id: string): Promise<boolean> {
  return (await directory(store)).get(id)?.trashedAt === null;
}

export function agentById(project: ProjectWithRoster, id: string | null): Agent {
  const agent = [...project.agents, ...project.former].find((candidate) => candidate.id === id);
  if (!agent) throw new CadreError("not_found", `That agent is no longer on ${project.key}.`);
  return agent;
}

/** Everyone may talk to the CEO, whether or not they can see HQ's board and files. */
export async function headquarters(store: Store): Promise<ProjectWithRoster> {
  const project = [...(await directory(store)).values()].find(({ key }) => key === headquartersKey);
  if (!project) throw new Error("HQ is made at start-up");
  return project;
}

async function projectsOf(store: Store, actor: Actor): Promise<ProjectWithRoster[]> {
  const hasRights = await projectRights(store.read, actor);
  return [...(await directory(store)).values()].filter(({ id }) => hasRights(id));
}

export async function visibleProjects(store: Store, actor: Actor): Promise<ProjectWithRoster[]> {
  return (await projectsOf(store, actor)).filter(({ trashedAt }) => !trashedAt);
}

export async function trashedProjects(store: Store, actor: Actor): Promise<ProjectWithRoster[]> {
  return (await projectsOf(store, actor)).filter(({ trashedAt }) => trashedAt);
}

/** A project that the actor may not see answers exactly as one that does not exist. */
export async function requireProject(store: Store, actor: Actor, key: string): Promise<ProjectWithRoster> {
  const project = (await visibleProjects(store, actor)).find((candidate) => candidate.key === key);
  if (!project) throw new CadreError("not_found", `There is no project ${key}.`);
  return project;
}

/** Without a handle, the agent who leads the project. */
export function requireAgent(project: ProjectWithRoster, handle?: string): Agent {
  const agent = project.agents.find((candidate) => !handle || candidate.handle === handle);
  if (agent?.enabled) return agent;
  const roster = project.agents.flatMap((candidate) => (candidate.enabled ? `@${candidate.handle}` : [])).join(", ");
  throw new CadreError(
    "invalid",
    `${agent ? `@${handle} is disabled` : `${project.key} has no @${handle}`}. Its roster is ${roster}.`,
  );
}
