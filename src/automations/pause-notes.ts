import { requireConversation } from "../chat/conversations.ts";
import { appendEntries, cadre } from "../chat/entries.ts";
import { privateChatOf, relayToApp } from "../chat/relay.ts";
import type { Store } from "../store/store.ts";

/** Tells the author of each automation that has paused itself: in their chat with the CEO, and in their chat app. */
export async function tellOfPauses(store: Store): Promise<void> {
  const owed = await store.read.automation.findMany({ where: { owesNote: true }, include: { author: true } });
  for (const { id, title, pauseNote, author, app: own } of owed) {
    const { id: conversationId } = await requireConversation(store, author, "ceo");
    await store.write(async (tx) => {
      const { count } = await tx.db.automation.updateMany({ where: { id, owesNote: true }, data: { owesNote: false } });
      if (count === 0) return;
      const text = `The automation “${title}” is paused until you resume it. ${pauseNote}`;
      const notice = { level: "error" as const, code: "automation_paused", automationId: id };
      await appendEntries(tx, conversationId, [{ type: "notice", author: cadre, text, notice }]);
      const chat = await privateChatOf(tx.db, author.id, own ?? undefined);
      if (chat) await relayToApp(tx, { conversationId, personId: author.id, app: chat.app }, { text });
    });
  }
}
