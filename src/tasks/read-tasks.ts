import { isInAudience } from "../access/rights.ts";
import { costByConversation } from "../meter/ledger.ts";
import { agentById, projectById, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { List } from "../protocol/common.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Activity, ActivityRange, TaskDetail } from "../protocol/tasks.ts";
import type { Diff } from "../protocol/workspace.ts";
import type { Task } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { diffBetween } from "../workspace/diff.ts";
import type { FilesContext } from "../workspace/project-files.ts";
import { mainRef } from "../workspace/repositories.ts";
import { readActivity } from "./activity.ts";
import { headOf } from "./runs.ts";
import { presentTask, presentTasks } from "./summaries.ts";

const mostDependantsShown = 200;

/** A task that the actor may not see answers exactly as one that does not exist. */
export async function requireTask(store: Store, actor: Actor, key: string): Promise<Task> {
  const row = await store.read.task.findUnique({ where: { key } });
  if (row && (await visibleProjects(store, actor)).some(({ id }) => id === row.projectId)) return row;
  throw new CadreError("not_found", `There is no task ${key}.`);
}

async function costWithSubtasks(db: Db, { id }: Task): Promise<number> {
  const [total] = await db.$queryRaw<{ micros: bigint | null }[]>`
    WITH RECURSIVE family("id") AS (
      SELECT "id" FROM "Task" WHERE "id" = ${id} UNION ALL SELECT t."id" FROM "Task" t JOIN family f ON t."parentId" = f."id")
    SELECT SUM("costMicros") AS micros FROM "Charge" WHERE "conversationId" IN (
      SELECT "conversationId" FROM "Run" WHERE "taskId" IN (SELECT "id" FROM family))`;
  return Number(total?.micros ?? 0);
}

async function originFor(db: Db, actor: Actor, { originId }: Task): Promise<TaskDetail["origin"]> {
  const origin = originId && (await db.conversation.findUnique({ where: { id: originId } }));
  if (!origin || origin.kind === "run" || !(await isInAudience(db, actor, origin.audience))) return null;
  return { conversationId: origin.id, title: origin.title };
}

export async function getTask(store: Store, actor: Actor, key: string): Promise<TaskDetail> {
  const db = store.read;
  const { id, projectId } = await requireTask(store, actor, key);
  const project = await projectById(store, projectId);
  // The status is read first, so that the runs and costs are never older than it.
  const task = await presentTask(db, { id });
  const row = await db.task.findUniqueOrThrow({
    where: { id },
    include: { runs: { include: { conversation: true }, orderBy: { id: "asc" } } },
  });
  const costs = await costByConversation(
    db,
    row.runs.map(({ conversationId }) => conversationId),
  );
  const runs = row.runs.map(({ id, conversation }) => ({
    id,
    conversationId: conversation.id,
    agent: agentById(project, conversation.agentId).handle,
    role: conversation.role ?? ("work" as const),
    closed: Boolean(conversation.closedAt),
    costMicros: costs.get(conversation.id) ?? 0,
    createdAt: conversation.createdAt.toISOString(),
  }));
  const costMicros = runs.reduce((sum, run) => sum + run.costMicros, 0);
  const hasSubtasks = task.subtasks.total > 0;
  return {
    ...task,
    description: row.description,
    author: JSON.parse(row.author),
    attachments: JSON.parse(row.attachments ?? "[]"),
    summary: row.summary,
    runs,
    children: hasSubtasks ? await presentTasks(db, { where: { parentId: id } }) : [],
    prerequisites: await presentTasks(db, { where: { key: { in: task.dependsOn } } }),
    dependants: await presentTasks(db, {
      where: { waitsFor: { some: { prerequisiteId: id } } },
      take: mostDependantsShown,
    }),
    origin: await originFor(db, actor, row),
    costMicros,
    totalCostMicros: hasSubtasks ? await costWithSubtasks(db, row) : costMicros,
  };
}

export async function listActivity(
  store: Store,
  actor: Actor,
  key: string,
  range: ActivityRange,
): Promise<List<Activity>> {
  return readActivity(store.read, { taskId: (await requireTask(store, actor, key)).id }, range);
}

/** What the task put on `main`, or until then what its last checkpoint would. With `at`, what that commit would. */
export async function getTaskDiff(ctx: FilesContext, actor: Actor, key: string, at?: string): Promise<Diff> {
  const task = await requireTask(ctx.store, actor, key);
  if (at && at !== task.submitted) throw new CadreError("conflict", `${key} has been handed in again since.`);
  const head = task.commit ?? at ?? (await headOf(ctx.store.read, task));
  if (!head) return { files: [], truncated: false };
  return diffBetween(await ctx.repositories.open(task.projectId), task.commit ? `${task.commit}^` : mainRef, head);
}
