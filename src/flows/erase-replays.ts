import type { Entry } from "../protocol/chat.ts";
import type { Store, Tx } from "../store/store.ts";

// A write that must happen once keeps its result, and so the words of the task, comment or memory that it made.

const rowsInAWrite = 500;

/** A client's own id for a message or a comment is kept under the conversation's or the task's. */
export async function eraseReplaysUnder({ db }: Tx, ids: string[]): Promise<void> {
  await db.once.deleteMany({ where: { OR: ids.map((id) => ({ key: { gt: `["${id}"`, lt: `["${id}#` } })) } });
}

/** Those of the tool calls that a conversation made. */
export async function eraseReplaysOfCalls(store: Store, conversationId: string, lastSeq: number): Promise<void> {
  for (let after = 0; after < lastSeq; after += rowsInAWrite) {
    const entries = await store.read.entry.findMany({
      where: { conversationId, seq: { gt: after, lte: after + rowsInAWrite }, type: "tool" },
      select: { fields: true },
    });
    const callIds = entries.flatMap(({ fields }) => (JSON.parse(fields) as Pick<Entry, "tool">).tool?.id ?? []);
    if (callIds.length > 0) await store.write(({ db }) => db.once.deleteMany({ where: { key: { in: callIds } } }));
  }
}

/** Those that hold one of a project's tasks, whoever asked. No index finds them, so the table is read in slices. */
export async function eraseReplaysOfTasks(store: Store, projectKey: string): Promise<void> {
  const result = { contains: `"key":"${projectKey}-` };
  for (let after: string | undefined = ""; after !== undefined; ) {
    const gt: string = after;
    const [last] = await store.read.once.findMany({
      where: { key: { gt } },
      orderBy: { key: "asc" },
      select: { key: true },
      skip: rowsInAWrite,
      take: 1,
    });
    await store.write(({ db }) => db.once.deleteMany({ where: { key: { gt, lte: last?.key }, result } }));
    after = last?.key;
  }
}
