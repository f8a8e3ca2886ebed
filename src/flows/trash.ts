import { isDeepStrictEqual } from "node:util";
import { requireContributor } from "../access/rights.ts";
import { authorOf } from "../chat/messages.ts";
import { stopWork } from "../chat/stopping.ts";
import { headquartersKey, type ProjectWithRoster, requireProject, trashedProjects } from "../org/directory.ts";
import { changeProjectRow } from "../org/project-row.ts";
import { getProject } from "../org/projects.ts";
import type { Actor } from "../protocol/access.ts";
import type { Author } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { type Contents, describeContents, type Project, type TrashedProject } from "../protocol/org.ts";
import { actionsFor } from "../protocol/task-moves.ts";
import type { Prisma } from "../store/generated/client.ts";
import { definePreference } from "../store/preferences.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { stop } from "../tasks/actions.ts";
import { closeRun } from "../tasks/runs.ts";
import { reread } from "../tasks/status.ts";

/** The ids of the projects that are partly deleted for good. */
export const beingErased = definePreference<string[]>("erasing", "project", []);

const chatsOf = (projectId: string): Prisma.ConversationWhereInput => ({
  kind: { in: ["stream", "room", "app", "channel", "thread", "delegate"] },
  projectId,
});

/** A socket hears nothing of a project that it cannot see, so this goes to everyone, and names none. */
export function announceTrash(tx: Tx): void {
  tx.emit({ type: "changed", resource: "project", id: "trash" });
  tx.emit({ type: "changed", resource: "task", id: "trash" });
}

export async function contentsOf(db: Db, { id: projectId }: { id: string }): Promise<Contents> {
  return {
    tasks: await db.task.count({ where: { projectId } }),
    documents: await db.document.count({ where: { projectId } }),
    chats: await db.conversation.count({ where: { ...chatsOf(projectId), lastSeq: { gt: 0 } } }),
    agents: await db.agent.count({ where: { projectId, removedAt: null } }),
  };
}

export async function getContents(store: Store, actor: Actor, key: string): Promise<Contents> {
  return contentsOf(store.read, await requireProject(store, actor, key));
}

function requirePerson(actor: Actor, action: string): void {
  requireContributor(actor, action);
  if (actor.role === "channel") throw new CadreError("forbidden", `A channel cannot ${action}.`);
}

/** With `shown`, it is refused unless that is what would go: the person agreed to no more. */
export async function trashProject(
  store: Store,
  actor: Actor,
  key: string,
  { shown, once }: { shown?: Contents; once?: string } = {},
): Promise<void> {
  requirePerson(actor, "delete a project");
  if (key === headquartersKey) throw new CadreError("invalid", "HQ is the CEO's own, and cannot be deleted.");
  // A call that a crash cut off may have done its work, and then finds no project.
  if (once && (await store.read.once.findUnique({ where: { key: once } }))) return;
  const project = await requireProject(store, actor, key);
  await store.write(
    async (tx) => {
      if (!(await tx.db.project.count({ where: { id: project.id, trashedAt: null } }))) return;
      const contents = await contentsOf(tx.db, project);
      if (shown && !isDeepStrictEqual(shown, contents))
        throw new CadreError(
          "conflict",
          `Nothing was deleted: ${key} holds ${describeContents(contents)}, which is not what the person was shown.`,
        );
      const trashedAt = new Date();
      await stopEverything(tx, project.id, authorOf(actor));
      // A closed chat takes no message from any surface. The time tells Restore which to open again.
      await tx.db.conversation.updateMany({
        where: { ...chatsOf(project.id), closedAt: null },
        data: { closedAt: trashedAt },
      });
      await changeProjectRow(tx, project, { trashedAt });
      announceTrash(tx);
    },
    { once },
  );
}

/** A task that has not started stays in line, where nothing starts it. A merge that is under way finishes. */
async function stopEverything(tx: Tx, projectId: string, by: Author): Promise<void> {
  const atWork = await tx.db.task.findMany({
    where: { projectId, status: { in: ["running", "review"] } },
    select: { id: true },
    orderBy: { id: "asc" },
  });
  for (const row of atWork) {
    const task = await reread(tx, row);
    if (actionsFor(task).includes("stop")) await stop(tx, task, by);
  }
  const open = await tx.db.conversation.findMany({
    where: { OR: [chatsOf(projectId), { kind: "run", projectId }], closedAt: null },
    select: { id: true, role: true },
  });
  for (const { id, role } of open) await (role === "consult" ? closeRun(tx, id) : stopWork(tx, id));
}

/** The last to be deleted comes first. */
export async function listTrash(store: Store, actor: Actor): Promise<TrashedProject[]> {
  const erasing = await beingErased.get(store);
  const items = await Promise.all(
    (await trashedProjects(store, actor)).map(async (project) => ({
      key: project.key,
      name: project.name,
      trashedAt: (project.trashedAt as Date).toISOString(),
      contents: await contentsOf(store.read, project),
      erasing: erasing.includes(project.id),
    })),
  );
  return items.sort((a, b) => b.trashedAt.localeCompare(a.trashedAt));
}

export async function requireTrashed(store: Store, actor: Actor, key: string): Promise<ProjectWithRoster> {
  const project = (await trashedProjects(store, actor)).find((candidate) => candidate.key === key);
  if (!project) throw new CadreError("not_found", `There is no project ${key} in the Trash.`);
  return project;
}

/** What was stopped stays paused until it is resumed. What was waiting to start starts. */
export async function restoreProject(store: Store, actor: Actor, key: string): Promise<Project> {
  requirePerson(actor, "restore a project");
  const project = await requireTrashed(store, actor, key);
  await store.write(async (tx) => {
    if ((await beingErased.read(tx.db)).includes(project.id))
      throw new CadreError("conflict", `${key} is partly deleted for good, and cannot be restored.`);
    await tx.db.conversation.updateMany({
      where: { ...chatsOf(project.id), closedAt: project.trashedAt },
      data: { closedAt: null },
    });
    await changeProjectRow(tx, project, { trashedAt: null });
    announceTrash(tx);
  });
  return getProject(store, actor, key);
}
