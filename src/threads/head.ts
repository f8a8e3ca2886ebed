import { appendEntries, cadre, live, toEntry } from "../chat/entries.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";

// A thread's files and summary follow from its log. These work them out for a log that has been cut or copied.

/** The `seq` of the last entry to keep. */
export async function seqOfCut(db: Db, conversationId: string, entryId: string | null): Promise<number> {
  if (entryId === null) return 0;
  const entry = await db.entry.findFirst({
    where: { conversationId, id: entryId, ...live },
    select: { seq: true },
    orderBy: { seq: "desc" },
  });
  if (!entry) throw new CadreError("not_found", "That entry is not in this thread as it stands.");
  return entry.seq;
}

export async function followHead(tx: Tx, { id: conversationId, start }: Conversation): Promise<void> {
  const last = (where: object): Promise<{ seq: number; commit: string | null; base: string | null } | null> =>
    tx.db.entry.findFirst({
      where: { conversationId, ...live, ...where },
      select: { seq: true, commit: true, base: true },
      orderBy: { seq: "desc" },
    });
  await tx.db.conversation.updateMany({
    where: { id: conversationId },
    data: {
      checkpoint: (await last({ commit: { not: null } }))?.commit ?? start,
      base: (await last({ base: { not: null } }))?.base ?? null,
      summarySeq: (await last({ type: "summary" }))?.seq ?? null,
      epoch: { increment: 1 },
    },
  });
  await closeCardLeftOpen(tx, conversationId);
}

/** A cut between a card and its answer would leave a question that nothing waits on. */
async function closeCardLeftOpen(tx: Tx, conversationId: string): Promise<void> {
  const row = await tx.db.entry.findFirst({
    where: { conversationId, type: "card", ...live },
    orderBy: { seq: "desc" },
  });
  const { card, turnId } = row ? toEntry(row) : {};
  if (!card || card.kind === "settled") return;
  const settled = { kind: "settled" as const, id: card.id, outcome: "stopped" as const };
  await appendEntries(tx, conversationId, [
    { type: "card", author: cadre, text: "The work was stopped before an answer came.", card: settled, turnId },
  ]);
}
