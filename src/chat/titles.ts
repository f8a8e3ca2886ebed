import { maskKeys } from "../protocol/keys.ts";
import { threadLimits } from "../protocol/modes.ts";
import type { Tx } from "../store/store.ts";
import { oneLine, storable } from "../store/text.ts";

export const untitled = "New chat";

export const toTitle = (text: string, mostChars: number = threadLimits.titleChars): string =>
  oneLine(maskKeys(storable(text)), mostChars);

const standInChars = 48;

/** A thread's first words name it until a model has, or its person. */
export async function titleForNow(tx: Tx, id: string, text: string): Promise<void> {
  const title = toTitle(text, standInChars);
  if (title) await tx.db.conversation.updateMany({ where: { id, needsTitle: true, title: untitled }, data: { title } });
}
