import { requireConversation } from "../chat/conversations.ts";
import { requireOwnMemory } from "../knowledge/memory.ts";
import { beginRequest } from "../meter/requests.ts";
import { type ActiveModel, connectDefaultModel, modelForCall } from "../models/active-model.ts";
import type { ProviderContext } from "../models/providers.ts";
import { agentById, projectById, requireAgent } from "../org/directory.ts";
import type { Actor } from "../protocol/access.ts";
import type { ContextUse } from "../protocol/chat.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Conversation } from "../store/generated/client.ts";
import type { Compactor } from "./compactor.ts";
import { type ComposeContext, composePrompt } from "./compose.ts";
import type { Histories } from "./history.ts";
import type { SizedPrompt } from "./prompt.ts";
import { bytesPerToken, freshTuning } from "./sizing.ts";

export type GaugeContext = ComposeContext & ProviderContext & { histories: Histories; compactor: Compactor };

/** The prompt that the next turn would begin from, and whose turn that would be. */
async function promptAtRest(
  ctx: GaugeContext,
  conversation: Conversation,
  model: ActiveModel,
): Promise<SizedPrompt & { agentId: string }> {
  const project = await projectById(ctx.store, conversation.projectId);
  const agent = conversation.agentId ? agentById(project, conversation.agentId) : requireAgent(project);
  const history = await ctx.histories.load(conversation);
  return {
    ...(await composePrompt(ctx, { conversation, project, agent }, { model, history, tuning: freshTuning() })),
    agentId: agent.id,
  };
}

export async function getContextUse(ctx: GaugeContext, actor: Actor, id: string): Promise<ContextUse> {
  const conversation = await requireConversation(ctx.store, actor, id);
  const { fixedBytes, usedBytes, roomBytes } = await promptAtRest(ctx, conversation, await connectDefaultModel(ctx));
  return {
    usedTokens: Math.round((fixedBytes + Math.min(usedBytes, roomBytes)) / bytesPerToken),
    limitTokens: Math.round((fixedBytes + roomBytes) / bytesPerToken),
    compacting: ctx.compactor.isAtWork(conversation.id),
  };
}

/** Resolves when it is done. It is a request of its own, within the usual budgets. */
export async function compactNow(ctx: GaugeContext, actor: Actor, id: string): Promise<ContextUse> {
  const conversation = await requireOwnMemory(ctx.store, actor, id);
  const model = await modelForCall(ctx, AbortSignal.timeout(60_000));
  const { roomBytes, agentId } = await promptAtRest(ctx, conversation, model);
  const { requestId } = await ctx.store.write((tx) => beginRequest(tx, actor.id));
  const scopes = { projectId: conversation.projectId, agentId, requestId, conversationId: conversation.id };
  if (!(await ctx.compactor.compactNow({ conversation, model, scopes, roomBytes, tuning: freshTuning() }))) {
    throw new CadreError("conflict", "There is nothing to compact: the last exchange is always kept as it is.");
  }
  return getContextUse(ctx, actor, id);
}
