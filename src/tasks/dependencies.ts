import { CadreError } from "../protocol/errors.ts";
import { groupBy } from "../protocol/grouping.ts";
import { limits } from "../protocol/limits.ts";
import { Prisma, type Task } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";

type Named = Pick<Task, "id" | "key">;

/** The keys from one of `starts` to `goal`, if it waits for that. A task waits for its subtasks too. */
export async function chainTo(db: Db, starts: Named[], goal: Named): Promise<string[] | undefined> {
  if (starts.length === 0) return undefined;
  const steps = await db.$queryRaw<(Named & { behindId: string | null })[]>`
    WITH RECURSIVE step("id", "key", "behindId") AS (
      SELECT "id", "key", CAST(NULL AS TEXT) FROM "Task" WHERE "id" IN (${Prisma.join(starts.map(({ id }) => id))})
      UNION SELECT t."id", t."key", s."id" FROM step s CROSS JOIN "Task" t WHERE t."id" IN (
        SELECT "prerequisiteId" FROM "Dependency" WHERE "dependantId" = s."id"
        UNION ALL SELECT "id" FROM "Task" WHERE "parentId" = s."id"))
    SELECT * FROM step`;
  const aheadOf = groupBy(steps, ({ behindId }) => behindId);
  const cameFrom = new Map<string, string | undefined>(starts.map(({ key }) => [key, undefined]));
  // The list grows as it is walked.
  const reached = [...starts];
  for (const { id, key } of reached) {
    if (id === goal.id) {
      const chain = [key];
      for (let at = cameFrom.get(key); at; at = cameFrom.get(at)) chain.unshift(at);
      return chain;
    }
    for (const next of (aheadOf.get(id) ?? []).filter((task) => !cameFrom.has(task.key))) {
      cameFrom.set(next.key, key);
      reached.push(next);
    }
  }
  return undefined;
}

export async function requirePrerequisites(db: Db, project: Named, keys: string[]): Promise<Named[]> {
  if (keys.length === 0) return [];
  const found = await db.task.findMany({
    where: { key: { in: keys }, projectId: project.id },
    select: { id: true, key: true },
  });
  const unknown = keys.find((key) => !found.some((task) => task.key === key));
  if (unknown) throw new CadreError("invalid", `${project.key} has no task ${unknown} to depend on.`);
  return found;
}

/** Refuses a circle, in which nothing could ever start. A task that is being filed can close one only through its parent. */
export async function addDependencies(
  tx: Tx,
  task: Task,
  prerequisites: Named[],
  { isNew = false } = {},
): Promise<void> {
  if (prerequisites.length === 0) return;
  const chain = (!isNew || task.parentId) && (await chainTo(tx.db, prerequisites, task));
  if (chain) {
    throw new CadreError(
      "invalid",
      `That would go round in a circle, so that none could finish: ${[task.key, ...chain].join(" waits for ")}.`,
    );
  }
  const known = isNew ? [] : await tx.db.dependency.findMany({ where: { dependantId: task.id } });
  const added = prerequisites.filter(({ id }) => !known.some(({ prerequisiteId }) => prerequisiteId === id));
  if (known.length + added.length > limits.task.dependencies)
    throw new CadreError("limit_reached", `A task can wait for ${limits.task.dependencies} others.`);
  await tx.db.dependency.createMany({ data: added.map(({ id }) => ({ dependantId: task.id, prerequisiteId: id })) });
}
