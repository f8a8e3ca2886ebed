import { readEntries } from "../chat/entries.ts";
import { lineOf } from "../knowledge/transcript.ts";
import type { Entry } from "../protocol/chat.ts";
import type { Db } from "../store/store.ts";

export const heading = ({ seq, createdAt }: Entry): string => `#${seq} ${createdAt.slice(0, 10)}`;

/** Whole entries for as long as they fit. One that is too long by itself comes in parts. */
export async function pageOfLog(
  db: Db,
  conversationId: string,
  { from, part = 1 }: { from: number; part?: number },
  resultBytes: number,
): Promise<string> {
  const entries = await readEntries(db, conversationId, { after: from - 1, limit: 100 });
  const room = resultBytes - 100;
  let text = "";
  for (const entry of entries) {
    const line = lineOf(entry);
    const next = line ? `${heading(entry)} ${line}\n\n` : "";
    if (Buffer.byteLength(text + next) <= room) text += next;
    else if (text) return `${text}[Go on with from ${entry.seq}.]`;
    else {
      const chars = Math.floor(room / 3);
      const more = part * chars < next.length ? `from ${entry.seq} and part ${part + 1}` : `from ${entry.seq + 1}`;
      return `${next.slice((part - 1) * chars, part * chars).toWellFormed()}\n[Go on with ${more}.]`;
    }
  }
  return entries.length === 100 ? `${text}[Go on with from ${from + 100}.]` : text || "There is nothing from there on.";
}
