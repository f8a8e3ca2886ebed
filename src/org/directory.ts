import { projectSight } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import { cachedUntilChange } from "../store/cache.ts";
import type { Agent, Project } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";

export const headquartersKey = "HQ";

export type ProjectWithRoster = Project & { agents: Agent[] };

/** Every project by id, oldest first. Nearly every request needs it, and it seldom changes. */
const directory = cachedUntilChange("project", async (db) => {
  const projects = await db.project.findMany({
    include: { agents: { orderBy: { position: "asc" } } },
    orderBy: { id: "asc" },
  });
  return new Map<string, ProjectWithRoster>(projects.map((project) => [project.id, project]));
});

/** For ids that come from stored rows, whose access was checked on the way in. */
export async function projectById(store: Store, id: string): Promise<ProjectWithRoster> {
  const project = (await directory(store)).get(id);
  if (!project) throw new CadreError("not_found", "That project no longer exists.");
  return project;
}

export function agentById(project: ProjectWithRoster, id: string | null): Agent {
  const agent = project.agents.find((candidate) => candidate.id === id);
  if (!agent) throw new CadreError("not_found", `That agent is no longer on ${project.key}.`);
  return agent;
}

/** Everyone may talk to the CEO, whether or not they can see HQ's board and files. */
export async function headquarters(store: Store): Promise<ProjectWithRoster> {
  const project = [...(await directory(store)).values()].find(({ key }) => key === headquartersKey);
  if (!project) throw new Error("HQ is made at start-up");
  return project;
}

export async function visibleProjects(store: Store, actor: Actor): Promise<ProjectWithRoster[]> {
  const sees = await projectSight(store.read, actor);
  return [...(await directory(store)).values()].filter(({ id }) => sees(id));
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
