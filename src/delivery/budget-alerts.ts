import type { Logger } from "pino";
import { requireConversation } from "../chat/conversations.ts";
import { appendEntries, notice } from "../chat/entries.ts";
import { privateChatOf } from "../chat/relay.ts";
import type { BudgetAlert, Person } from "../store/generated/client.ts";
import type { Store, Tx } from "../store/store.ts";
import { watchRows } from "../store/watch.ts";
import { owe } from "./outbox.ts";
import { literal } from "./wording.ts";

/** Tells the owner when a budget nears its limit and when it runs out. Returns the way to stop. */
export function tellOwnerOfBudgets(ctx: { store: Store; log: Logger }): () => Promise<void> {
  const { store } = ctx;
  const watch = watchRows(
    ctx,
    (event) => event.type === "changed" && event.resource === "alert",
    async () => {
      const alerts = await store.read.budgetAlert.findMany({ where: { told: false }, orderBy: { createdAt: "asc" } });
      const owner = alerts.length > 0 && (await store.read.person.findFirst({ where: { role: "owner" } }));
      if (!owner) return;
      const stream = await requireConversation(store, owner, "ceo");
      await store.write(async (tx) => {
        for (const alert of alerts) await tell(tx, alert, owner, stream.id);
      });
    },
  );
  return watch.stop;
}

/** The web app shows a banner from 80% on. A conversation that has just said it in place is not told again. */
async function tell(
  tx: Tx,
  { key, text, isSpent, conversationId }: BudgetAlert,
  owner: Person,
  streamId: string,
): Promise<void> {
  await tx.db.budgetAlert.updateMany({ where: { key }, data: { told: true } });
  const task = conversationId && (await tx.db.run.findUnique({ where: { conversationId } }).task());
  const saidIn = task ? task.originId : conversationId;
  if (isSpent && saidIn !== streamId) await appendEntries(tx, streamId, [notice("error", "budget_alert", text)]);

  const place = await privateChatOf(tx.db, owner.id);
  if (!place || place.conversationId === saidIn) return;
  await owe(tx, { ...place, threadId: "" }, { text: literal(text), conversationId: place.conversationId });
}
