import { readStored, useIsStored, useStored, writeStored } from "../ui/use-stored.ts";

const keyOf = (conversationId: string): string => `draft:${conversationId}`;

export const useDraft = (conversationId: string): [string, (text: string) => void] => useStored(keyOf(conversationId));

export const useHasDraft = (conversationId: string): boolean => useIsStored(keyOf(conversationId));

export const draftIn = (conversationId: string): string => readStored(keyOf(conversationId));

export const clearDraft = (conversationId: string): void => writeStored(keyOf(conversationId), "");

/** Never replaces what the person has already typed. */
export function addToDraft(conversationId: string, text: string): void {
  const typed = draftIn(conversationId);
  if (typed.endsWith(text)) return;
  writeStored(keyOf(conversationId), /\S$/.test(typed) ? `${typed}\n${text}` : typed + text);
}
