import { requireContributor } from "../access/rights.ts";
import { findModel, nameOf } from "../models/active-model.ts";
import { autoModel, changePicks, readPicks, requireApproved } from "../models/picker.ts";
import { readProviders } from "../models/providers.ts";
import type { Actor } from "../protocol/access.ts";
import { type Effort, scaleOf } from "../protocol/efforts.ts";
import { CadreError } from "../protocol/errors.ts";
import { acts, type Mode } from "../protocol/modes.ts";
import type { AutoModel } from "../protocol/picker.ts";
import { Choice, type ChoiceChange } from "../protocol/threads.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Db, Tx } from "../store/store.ts";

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

export async function autoModelIn(db: Db, { agentId }: Pick<Conversation, "agentId">, mode: Mode): Promise<AutoModel> {
  const agent = await db.agent.findUnique({ where: { id: agentId ?? "" }, select: { model: true } });
  return autoModel(db, agent?.model ?? null, mode);
}

/** An effort belongs to a person and a model, so this is what they last chose for whichever model will answer. */
async function effortFor(
  tx: Tx,
  actor: Actor,
  thread: Pick<Conversation, "agentId">,
  { model, mode }: Choice,
  asked: ChoiceChange["effort"],
): Promise<Effort | undefined> {
  const { efforts } = await readPicks(tx.db, actor);
  if (!asked && Object.keys(efforts).length === 0) return undefined;
  const origin = model ?? (await autoModelIn(tx.db, thread, mode)).model ?? "";
  const providers = await readProviders(tx.db);
  const found = asked ? requireApproved(providers, origin) : findModel(providers, origin);
  const { levels = [], usual } = (found && scaleOf(found.provider.kind, found.model)) ?? {};
  if (asked && !levels.includes(asked)) {
    const takes = levels.length > 0 ? `takes an effort of ${levels.join(", ")}` : "has no effort to set";
    throw new CadreError("invalid", `${nameOf(origin)} ${takes}.`);
  }

  const wanted = asked === undefined ? efforts[origin] : asked;
  const effort = levels.find((level) => level === wanted && level !== usual);
  const { [origin]: _, ...others } = efforts;
  if (asked !== undefined)
    await changePicks(tx, actor, () => ({ efforts: effort ? { ...efforts, [origin]: effort } : others }));
  return effort;
}

/** A thread's choice for its next message, once this change is made to it. A subagent's is the one that it was sent with. */
export async function choose(tx: Tx, actor: Actor, id: string, change: ChoiceChange = {}): Promise<Choice> {
  const select = { choice: true, kind: true, projectId: true, agentId: true };
  const stored = await tx.db.conversation.findUniqueOrThrow({ where: { id }, select });
  const before = choiceOf(stored) as Choice;
  const { mode = before.mode, model = before.model } = change;
  const choice: Choice = { ...before, mode, model: model ?? undefined };
  requireChoosable(actor, choice);
  if (change.model) await requireModelOf(tx.db, choice);
  if (stored.kind === "thread") choice.effort = await effortFor(tx, actor, stored, choice, change.effort);

  if (change.model !== undefined) {
    await changePicks(tx, actor, ({ projects }) => {
      const { [stored.projectId]: _, ...others } = projects;
      return { projects: model ? { ...projects, [stored.projectId]: model } : others };
    });
  }
  if (spellChoice(choice) !== stored.choice)
    await tx.db.conversation.updateMany({ where: { id }, data: { choice: spellChoice(choice) } });
  return choice;
}
