import type { Store } from "./store.ts";

/** About 15 ms of work. */
const pagesInAWrite = 200;

/** SQLite overwrites a row that is deleted, but the search index keeps its words until that is merged. This merges it. */
export async function scrub(store: Store, signal: AbortSignal): Promise<void> {
  // A negative count sets a merge of the whole index going, and a positive one carries it on.
  for (let pages = -pagesInAWrite; ; pages = pagesInAWrite) {
    signal.throwIfAborted();
    const didWork = await store.write(async ({ db }) => {
      const changes = async (): Promise<number> =>
        Number((await db.$queryRaw<{ n: bigint }[]>`SELECT total_changes() AS n`)[0]?.n);
      const before = await changes();
      await db.$executeRaw`INSERT INTO "SearchIndex" ("SearchIndex", rank) VALUES ('merge', CAST(${pages} AS INTEGER))`;
      return (await changes()) - before >= 2;
    });
    if (!didWork) return;
  }
}
