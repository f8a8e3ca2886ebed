import { personAudience, projectRights } from "../access/rights.ts";
import { announceConversation, appendEntries, cadre } from "../chat/entries.ts";
import type { Origin } from "../chat/messages.ts";
import { requireShowableIn } from "../knowledge/app-words.ts";
import { OtherChats } from "../knowledge/other-chats.ts";
import { headquartersKey } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";

/** The thread, for as long as a chat app may go on with it: it is there, it is open, and its person is on its project. */
export async function continuable(db: Db, actor: Actor, id: string): Promise<Conversation | undefined> {
  const where = { id, audience: personAudience(actor.id), isHidden: false, closedAt: null };
  const thread = await db.conversation.findUnique({ where });
  const project = thread && (await db.project.findUnique({ where: { id: thread.projectId, trashedAt: null } }));
  const isReachable = project && (project.key === headquartersKey || (await projectRights(db, actor))(project.id));
  return isReachable ? thread : undefined;
}

/**
 * Points the private chat from which a turn was asked at a thread, or with `ceo` back at the CEO. The notice is the
 * stored wish, and the chat moves when that is delivered. From now on the thread is that app's, and shows in no other.
 */
export async function switchChat(
  store: Store,
  actor: Actor,
  origin: Origin,
  id: string,
): Promise<Conversation | undefined> {
  const { conversationId, address } = origin;
  const { app } = await store.read.conversation.findUniqueOrThrow({ where: { id: conversationId } });
  if (!app || !address)
    throw new CadreError("invalid", "This was asked in the web app, so give the person the conversation's link.");
  const others = await OtherChats.from(store, actor, conversationId);
  const thread = id === "ceo" ? undefined : await others.require(id);
  if (thread?.id === conversationId) throw new CadreError("invalid", "This is that thread.");
  if (thread && (thread.kind !== "thread" || (await store.read.delegate.count({ where: { conversationId: id } }))))
    throw new CadreError("invalid", "Only a thread that the person began can be continued here. Give them its link.");

  await store.write(
    async (tx) => {
      if (thread) {
        await requireShowableIn(tx.db, app, thread);
        const where = { id, OR: [{ app: null }, { app }] };
        if (
          !(await continuable(tx.db, actor, id)) ||
          !(await tx.db.conversation.updateMany({ where, data: { app } })).count
        )
          throw new CadreError("conflict", "That thread can no longer be continued from here.");
        announceConversation(tx, thread);
      }
      const text = `The chat in ${app} ${thread ? "has gone on to a thread" : "is back with the CEO"}.`;
      const notice = { level: "hint" as const, code: "switched", threadId: thread?.id };
      await appendEntries(tx, conversationId, [{ type: "notice", author: cadre, text, notice }], origin.turnId);
    },
    { once: origin.callId },
  );
  return thread;
}
