import type { Author, Entry, Notice } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Agent, Conversation, Entry as EntryRow } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import { insert } from "../store/insert.ts";
import type { Db, Tx } from "../store/store.ts";
import { storable } from "../store/text.ts";

/** An entry before it has its place. `step` is JSON that only the agent loop reads. */
export type Draft = Omit<Entry, "id" | "seq" | "createdAt"> & { id?: string; step?: string };

/** The entries that no restore has set aside. */
export const live = { abandonedBy: null };

export const cadre: Author = { kind: "system", name: "Cadre" };

export const agentAuthor = ({ name, handle }: Agent): Author => ({ kind: "agent", name, handle });

export function notice(level: Notice["level"], code: string, text: string, taskKey?: string): Draft {
  return { type: "notice", author: cadre, text, notice: { level, code, taskKey } };
}

/** Tells those who list it that its title, preview or marks have changed. Nobody lists runs that way. */
export function announceConversation(
  tx: Tx,
  { id, kind, audience }: Pick<Conversation, "id" | "kind" | "audience">,
): void {
  if (kind !== "run") tx.emit({ type: "changed", resource: "conversation", id, audience });
}

export function announceDelegate(tx: Tx, { id, audience }: Pick<Conversation, "id" | "audience">): void {
  tx.emit({ type: "changed", resource: "delegate", id, audience });
}

/** What makes a conversation unread: words, and whatever else a person would want to come back for. */
function isNews({ type, receipt, notice, card, emailId, choice, isAside, isPassedOn }: Draft): boolean {
  if (choice?.unattended || isAside || isPassedOn) return false;
  if (receipt) return receipt.kind !== "created";
  if (notice) return notice.level === "error" || Boolean(notice.taskKey || notice.isNews);
  return card ? card.kind !== "settled" : type === "message" || Boolean(emailId);
}

export function toEntry({
  id,
  seq,
  type,
  text,
  fields,
  createdAt,
}: Pick<EntryRow, "id" | "seq" | "type" | "text" | "fields" | "createdAt">): Entry {
  return { id, seq, type, text, ...JSON.parse(fields), createdAt: createdAt.toISOString() };
}

type Log = Pick<Conversation, "id" | "kind" | "audience" | "turnId"> & { lastSeq: number | bigint };

/**
 * Adds to the log, and returns the `seq` of the last that it added.
 * With `turnId` the entries are that turn's, and are refused once it no longer holds the conversation.
 */
export async function appendEntries(tx: Tx, conversationId: string, drafts: Draft[], turnId?: string): Promise<number> {
  if (drafts.length === 0) return 0;
  const checkpoint = drafts.findLast(({ commit }) => commit)?.commit ?? null;
  const base = drafts.findLast((draft) => draft.base)?.base ?? null;
  const [log] = await tx.db.$queryRaw<Log[]>`
    UPDATE "Conversation" SET "lastSeq" = "lastSeq" + ${drafts.length}, "checkpoint" = COALESCE(${checkpoint}, "checkpoint"),
      "base" = COALESCE(${base}, "base")
    WHERE "id" = ${conversationId} RETURNING "id", "kind", "audience", "lastSeq", "turnId"`;
  if (!log || (turnId && log.turnId !== turnId)) throw new CadreError("conflict", "That turn has ended.");

  const createdAt = new Date();
  const lastSeq = Number(log.lastSeq);
  for (const [index, draft] of drafts.entries()) {
    const { id = newId(), type, text, step, ...fields } = draft;
    const row = {
      conversationId,
      seq: lastSeq - drafts.length + 1 + index,
      id,
      type,
      commit: draft.commit,
      base: draft.base,
      lasting: draft.lasting && storable(draft.lasting),
      text: storable(text),
      fields: JSON.stringify({ turnId, ...fields }),
      step,
      newsFrom: isNews(draft) ? (draft.author.id ?? "") : undefined,
      createdAt,
    };
    await insert(tx.db, "Entry", row);
    tx.emit({ type: "entry.appended", conversationId, entry: toEntry(row) });
  }
  if (drafts.some((draft) => draft.card || isNews(draft))) announceConversation(tx, log);
  if (log.kind === "delegate") announceDelegate(tx, log);
  return lastSeq;
}

/** Oldest first: those right after `after` if it is given, and otherwise the newest. */
export async function readEntries(
  db: Db,
  conversationId: string,
  range: { after?: number; before?: number; limit: number },
): Promise<Entry[]> {
  const forwards = range.after !== undefined;
  const rows = await db.entry.findMany({
    where: { conversationId, seq: { gt: range.after, lt: range.before }, ...live },
    orderBy: { seq: forwards ? "asc" : "desc" },
    take: range.limit,
    omit: { step: true },
  });
  return (forwards ? rows : rows.reverse()).map(toEntry);
}

export async function readEntry(db: Db, conversationId: string, seq: number): Promise<Entry | undefined> {
  const row = await db.entry.findUnique({
    where: { conversationId_seq: { conversationId, seq }, ...live },
    omit: { step: true },
  });
  return row ? toEntry(row) : undefined;
}
