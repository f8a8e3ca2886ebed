/** As the start of a message, with room under it to type. */
export const asQuote = (text: string): string => `${text.trim().replace(/^/gm, "> ")}\n\n`;

/** Parts a message that opens with a quote from what the person says about it. */
export function splitQuote(text: string): { quote?: string; rest: string } {
  const end = text.indexOf("\n\n");
  const lines = text.slice(0, end).split("\n");
  if (end < 0 || !lines.every((line) => line.startsWith("> "))) return { rest: text };
  return { quote: lines.map((line) => line.slice(2)).join("\n"), rest: text.slice(end + 2) };
}

/** What is selected, if all of it lies in one reply of this conversation. */
export function selectedIn(conversationId: string): { text: string; range: Range; reply: Element } | undefined {
  const selection = getSelection();
  const text = selection?.toString().trim();
  if (!selection || !text) return undefined;
  const range = selection.getRangeAt(0);
  const start = range.startContainer;
  const reply = (start instanceof Element ? start : start.parentElement)?.closest<HTMLElement>("[data-reply-in]");
  if (reply?.dataset.replyIn !== conversationId) return undefined;
  // A triple click ends its selection in whatever follows, without taking any of its text.
  const beyond = range.cloneRange();
  beyond.setStartAfter(reply);
  return beyond.toString().trim() ? undefined : { text, range, reply };
}
