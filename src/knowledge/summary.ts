import { requireConversation } from "../chat/conversations.ts";
import { appendEntries, readEntry } from "../chat/entries.ts";
import { authorOf } from "../chat/messages.ts";
import type { Actor } from "../protocol/access.ts";
import type { Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Summary } from "../protocol/memory.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { requireOwnMemory } from "./memory.ts";

export async function readSummary(db: Db, id: string): Promise<Entry | undefined> {
  const { summarySeq } = await db.conversation.findUniqueOrThrow({ where: { id } });
  return summarySeq ? readEntry(db, id, summarySeq) : undefined;
}

/** From here on, prompts hold this in place of the entries that it covers. */
export async function appendSummary(
  tx: Tx,
  { id, audience }: Conversation,
  summary: Pick<Entry, "author" | "text" | "covers">,
): Promise<void> {
  const summarySeq = await appendEntries(tx, id, [{ type: "summary", ...summary }]);
  await tx.db.conversation.updateMany({ where: { id }, data: { summarySeq } });
  tx.emit({ type: "changed", resource: "memory", id, audience });
}

export async function getSummary(store: Store, actor: Actor, id: string): Promise<Summary> {
  return { text: (await readSummary(store.read, (await requireConversation(store, actor, id)).id))?.text ?? "" };
}

/** The log is only added to, so an edit is a new summary of the same entries. */
export async function editSummary(store: Store, actor: Actor, id: string, change: Summary): Promise<Summary> {
  const conversation = await requireOwnMemory(store, actor, id);
  const text = maskKeys(change.text);
  await store.write(async (tx) => {
    const covers = (await readSummary(tx.db, conversation.id))?.covers;
    if (covers === undefined)
      throw new CadreError("conflict", "Nothing here has been compacted yet, so there is no summary.");
    await appendSummary(tx, conversation, { author: authorOf(actor), text, covers });
  });
  return { text };
}
