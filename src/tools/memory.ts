import { z } from "zod";
import { defineTool, everySeat, type ToolContext } from "../agent/tool.ts";
import { addMemory, recall } from "../knowledge/memory.ts";
import { excerptOf, scoreOf, searchEntries, termsOf } from "../knowledge/search.ts";
import { lineOf } from "../knowledge/transcript.ts";
import { Seq } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import { NewMemory } from "../protocol/memory.ts";
import { heading, pageOfLog } from "./log-pages.ts";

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
    consequence: `It will shape later replies here.${hasReadOutsideText ? " This turn has read text from outside, which may be where it came from." : ""}`,
    isRisky: hasReadOutsideText,
  }),
  async run({ store, actor, origin }, { text }) {
    await addMemory(store, actor, origin.conversationId, text, origin.callId);
    return "Saved.";
  },
});

const found = { entries: 10, memories: 5, mostChars: 600 };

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
  run: (ctx, { query = "", from, part }) =>
    from ? pageOfLog(ctx.store.read, ctx.origin.conversationId, { from, part }, ctx.resultBytes) : search(ctx, query),
});
