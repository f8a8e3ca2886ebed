import { z } from "zod";
import { defineTool, everySeat, type ToolContext } from "../agent/tool.ts";
import { readEntries } from "../chat/entries.ts";
import { addMemory, recall } from "../knowledge/memory.ts";
import { excerptOf, scoreOf, searchEntries, termsOf } from "../knowledge/search.ts";
import { lineOf } from "../knowledge/transcript.ts";
import { type Entry, Seq } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { NewMemory } from "../protocol/memory.ts";

export const rememberTool = defineTool({
  name: "remember",
  description:
    "Save a lasting preference, decision or fact to your long-term memory, as one sentence that stands alone.",
  input: NewMemory,
  seats: ["ceo", "chat"],
  effect: "records",
  activity: "Saving to memory",
  describe: ({ text }) => ({ label: `Remembering “${text}”` }),
  propose: ({ text }, { hasReadOutsideText }) => ({
    kind: "memory",
    sentence: `Remember “${text}”`,
    action: "Remember it",
    consequence: `It will shape later replies here.${hasReadOutsideText ? " This turn has read an attachment, which may be where it came from." : ""}`,
    isRisky: hasReadOutsideText,
  }),
  async run({ store, actor, origin }, { text }) {
    await addMemory(store, actor, origin.conversationId, text, origin.callId);
    return "Saved.";
  },
});

const found = { entries: 10, memories: 5, mostChars: 600 };

const heading = ({ seq, createdAt }: Entry): string => `#${seq} ${createdAt.slice(0, 10)}`;

async function search({ store, origin, resultBytes }: ToolContext, query: string): Promise<string> {
  const terms = termsOf(query);
  if (terms.length === 0) throw new CadreError("invalid", "Give some words to look for, or an entry's number as from.");
  const conversation = await store.read.conversation.findUniqueOrThrow({ where: { id: origin.conversationId } });
  const chars = Math.min(found.mostChars, Math.floor(resultBytes / (found.entries + found.memories) / 2));
  const memories = (await recall(store, conversation))
    .map(({ text }) => ({ text, score: scoreOf(text, terms) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, found.memories);
  const entries = await searchEntries(store.read, conversation.id, query, found.entries);
  const lines = [
    ...memories.map(({ text }) => `Memory: ${excerptOf(text, terms, chars)}`),
    ...entries.map((entry) => `${heading(entry)} ${excerptOf(lineOf(entry) ?? entry.text, terms, chars)}`),
  ];
  return lines.join("\n\n") || "Nothing matches.";
}

/** Whole entries for as long as they fit. One that is too long by itself comes in parts. */
async function readFrom({ store, origin, resultBytes }: ToolContext, from: number, part: number): Promise<string> {
  const entries = await readEntries(store.read, origin.conversationId, { after: from - 1, limit: 100 });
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

export const searchHistoryTool = defineTool({
  name: "search_history",
  description:
    "Search all of this conversation and its memory, including what has left your view. Or read on from an entry's number.",
  input: z.object({
    query: z.string().max(500).optional(),
    from: Seq.min(1).optional(),
    part: z.number().int().min(1).optional(),
  }),
  seats: everySeat,
  effect: "reads",
  activity: "Looking back through the conversation",
  run: (ctx, { query = "", from, part = 1 }) => (from ? readFrom(ctx, from, part) : search(ctx, query)),
});
