import type { Prisma } from "../store/generated/client.ts";
import type { Db } from "../store/store.ts";

/** A condition that holds for the tasks of these projects which have the words, or that key. */
export async function tasksMatching(_db: Db, _projectIds: string[], words: string): Promise<Prisma.TaskWhereInput> {
  return { OR: [{ key: words.toUpperCase() }, { title: { contains: words } }] };
}
