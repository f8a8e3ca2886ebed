import type { Choice } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Tx } from "../store/store.ts";
import { choiceOf, spellChoice } from "./choice.ts";
import { readEntries } from "./entries.ts";
import { enqueueMessage, type Waiting } from "./queue.ts";
import type { Relayed } from "./relay.ts";
import { post } from "./turns.ts";

// An unattended turn is one that no person has just asked for. Its message and the words between its steps make
// nothing unread, and it may end with `stay_quiet` or an empty reply.

type Asked = Omit<Waiting, "id" | "kind" | "delivery">;

const resultWithin = 200;

/**
 * Asks a thread for an unattended turn, behind whatever is under way there. Returns the message's id. The thread
 * stays unattended until its person writes, so that a subagent's report wakes it in the same way.
 */
export async function postUnattended(
  tx: Tx,
  thread: Pick<Conversation, "id" | "choice">,
  message: Asked,
  unattended: Choice["unattended"] = "reports",
): Promise<string> {
  const id = newId();
  const choice = { ...(message.extras?.choice ?? (choiceOf(thread) as Choice)), unattended };
  await tx.db.conversation.updateMany({ where: { id: thread.id }, data: { choice: spellChoice(choice) } });
  // A person's message takes the place of an answer to an open card. This is not one.
  const isAsking = (await tx.db.card.count({ where: { conversationId: thread.id, status: "open" } })) > 0;
  await (isAsking ? enqueueMessage : post)(tx, thread.id, {
    ...message,
    id,
    kind: "message",
    delivery: "queue",
    extras: { ...message.extras, choice },
  });
  return id;
}

/** What a turn that has just ended had to say, and the files that it sent. Nothing, if it stayed quiet. */
export async function resultOf(db: Db, conversationId: string, turnId: string): Promise<Relayed | undefined> {
  const said = (await readEntries(db, conversationId, { limit: resultWithin })).filter(
    (entry) => entry.turnId === turnId && entry.status === "complete" && !entry.isAside,
  );
  if (said.length === 0) return undefined;
  return {
    text: said.flatMap(({ text }) => text || []).join("\n\n"),
    files: said.flatMap(({ attachments = [] }) => attachments.map(({ id, name }) => ({ id, name }))),
  };
}
