import { costByConversation } from "../meter/ledger.ts";
import { hasEnded, priorities } from "../protocol/task-moves.ts";
import type { Task } from "../protocol/tasks.ts";
import type { Prisma, Task as TaskRow } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";

/** What a card needs, without the long texts. */
export const forCard = {
  omit: { description: true, summary: true, attachments: true },
  include: {
    assignee: { select: { handle: true } },
    parent: { select: { key: true } },
    labels: { select: { name: true }, orderBy: { name: "asc" } },
    subtasks: { select: { status: true } },
    runs: { select: { conversationId: true } },
    waitsFor: { select: { prerequisite: { select: { key: true } } } },
  },
} as const satisfies Prisma.TaskDefaultArgs;

export type CardRow = Prisma.TaskGetPayload<typeof forCard>;

export const projectKeyOf = ({ key }: Pick<TaskRow, "key">): string => key.slice(0, key.lastIndexOf("-"));

/** The conversation of the run that has the task now. */
export const currentRunOf = ({
  stage,
  reviewId,
  workId,
}: Pick<TaskRow, "stage" | "reviewId" | "workId">): string | null => (stage === "agent_review" ? reviewId : workId);

/** Costs are added up only for tasks under way, of which there are never many. */
export async function toTasks(db: Db, rows: CardRow[]): Promise<Task[]> {
  const runsOf = (row: CardRow): string[] => (hasEnded(row) ? [] : row.runs.map((run) => run.conversationId));
  const costs = await costByConversation(db, rows.flatMap(runsOf));
  return rows.map((row) => {
    const { key, title, status, stage, note, submitted, commit, revertedBy, pullRequest } = row;
    const runs = runsOf(row);
    return {
      ...{ key, title, status, stage, note, submitted, commit, revertedBy, pullRequest },
      project: projectKeyOf(row),
      assignee: row.assignee.handle,
      priority: priorities[row.priority] ?? "normal",
      labels: row.labels.map(({ name }) => name),
      dependsOn: row.waitsFor.map(({ prerequisite }) => prerequisite.key),
      parent: row.parent?.key ?? null,
      subtasks: { ended: row.subtasks.filter(hasEnded).length, total: row.subtasks.length },
      runId: currentRunOf(row),
      costMicros: runs.length > 0 ? runs.reduce((sum, id) => sum + (costs.get(id) ?? 0), 0) : undefined,
      createdAt: row.createdAt.toISOString(),
      updatedAt: row.updatedAt.toISOString(),
    };
  });
}

/** Oldest first unless `query` says otherwise. */
export async function presentTasks(
  db: Db,
  query: Pick<Prisma.TaskFindManyArgs, "where" | "orderBy" | "take">,
): Promise<Task[]> {
  return toTasks(db, await db.task.findMany({ orderBy: { id: "asc" }, ...query, ...forCard }));
}

export async function presentTask(db: Db, { id }: Pick<TaskRow, "id">): Promise<Task> {
  return (await presentTasks(db, { where: { id } }))[0] as Task;
}
