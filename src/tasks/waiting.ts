import { cadre } from "../chat/entries.ts";
import { groupBy } from "../protocol/grouping.ts";
import { limits } from "../protocol/limits.ts";
import { Prisma, type Task } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import { announceTask } from "./activity.ts";
import { sendReceipt } from "./receipts.ts";

// A task that waits for others says what holds it up, however far ahead that is. Thousands may wait behind one,
// so they are read in one query and written together.

type Standing = Pick<Task, "status" | "stage" | "note">;
type Known = Standing & Pick<Task, "id" | "key">;
type Waiter = Known & { ahead: Known[] };

const idsInAStatement = 900;
/** Past this many at once, a receipt and a push for each would bury the person. The dashboard still has them all. */
const mostTold = limits.request.tasks;

const standstills: Partial<Record<Task["status"], string>> = {
  blocked: "is blocked",
  paused: "is paused",
  backlog: "is in the backlog",
};

const waits = ({ status, stage }: Standing): boolean =>
  status === "todo" ||
  (status === "running" && stage === "subtasks") ||
  (status === "blocked" && stage === "dependency");

/** Written as a CASE, or the planner would go through every waiting task by its status at each step of a walk. */
const waitsInSql = Prisma.sql`CASE t."status" WHEN 'todo' THEN TRUE WHEN 'running' THEN t."stage" = 'subtasks'
  WHEN 'blocked' THEN t."stage" = 'dependency' END`;

/** What those behind a task say of it. */
function holdUpBy(task: Known): string | null {
  const { key, status } = task;
  if (status === "cancelled")
    return `It waits for ${key}, which was cancelled. Reopen that, or resume this without it.`;
  if (standstills[status]) return `It is held up by ${key}, which ${standstills[status]}.`;
  return waits(task) ? task.note : null;
}

/** Behind a cancelled task it would wait for ever, so it is blocked. */
function standingOf({ status, stage, ahead }: Waiter): Standing {
  const cancelled = ahead.find((task) => task.status === "cancelled");
  if (cancelled) return { status: "blocked", stage: "dependency", note: holdUpBy(cancelled) };
  const note = ahead.map(holdUpBy).find(Boolean) ?? null;
  return status === "blocked" ? { status: "todo", stage: null, note } : { status, stage, note };
}

/** Brings a task's note up to date, and those of all that wait behind it. `was` is how they last knew it. */
export async function explainWait(tx: Tx, task: Task, was: Task = task): Promise<void> {
  const itself = Prisma.sql`SELECT "id" FROM "Task" WHERE "id" = ${task.id}`;
  const [now = task] = waits(task) ? await explainAll(tx, itself) : [];
  if (holdUpBy(now) === holdUpBy(was)) return;
  await explainAll(
    tx,
    Prisma.sql`${itself} UNION SELECT t."id" FROM reached r CROSS JOIN "Task" t WHERE ${waitsInSql} AND t."id" IN (
      SELECT "dependantId" FROM "Dependency" WHERE "prerequisiteId" = r."id"
      UNION ALL SELECT "parentId" FROM "Task" WHERE "id" = r."id")`,
  );
}

/** Those of the tasks `reached` that wait, each with its open subtasks if it is a parent, or else its open dependencies. */
async function readWaiters(db: Db, reached: Prisma.Sql): Promise<Map<string, Waiter>> {
  const rows = await db.$queryRaw<(Known & { behindId: string | null })[]>`
    WITH RECURSIVE reached("id") AS (${reached}),
      waiter AS MATERIALIZED (SELECT t."id", t."key", t."status", t."stage", t."note"
        FROM reached r CROSS JOIN "Task" t WHERE t."id" = r."id" AND ${waitsInSql})
    SELECT "id", "key", "status", "stage", "note", NULL AS "behindId" FROM waiter
    UNION ALL SELECT t."id", t."key", t."status", t."stage", CASE WHEN ${waitsInSql} THEN t."note" END, w."id"
      FROM waiter w CROSS JOIN "Task" t WHERE t."status" <> 'done' AND t."id" IN (
        SELECT "prerequisiteId" FROM "Dependency" WHERE "dependantId" = w."id" AND w."status" <> 'running'
        UNION ALL SELECT "id" FROM "Task" WHERE "parentId" = w."id" AND w."status" = 'running' AND "status" <> 'cancelled')
    ORDER BY "id"`;
  const waiters = new Map<string, Waiter>();
  for (const row of rows) if (!row.behindId) waiters.set(row.id, { ...row, ahead: [] });
  for (const row of rows) if (row.behindId) waiters.get(row.behindId)?.ahead.push(waiters.get(row.id) ?? row);
  return waiters;
}

/** Each after all that it waits for. A chain may be longer than the call stack. */
function frontFirst(waiters: Map<string, Waiter>): Set<Waiter> {
  const ordered = new Set<Waiter>();
  const opened = new Set<Waiter>();
  const stack = [...waiters.values()].reverse();
  for (let waiter = stack.pop(); waiter; waiter = stack.pop()) {
    if (opened.has(waiter)) ordered.add(waiter);
    else stack.push(waiter, ...waiter.ahead.flatMap(({ id }) => waiters.get(id) ?? []));
    opened.add(waiter);
  }
  return ordered;
}

function logStranding(tx: Tx, taskIds: string[]): Promise<unknown> {
  const fields = JSON.stringify({ status: "blocked", author: cadre });
  return tx.db.$executeRaw`
    INSERT INTO "Activity" ("id", "taskId", "kind", "text", "fields", "createdAt")
    SELECT ${newId()} || '-' || "key", "id", 'status', "note", ${fields}, "updatedAt" FROM "Task"
    WHERE "id" IN (${Prisma.join(taskIds)})`;
}

/** Gives those that have changed. */
async function explainAll(tx: Tx, reached: Prisma.Sql): Promise<Waiter[]> {
  const changed: Waiter[] = [];
  for (const waiter of frontFirst(await readWaiters(tx.db, reached))) {
    const standing = standingOf(waiter);
    if (standing.note !== waiter.note) changed.push(Object.assign(waiter, standing));
  }
  if (changed.length === 0) return changed;

  for (const alike of groupBy(changed, ({ status, stage, note }) => `${status} ${stage} ${note}`).values()) {
    const { status, stage, note } = alike[0] as Waiter;
    for (let from = 0; from < alike.length; from += idsInAStatement) {
      const ids = alike.slice(from, from + idsInAStatement).map(({ id }) => id);
      await tx.db.task.updateMany({ where: { id: { in: ids } }, data: { status, stage, note } });
      if (status === "blocked") await logStranding(tx, ids);
    }
  }
  const stranded = changed.filter(({ status }) => status === "blocked");
  const told = [...new Set([...stranded, ...changed])].slice(0, mostTold).map(({ id }) => id);
  for (const task of await tx.db.task.findMany({ where: { id: { in: told } }, orderBy: { id: "asc" } })) {
    announceTask(tx, task);
    if (task.status === "blocked") await sendReceipt(tx, task, "blocked", task.note ?? undefined);
  }
  return changed;
}
