import { appendEntries, notice } from "../chat/entries.ts";
import { reviseQueued } from "../chat/queue.ts";
import type { Inbound } from "../protocol/bridge.ts";
import { maskKeys } from "../protocol/keys.ts";
import type { Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";
import type { Line } from "./line.ts";
import { replyAddress } from "./places.ts";

/** An edit or a deletion holds if no agent has read the message yet. Otherwise people are told that it came too late. */
export async function reviseMessage(
  tx: Tx,
  { app }: Line,
  event: Extract<Inbound, { type: "edit" | "delete" }>,
): Promise<boolean> {
  const { chatId, messageId } = event;
  const row = await tx.db.inbox.findFirst({ where: { app: app.name, chatId, messageId } });
  if (!row) return false;
  const text = event.type === "edit" ? maskKeys(storable(event.text)) : undefined;

  if (row.payload) {
    const data =
      text === undefined
        ? { status: "done" as const, payload: null }
        : { payload: JSON.stringify({ ...JSON.parse(row.payload), text }) };
    await tx.db.inbox.updateMany({ where: { key: row.key }, data });
  } else if (row.conversationId && row.entryId && !(await reviseQueued(tx, row.conversationId, row.entryId, text))) {
    const tooLate =
      text === undefined
        ? notice("hint", "deleted", `A message was deleted in ${app.label} after it had been read. It stays here.`)
        : {
            ...notice("hint", "edited", "That was edited after it had been read. Send the change as a new message."),
            address: replyAddress(row),
          };
    await appendEntries(tx, row.conversationId, [tooLate]);
    // Once is enough, however often it is then edited.
    await tx.db.inbox.updateMany({ where: { key: row.key }, data: { messageId: null } });
  }
  return true;
}
