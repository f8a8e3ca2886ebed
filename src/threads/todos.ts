import { requireConversation } from "../chat/conversations.ts";
import { live, toEntry } from "../chat/entries.ts";
import type { Actor } from "../protocol/access.ts";
import type { Todo } from "../protocol/threads.ts";
import type { Store } from "../store/store.ts";

/** More than a window of work can add to a log. */
const lookBack = 5000;

/** The to-do list as it stood before an entry, by default as it stands. */
export async function listTodos(store: Store, actor: Actor, id: string, before?: number): Promise<Todo[]> {
  const { id: conversationId, lastSeq } = await requireConversation(store, actor, id);
  const end = before ?? lastSeq + 1;
  const row = await store.read.entry.findFirst({
    // Inside a JSON string these quotes would be escaped, so only the field itself matches.
    where: { conversationId, seq: { gte: end - lookBack, lt: end }, fields: { contains: '"todos":[' }, ...live },
    orderBy: { seq: "desc" },
    omit: { step: true },
  });
  return (row && toEntry(row).todos) ?? [];
}
