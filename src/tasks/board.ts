import { tasksMatching } from "../knowledge/task-search.ts";
import { requireProject, visibleProjects } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { List } from "../protocol/common.ts";
import { groupBy } from "../protocol/grouping.ts";
import { hasEnded, priorities, taskStatuses } from "../protocol/task-moves.ts";
import type { Board, BoardFilter, Task, TaskFilter, TaskStatus } from "../protocol/tasks.ts";
import type { Prisma } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";
import { type CardRow, forCard, toTasks } from "./summaries.ts";

type Where = Prisma.TaskWhereInput;
type Order = {
  by: Prisma.TaskOrderByWithRelationInput[];
  /** What a cursor keeps besides the id, so that a page is right though its last task has since moved. */
  mark(row: CardRow): number;
  after(mark: number, id: string): Where;
};

const orders: Record<TaskFilter["order"], Order> = {
  newest: { by: [{ id: "desc" }], mark: () => 0, after: (_, id) => ({ id: { lt: id } }) },
  priority: {
    by: [{ priority: "desc" }, { id: "desc" }],
    mark: ({ priority }) => priority,
    after: (mark, id) => ({ priority: { lte: mark }, OR: [{ priority: { lt: mark } }, { id: { lt: id } }] }),
  },
  updated: {
    by: [{ updatedAt: "desc" }, { id: "desc" }],
    mark: ({ updatedAt }) => updatedAt.getTime(),
    after: (mark, id) => ({
      updatedAt: { lte: new Date(mark) },
      OR: [{ updatedAt: { lt: new Date(mark) } }, { id: { lt: id } }],
    }),
  },
};

const cardsInAColumn = 12;
const mostLabelsOffered = 200;

async function whereOf(store: Store, actor: Actor, filter: BoardFilter): Promise<Where> {
  const { project, assignee, priority, label, q } = filter;
  const projects =
    project === undefined ? await visibleProjects(store, actor) : [await requireProject(store, actor, project)];
  const projectIds = projects.map(({ id }) => id);
  // Naming every project would make the database sort all tasks, where an index has them in order.
  const seesAll = project === undefined && projects.length === (await store.read.project.count());
  const agents = projects.flatMap(({ agents }) => agents).filter(({ handle }) => handle === assignee);
  return {
    projectId: seesAll ? undefined : { in: projectIds },
    assigneeId: assignee === undefined ? undefined : { in: agents.map(({ id }) => id) },
    priority: priority && priorities.indexOf(priority),
    labels: label === undefined ? undefined : { some: { name: label } },
    AND: q ? await tasksMatching(store.read, projectIds, q) : undefined,
  };
}

type Paging = Pick<TaskFilter, "order" | "cursor" | "limit">;

async function pageOf(db: Db, where: Where, { order, cursor, limit }: Paging): Promise<List<Task>> {
  const { by, mark, after } = orders[order];
  const [marked, id] = cursor?.split(":") ?? [];
  const rows = await db.task.findMany({
    where: id ? { AND: [where, after(Number(marked), id)] } : where,
    orderBy: by,
    take: limit + 1,
    ...forCard,
  });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: await toTasks(db, rows.slice(0, limit)), next: last && `${mark(last)}:${last.id}` };
}

export async function listTasks(store: Store, actor: Actor, filter: Partial<TaskFilter>): Promise<List<Task>> {
  const { status, order = "newest", cursor, limit = 200 } = filter;
  return pageOf(store.read, { ...(await whereOf(store, actor, filter)), status }, { order, cursor, limit });
}

export async function getBoard(store: Store, actor: Actor, filter: BoardFilter): Promise<Board> {
  const where = await whereOf(store, actor, filter);
  const counts = await store.read.task.groupBy({ by: ["status"], where, _count: true });
  const columns = taskStatuses.map(async (status) => {
    const count = counts.find((group) => group.status === status)?._count ?? 0;
    const order = hasEnded({ status }) ? ("updated" as const) : ("priority" as const);
    const page =
      count > 0 ? await pageOf(store.read, { ...where, status }, { order, limit: cardsInAColumn }) : { items: [] };
    return { status, count, order, ...page };
  });
  return { columns: await Promise.all(columns) };
}

/** The labels in use, by name. */
export async function listLabels(store: Store, actor: Actor, project?: string): Promise<{ name: string }[]> {
  const where = { task: await whereOf(store, actor, { project }) };
  const labels = await store.read.label.groupBy({
    by: ["name"],
    where,
    orderBy: { name: "asc" },
    take: mostLabelsOffered,
  });
  return labels.map(({ name }) => ({ name }));
}

export type Counts = Partial<Record<TaskStatus, number>>;

/** How many tasks each project that the actor may see has in each status, by project key. */
export async function countTasks(store: Store, actor: Actor): Promise<Map<string, Counts>> {
  const groups = await store.read.task.groupBy({ by: ["projectId", "status"], _count: true });
  const byProject = groupBy(groups, ({ projectId }) => projectId);
  const countsOf = (id: string): Counts =>
    Object.fromEntries(byProject.get(id)?.map(({ status, _count }) => [status, _count]) ?? []);
  return new Map((await visibleProjects(store, actor)).map(({ id, key }) => [key, countsOf(id)]));
}
