import { clip } from "../store/text.ts";
import { fromCadre } from "./passages.ts";

/** `callId` is the `remember` call that saved it. */
export type Remembered = { text: string; callId: string | null };

/** The newest that fit, oldest first. */
export function newestWithin(memories: Remembered[], maxBytes: number): Remembered[] {
  let left = maxBytes;
  const tooMany = memories.findLastIndex(({ text }) => {
    left -= Buffer.byteLength(JSON.stringify(text)) + 2;
    return left < 0;
  });
  return memories.slice(tooMany + 1);
}

export const listOf = (memories: Remembered[]): string => memories.map(({ text }) => `- ${text}`).join("\n");

/** What opens a prompt in place of all that came before it. */
export function preambleOf(summary: string | undefined, memories: Remembered[], summaryBytes: number): string[] {
  return [
    memories.length > 0 &&
      `Your long-term memory, oldest first. Where notes disagree, the later holds.\n${listOf(memories)}`,
    summary &&
      `A summary of the conversation before this point. search_history finds what it leaves out.\n${clip(summary, summaryBytes)}`,
  ].flatMap((text) => (text ? fromCadre(text) : []));
}
