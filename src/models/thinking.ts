import type { JSONObject } from "@ai-sdk/provider";
import type { Effort } from "../protocol/efforts.ts";

// An effort in each provider's words.

/** Without `reasoning` a request says nothing of it. Without `effort` the provider decides how much. */
export type Thinking = { modelId: string; reasoning: boolean; effort?: Effort; outputTokens: number };

/** For models that take a count of tokens, an effort is a share of the call's output limit, and never comes on top of it. */
const shares: Record<Effort, number> = {
  off: 0,
  minimal: 1 / 16,
  low: 1 / 8,
  medium: 3 / 8,
  high: 3 / 4,
  xhigh: 3 / 4,
  max: 3 / 4,
};
const claudeBudget = { least: 1024 };
/** What every Gemini 2.5 model takes. */
const geminiBudget = { least: 512, most: 24_576 };

const thinksAdaptively = /claude-(mythos|[a-z]+-(4-[6-9]|[5-9])(?!\d))/;
/** These refuse their own earlier thinking once anything before it has changed, unless told to drop it. */
const bindsThinking = /claude-(fable-5-[1-9]|[a-z]+-5-[5-9]|[a-z]+-[6-9])(?!\d)/;

/** None if the least that Claude takes would leave the reply less than half, as when a budget has shrunk the limit. */
export function claudeThinkingTokens({ modelId, effort = "off", outputTokens }: Thinking): number {
  if (effort === "off" || thinksAdaptively.test(modelId) || outputTokens < 2 * claudeBudget.least) return 0;
  return Math.max(claudeBudget.least, Math.floor(outputTokens * shares[effort]));
}

export function claudeThinking(call: Thinking): JSONObject {
  const { modelId, reasoning, effort } = call;
  if (!thinksAdaptively.test(modelId)) {
    const budgetTokens = claudeThinkingTokens(call);
    return budgetTokens > 0 ? { thinking: { type: "enabled", budgetTokens } } : {};
  }
  if (effort === "off") return { thinking: { type: "disabled" } };
  if (!reasoning) return {};
  const binding = bindsThinking.test(modelId) ? { blockBinding: { prefixMismatchBehavior: "drop_block" } } : {};
  return {
    thinking: { type: "adaptive", display: "summarized", ...binding },
    effort: effort === "minimal" ? "low" : effort,
  };
}

export function geminiThinking({ modelId, reasoning, effort, outputTokens }: Thinking): JSONObject {
  if (effort === "off") return { thinkingConfig: { thinkingBudget: 0 } };
  if (!effort)
    return reasoning && /gemini-(2\.5|[3-9])/.test(modelId) ? { thinkingConfig: { includeThoughts: true } } : {};
  const budget = Math.min(geminiBudget.most, Math.max(geminiBudget.least, Math.floor(outputTokens * shares[effort])));
  const amount = /gemini-2\./.test(modelId)
    ? { thinkingBudget: budget }
    : { thinkingLevel: effort === "max" ? "xhigh" : effort };
  return { thinkingConfig: { includeThoughts: true, ...amount } };
}

/** OpenAI's word, which compatible servers copy. */
export const reasoningEffort = (effort?: Effort): string | undefined => (effort === "off" ? "none" : effort);
