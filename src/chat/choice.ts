import { requireContributor } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { acts } from "../protocol/modes.ts";
import { Choice, type ChoiceChange } from "../protocol/threads.ts";
import type { Tx } from "../store/store.ts";

/** Of a thread or a subagent, or of one of their turns. Nothing else has one. */
export const choiceOf = ({ choice }: { choice?: string | null }): Choice | undefined =>
  choice ? JSON.parse(choice) : undefined;

/** Two choices that are the same are spelt the same. */
export const spellChoice = (choice?: Choice): string | null => (choice ? JSON.stringify(Choice.parse(choice)) : null);

export function requireChoosable(actor: Actor, { mode }: Choice): void {
  if (acts(mode)) requireContributor(actor, "use a mode that changes things. Choose Ask, Plan or Light");
}

/** A thread's choice for its next message, once this change is made to it. */
export async function choose(tx: Tx, actor: Actor, id: string, change: ChoiceChange = {}): Promise<Choice> {
  const stored = await tx.db.conversation.findUniqueOrThrow({ where: { id }, select: { choice: true } });
  const given = Object.entries(change).filter(([, value]) => value !== undefined);
  const choice = Choice.parse({ ...choiceOf(stored), ...Object.fromEntries(given) });
  requireChoosable(actor, choice);
  if (spellChoice(choice) !== stored.choice)
    await tx.db.conversation.updateMany({ where: { id }, data: { choice: spellChoice(choice) } });
  return choice;
}
