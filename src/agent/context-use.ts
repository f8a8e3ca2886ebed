import { choiceOf } from "../chat/choice.ts";
import { requireConversation } from "../chat/conversations.ts";
import { requireOwnMemory } from "../knowledge/memory.ts";
import { beginRequest } from "../meter/requests.ts";
import { type ActiveModel, connectModel, modelForCall } from "../models/active-model.ts";
import type { ProviderContext } from "../models/providers.ts";
import { agentById, projectById, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { ContextUse } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import { chooserOf } from "./chosen-model.ts";
import type { Compactor } from "./compactor.ts";
import { type ComposeContext, composePrompt } from "./compose.ts";
import type { Histories } from "./history.ts";
import type { SizedPrompt } from "./prompt.ts";
import { bytesPerToken, freshTuning } from "./sizing.ts";
import type { Place } from "./tool.ts";

export type GaugeContext = ComposeContext & ProviderContext & { histories: Histories; compactor: Compactor };

/** Whose turn the next would be. */
async function placeOf({ store }: GaugeContext, conversation: Conversation): Promise<Place> {
  const project = await projectById(store, conversation.projectId);
  const agent = conversation.agentId ? agentById(project, conversation.agentId) : requireAgent(project);
  return { conversation, project, agent, choice: choiceOf(conversation) };
}

/** The prompt that the next turn would begin from. */
async function promptAtRest(ctx: GaugeContext, place: Place, model: ActiveModel): Promise<SizedPrompt> {
  const history = await ctx.histories.load(place.conversation);
  return composePrompt(ctx, place, { model, history, tuning: freshTuning(place.choice?.effort) });
}

export async function getContextUse(ctx: GaugeContext, actor: Actor, id: string): Promise<ContextUse> {
  const conversation = await requireConversation(ctx.store, actor, id);
  const place = await placeOf(ctx, conversation);
  const model = await connectModel(ctx, await chooserOf(ctx.store, place));
  const { fixedBytes, usedBytes, roomBytes } = await promptAtRest(ctx, place, model);
  return {
    usedTokens: Math.round((fixedBytes + Math.min(usedBytes, roomBytes)) / bytesPerToken),
    limitTokens: Math.round((fixedBytes + roomBytes) / bytesPerToken),
    compacting: ctx.compactor.isAtWork(conversation.id),
  };
}

/** Resolves when it is done. It is a request of its own, within the usual budgets. */
export async function compactNow(ctx: GaugeContext, actor: Actor, id: string): Promise<ContextUse> {
  const conversation = await requireOwnMemory(ctx.store, actor, id);
  const place = await placeOf(ctx, conversation);
  const model = await modelForCall(ctx, await chooserOf(ctx.store, place), AbortSignal.timeout(60_000));
  const { roomBytes } = await promptAtRest(ctx, place, model);
  const { requestId } = await ctx.store.write((tx) => beginRequest(tx, actor.id));
  const scopes = {
    projectId: conversation.projectId,
    agentId: place.agent.id,
    requestId,
    conversationId: conversation.id,
  };
  if (!(await ctx.compactor.compactNow({ conversation, model, scopes, roomBytes, tuning: freshTuning() }))) {
    throw new CadreError("conflict", "There is nothing to compact: the last exchange is always kept as it is.");
  }
  return getContextUse(ctx, actor, id);
}
