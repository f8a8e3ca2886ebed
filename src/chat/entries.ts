import type { Author, Entry } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Entry as EntryRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { insert } from "../store/insert.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

/** An entry before it has its place. `step` is JSON that only the agent loop reads. */
export type Draft = Omit<Entry, "id" | "seq" | "createdAt"> & { id?: string; step?: string };

export const cadre: Author = { kind: "system", name: "Cadre" };

/** Agents read `info` notices too. An `error` is for people only. */
export function notice(level: "info" | "error", code: string, text: string, taskKey?: string): Draft {
  return { type: "notice", author: cadre, text, notice: { level, code, taskKey } };
}

export function toEntry({ id, seq, type, text, fields, createdAt }: Omit<EntryRow, "step" | "newsFrom">): Entry {
  return { id, seq, type, text, ...JSON.parse(fields), createdAt: createdAt.toISOString() };
}

/** Adds to the log. With `turnId` the entries are that turn's, and are refused once it no longer holds the conversation. */
export async function appendEntries(tx: Tx, conversationId: string, drafts: Draft[], turnId?: string): Promise<void> {
  if (drafts.length === 0) return;
  const checkpoint = drafts.findLast(({ commit }) => commit)?.commit ?? null;
  const [log] = await tx.db.$queryRaw<{ lastSeq: number | bigint; turnId: string | null }[]>`
    UPDATE "Conversation" SET "lastSeq" = "lastSeq" + ${drafts.length}, "checkpoint" = COALESCE(${checkpoint}, "checkpoint")
    WHERE "id" = ${conversationId} RETURNING "lastSeq", "turnId"`;
  if (!log || (turnId && log.turnId !== turnId)) throw new CadreError("conflict", "That turn has ended.");

  const createdAt = new Date();
  const firstSeq = Number(log.lastSeq) - drafts.length + 1;
  const rows = drafts.map(({ id = newId(), type, text, step, ...fields }, index) => {
    return {
      conversationId,
      seq: firstSeq + index,
      id,
      type,
      text: storable(text),
      fields: JSON.stringify({ ...fields, turnId }),
      step,
      createdAt,
    };
  });
  for (const row of rows) {
    await insert(tx.db, "Entry", row);
    tx.emit({ type: "entry.appended", conversationId, entry: toEntry(row) });
  }
}

/** Oldest first: those right after `after` if it is given, and otherwise the newest. */
export async function readEntries(
  db: Db,
  conversationId: string,
  range: { after?: number; before?: number; limit: number },
): Promise<Entry[]> {
  const forwards = range.after !== undefined;
  const rows = await db.entry.findMany({
    where: { conversationId, seq: { gt: range.after, lt: range.before } },
    orderBy: { seq: forwards ? "asc" : "desc" },
    take: range.limit,
    omit: { step: true },
  });
  return (forwards ? rows : rows.reverse()).map(toEntry);
}
