import { projectAudience } from "../access/rights.ts";
import { shareFiles } from "../files/shares.ts";
import type { List } from "../protocol/common.ts";
import type { Activity, ActivityRange } from "../protocol/tasks.ts";
import type { Activity as ActivityRow, Task } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

/** With `unread`, the task's author is told of it when its next turn begins. */
export type Happening = Omit<Activity, "id" | "createdAt"> & { unread?: boolean };

function toActivity({ id, kind, text, fields, createdAt }: ActivityRow): Activity {
  return { id, kind, text, ...JSON.parse(fields), createdAt: createdAt.toISOString() };
}

export function announceTask(tx: Tx, { key, projectId }: Pick<Task, "key" | "projectId">): void {
  tx.emit({ type: "changed", resource: "task", id: key, projectId });
}

export async function logActivity(tx: Tx, task: Task, happening: Happening): Promise<Activity> {
  const { kind, text, unread, ...fields } = happening;
  const data = { id: newId(), taskId: task.id, kind, text: storable(text), fields: JSON.stringify(fields), unread };
  await shareFiles(tx, happening.attachments, projectAudience(task.projectId));
  announceTask(tx, task);
  return toActivity(await tx.db.activity.create({ data }));
}

export async function readActivity(
  db: Db,
  where: { taskId: string; kind?: { in: Activity["kind"][] }; unread?: boolean },
  { before, limit }: ActivityRange,
): Promise<List<Activity>> {
  const rows = await db.activity.findMany({
    where: { ...where, id: { lt: before } },
    orderBy: { id: "desc" },
    take: limit + 1,
  });
  const items = rows.slice(0, limit).reverse().map(toActivity);
  return { items, next: rows.length > limit ? items[0]?.id : undefined };
}

/** The newest of them, oldest first. From now on all count as read. */
export async function takeUnread(tx: Tx, taskId: string, limit: number): Promise<{ items: Activity[]; total: number }> {
  const where = { taskId, unread: true };
  const { items } = await readActivity(tx.db, where, { limit });
  return { items, total: (await tx.db.activity.updateMany({ where, data: { unread: false } })).count };
}
