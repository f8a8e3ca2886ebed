import { requireContributor } from "../access/rights.ts";
import { findModel } from "../models/active-model.ts";
import { autoModel, chooseEffort, effortOn, readPicks, rememberModel, requireApproved } from "../models/picker.ts";
import { readProviders } from "../models/providers.ts";
import type { Actor } from "../protocol/access.ts";
import type { Effort } from "../protocol/efforts.ts";
import { CadreError } from "../protocol/errors.ts";
import { acts } from "../protocol/modes.ts";
import { Choice, type ChoiceChange } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";
import { isReport, readQueue, type Waiting } from "./queue.ts";

/** Of a thread or a subagent, or of one of their turns. Nothing else has one. */
export const choiceOf = ({ choice }: { choice?: string | null }): Choice | undefined =>
  choice ? JSON.parse(choice) : undefined;

/** Two choices that are the same are spelt the same. */
export const spellChoice = (choice?: Choice): string | null => (choice ? JSON.stringify(Choice.parse(choice)) : null);

export function requireChoosable(actor: Actor, { mode }: Choice): void {
  if (acts(mode)) requireContributor(actor, "use a mode that changes things. Choose Ask, Plan or Light");
}

/** No other model ever stands in for one that was chosen and has gone. */
export async function requireModelOf(db: Db, { model }: Choice): Promise<void> {
  if (model) requireApproved(await readProviders(db), model);
}

/** An effort belongs to a person and a model, so this is what they last chose for whichever model will answer. */
async function effortFor(
  tx: Tx,
  actor: Actor,
  thread: Pick<Conversation, "agentId">,
  { model, mode }: Choice,
  asked: ChoiceChange["effort"],
): Promise<Effort | undefined> {
  if (!asked && Object.keys((await readPicks(tx.db, actor)).efforts).length === 0) return undefined;
  const agent = await tx.db.agent.findUnique({ where: { id: thread.agentId ?? "" }, select: { model: true } });
  const origin = model ?? (await autoModel(tx.db, agent?.model ?? null, mode)).model ?? "";
  if (asked !== undefined) await chooseEffort(tx, actor, { model: origin, effort: asked });
  const found = findModel(await readProviders(tx.db), origin);
  return found && effortOn(found.provider, found.model, await readPicks(tx.db, actor));
}

/** A thread's choice for its next message, once this change is made to it. A subagent's is the one that it was sent with. */
export async function choose(tx: Tx, actor: Actor, id: string, change: ChoiceChange = {}): Promise<Choice> {
  const select = { choice: true, kind: true, projectId: true, agentId: true };
  const stored = await tx.db.conversation.findUniqueOrThrow({ where: { id }, select });
  const before = choiceOf(stored) as Choice;
  const { mode = before.mode, model = before.model } = change;
  if (before.focus && mode !== before.mode)
    throw new CadreError("conflict", "This thread stays in Focus mode until you select End focus.");
  const choice: Choice = { ...before, mode, model: model ?? undefined, unattended: undefined };
  requireChoosable(actor, choice);
  if (change.model) await requireModelOf(tx.db, choice);
  if (stored.kind === "thread") choice.effort = await effortFor(tx, actor, stored, choice, change.effort);
  if (change.model !== undefined) await rememberModel(tx, actor, stored.projectId, change.model);
  if (spellChoice(choice) === stored.choice) return choice;
  // A report that waits was sent by nobody, and must not wake the thread in a mode that its person has left.
  await keepChoice(tx, id, choice, isReport);
  return choice;
}

/** Locks a thread in Focus mode, or unlocks it. Whatever waits there is answered under the new terms. */
export async function lockFocus(tx: Tx, thread: Conversation, focus: Choice["focus"]): Promise<void> {
  await keepChoice(tx, thread.id, { ...choiceOf(thread), mode: "focus", focus, unattended: undefined }, () => true);
}

async function keepChoice(tx: Tx, id: string, choice: Choice, isAffected: (item: Waiting) => boolean): Promise<void> {
  await tx.db.conversation.updateMany({ where: { id }, data: { choice: spellChoice(choice) } });
  for (const item of (await readQueue(tx.db, id)).filter(isAffected)) {
    const extras = JSON.stringify({ ...item.extras, choice });
    await tx.db.queued.updateMany({ where: { id: item.id }, data: { extras } });
  }
}
