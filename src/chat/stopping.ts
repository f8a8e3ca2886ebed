import type { Tx } from "../store/store.ts";
import { announceConversation, announceDelegate } from "./entries.ts";
import type { Waiting } from "./queue.ts";
import { stopTurnOnly } from "./turns.ts";

/** Stops whatever is running or waiting, a thread's subagents too, and says whether anything was. `word` is the message that asked. */
export async function stopWork(tx: Tx, conversationId: string, word?: Waiting): Promise<boolean> {
  return stopTurnOnly(tx, conversationId, { word, evenIfIdle: await stopDelegates(tx, conversationId) });
}

/** They owe no report afterwards, so nothing wakes the thread. Says whether any was at work. */
export async function stopDelegates(tx: Tx, threadId: string, { afterSeq = -1 } = {}): Promise<boolean> {
  const where = { threadId, outcome: null, seq: { gt: afterSeq } };
  const atWork = await tx.db.delegate.findMany({ where, include: { conversation: true, thread: true } });
  for (const { conversationId, conversation, thread } of atWork) {
    await tx.db.delegate.updateMany({ where: { conversationId }, data: { outcome: "stopped", endedAt: new Date() } });
    await stopWork(tx, conversationId);
    announceDelegate(tx, conversation);
    announceConversation(tx, thread);
  }
  return atWork.length > 0;
}
