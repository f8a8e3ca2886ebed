import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { NewAgent, NewProject, Project, ProjectChange } from "../protocol/org.ts";
import type { Prisma } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Store, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { toAgent } from "./agents.ts";
import { headquartersKey, requireProject, visibleProjects } from "./directory.ts";
import { changeProjectRow } from "./project-row.ts";
import { ceo } from "./roles.ts";
import { templates } from "./templates.ts";

function toProject({ key, name, agents }: Project): Project {
  return { key, name, agents: agents.map(toAgent) };
}

export async function insertProject(
  tx: Tx,
  fields: Omit<Prisma.ProjectCreateManyInput, "id">,
  roster: NewAgent[],
): Promise<string> {
  const projectId = newId();
  await tx.db.project.createMany({ data: { id: projectId, ...fields } });
  await tx.db.agent.createMany({
    data: roster.map((role, position) => ({ id: newId(), projectId, position, ...role })),
  });
  tx.emit({ type: "changed", resource: "project", id: fields.key, projectId });
  return projectId;
}

export async function ensureHeadquarters(store: Store): Promise<void> {
  await store.write(async (tx) => {
    if (await tx.db.project.findUnique({ where: { key: headquartersKey } })) return;
    await insertProject(tx, { key: headquartersKey, name: "Headquarters", template: "headquarters" }, [ceo]);
  });
}

export function requireFounder(actor: Actor): void {
  requireContributor(actor, "create a project");
  if (actor.role === "channel")
    throw new CadreError(
      "forbidden",
      "A channel cannot set up projects. File the task with no project, and it goes to the channel's own.",
    );
}

/** `alongside` is part of the same write, so that the project is never seen without what it adds. */
type Making = { once?: string; alongside?(tx: Tx, projectId: string): Promise<void> };

/** Makes a project with its roster. Its repository is made on first use. */
export function createProject(
  store: Store,
  actor: Actor,
  input: NewProject,
  { once, alongside }: Making = {},
): Promise<Project> {
  requireFounder(actor);
  const { key, template = "software" } = input;
  const name = storable(input.name);
  return store.write(
    async (tx) => {
      const holder = await tx.db.project.findUnique({ where: { key } });
      if (holder?.trashedAt)
        throw new CadreError(
          "conflict",
          `The key ${key} belongs to a project in the Trash. Restore that, have an admin delete it for good, or pick another key.`,
        );
      if (holder) throw new CadreError("conflict", `The key ${key} is taken. Use that project, or pick another key.`);
      const { review, reviewer, agents } = templates[template];
      const projectId = await insertProject(tx, { key, name, template, review, reviewer }, agents);
      await tx.db.membership.createMany({ data: { projectId, personId: actor.id } });
      await alongside?.(tx, projectId);
      return toProject({ key, name, agents: agents.map((role) => ({ ...role, enabled: true })) });
    },
    { once },
  );
}

export async function listProjects(store: Store, actor: Actor): Promise<Project[]> {
  return (await visibleProjects(store, actor)).map(toProject);
}

export async function getProject(store: Store, actor: Actor, key: string): Promise<Project> {
  return toProject(await requireProject(store, actor, key));
}

/** The key stays, since every task is named by it. */
export async function renameProject(
  store: Store,
  actor: Actor,
  key: string,
  { name }: ProjectChange,
): Promise<Project> {
  requireContributor(actor, "rename a project");
  const project = await requireProject(store, actor, key);
  await store.write((tx) => changeProjectRow(tx, project, { name: storable(name) }));
  return getProject(store, actor, key);
}
