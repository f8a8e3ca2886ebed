import { currentActor } from "../../access/people.ts";
import { projectRights, requireContributor } from "../../access/rights.ts";
import { choiceOf } from "../../chat/choice.ts";
import { requireUnpaused } from "../../meter/budget.ts";
import type { HoursLedger } from "../../meter/hours.ts";
import { connectModel } from "../../models/active-model.ts";
import type { ProviderContext } from "../../models/providers.ts";
import { headquartersKey, isInUse, projectById } from "../../org/directory.ts";
import { CadreError } from "../../protocol/errors.ts";
import type { FocusSource } from "../../protocol/focus.ts";
import { takesImages } from "../../protocol/provider-choices.ts";
import type { Agent, Conversation } from "../../store/generated/client.ts";

export type StandingContext = ProviderContext & { hours: HoursLedger };

type Wanted = { actorId: string; source: FocusSource; executes: boolean };

/** What a focus needs, to start and to go on. Returns the agent who answers it. */
export async function requireStanding(
  ctx: StandingContext,
  thread: Conversation,
  { actorId, source, executes }: Wanted,
): Promise<Agent> {
  const { store } = ctx;
  const { key, agents } = await projectById(store, thread.projectId);
  if (!(await isInUse(store, thread.projectId))) throw new CadreError("conflict", `${key} was moved to the Trash.`);
  const actor = await currentActor(store.read, actorId);
  if (key !== headquartersKey && !(await projectRights(store.read, actor))(thread.projectId))
    throw new CadreError("forbidden", `You are no longer in ${key}.`);
  if (executes || source.kind !== "screen") requireContributor(actor, "have a focus run commands");
  await requireUnpaused(store);
  if (source.kind !== "screen") await ctx.hours.requireAllowance();

  const roster = agents.filter(({ enabled }) => enabled);
  const agent = roster.find(({ id }) => id === thread.agentId) ?? roster[0];
  if (!agent) throw new CadreError("conflict", `${key} has no agent who is enabled.`);
  const picked = choiceOf(thread)?.model;
  const model = await connectModel(ctx, picked ? { ...agent, model: picked, isPicked: true } : agent);
  if (source.kind === "screen" && !takesImages(model.endpoint.kind, model))
    throw new CadreError(
      "invalid",
      `${model.id} takes no images, so it cannot watch a screen. Pick a model that does.`,
    );
  return agent;
}
