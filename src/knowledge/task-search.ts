import { findMatches, patternsOf, phrasesOf } from "../store/full-text.ts";
import type { Prisma } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";

/** Each is a parameter of the board's queries. Past this many, those written or edited longest ago are left out. */
const mostMatches = 2000;

/** A condition that holds for the tasks of these projects which have the words, or that key. */
export async function tasksMatching(db: Db, projectIds: string[], words: string): Promise<Prisma.TaskWhereInput> {
  const key = words.trim().toUpperCase();
  // WEB-12 is also how WEB-120 begins, and what other tasks call it.
  if (await db.task.findFirst({ where: { key, projectId: { in: projectIds } }, select: { id: true } })) return { key };
  const matches = await findMatches(db, {
    scopes: projectIds.map((projectId) => ({ kind: "task", projectId })),
    patterns: await patternsOf(db, phrasesOf(words)),
    limit: mostMatches,
  });
  return { id: { in: matches.map(({ sourceId }) => sourceId) } };
}
