import { setTimeout as sleep } from "node:timers/promises";
import type {
  JSONObject,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ProviderTool,
} from "@ai-sdk/provider";
import type { Logger } from "pino";
import type { Scopes } from "../meter/ledger.ts";
import type { Hold, Meter, PlannedCall } from "../meter/meter.ts";
import { type Fee, uncached } from "../meter/pricing.ts";
import type { Effort } from "../protocol/efforts.ts";
import type { ActiveModel } from "./active-model.ts";
import { type Attempt, attempt, type Patience, type Reply, type Tally } from "./attempt.ts";
import { dialects } from "./dialects.ts";
import { choiceOf } from "./endpoint.ts";
import { ModelFailure, RateLimited } from "./failures.ts";
import type { ReplyListener } from "./reply.ts";
import { holdAfter, longestBeforeFallbackMs, pauseBeforeRetry } from "./retries.ts";
import type { Traffic } from "./traffic.ts";

export type ModelTiming = Patience & { backOffMs: number };
export const defaultModelTiming: ModelTiming = { firstMs: 280_000, betweenMs: 90_000, backOffMs: 500 };

export type CallContext = { meter: Meter; traffic: Traffic; log: Logger; modelTiming: ModelTiming };

export type Prompt = {
  system: string;
  tools: LanguageModelV3FunctionTool[];
  messages: LanguageModelV3Message[];
  /** The size of all three as JSON. */
  bytes: number;
};

/** A search that the provider runs inside the call. `inputTokens` allows for what it finds. */
export type HostedTool = {
  tool: LanguageModelV3ProviderTool;
  options?: JSONObject;
  fee: Fee;
  inputTokens: number;
  /** Called as each attempt begins. */
  startTally(): Tally;
};

export type ModelCall = {
  model: ActiveModel;
  prompt: Prompt;
  outputTokens: number;
  /** Off, the request asks for nothing to do with reasoning. */
  reasoning: boolean;
  /** One of the model's levels. Without one, its provider decides. */
  effort?: Effort;
  scopes: Scopes;
  lane: PlannedCall["lane"];
  signal: AbortSignal;
  /** The caller has another model to turn to, so this one is given up on sooner. */
  hasFallback?: boolean;
  hosted?: HostedTool;
  listener: ReplyListener & {
    /** Calls in flight hold what is left of a budget. */
    onBudgetWait(): void;
    /** The provider is busy with other calls, or has asked everyone to wait. */
    onProviderWait(): void;
    /** What was streamed so far belongs to an attempt that failed. */
    onRetry(failure: ModelFailure): Promise<void>;
  };
};

const ignore = (): void => {};

/** For a call that nobody watches. */
export const nobodyListens: ModelCall["listener"] = {
  onText: ignore,
  onReasoning: ignore,
  onToolInput: ignore,
  onBudgetWait: ignore,
  onProviderWait: ignore,
  onRetry: async () => {},
};

/** What a provider adds to a prompt of its own accord, such as how to call tools. */
const providerOverheadTokens = 600;
/** A local server may take many minutes to load a model or read a long prompt. */
const timesForLocal = 5;
/** Thinking that is never shown is billed all the same. */
const hiddenTokensPerSecond = 100;

/**
 * The one way to call a model: each attempt reserves, streams and settles. `settled` lets the caller's
 * next write share a commit with the charge, and must be awaited.
 */
export async function callModel(ctx: CallContext, call: ModelCall): Promise<Reply & { settled: Promise<void> }> {
  const { model, prompt, scopes, lane, signal, listener, hosted } = call;
  const dialect = dialects[model.endpoint.kind];
  const request = {
    prompt: [
      { role: "system" as const, content: prompt.system, providerOptions: dialect.systemOptions },
      ...prompt.messages,
    ],
    tools: hosted ? [hosted.tool] : prompt.tools,
  };
  // No tokeniser makes more than one token of a byte.
  const inputTokens = prompt.bytes + providerOverheadTokens + (hosted?.inputTokens ?? 0);

  const times = choiceOf(model.endpoint).local ? timesForLocal : 1;
  const patience = { firstMs: ctx.modelTiming.firstMs * times, betweenMs: ctx.modelTiming.betweenMs * times };

  async function tryOnce(): Promise<Attempt & { settled: Promise<void> }> {
    const hold = await ctx.meter.reserve(
      {
        model: model.id,
        price: model.price,
        inputTokens,
        outputTokens: call.outputTokens,
        fee: hosted?.fee,
        scopes,
        lane,
      },
      signal,
      listener.onBudgetWait,
    );
    const startedAt = performance.now();
    const tally = hosted?.startTally();
    const watch = { listener, signal, patience, log: ctx.log, tally };
    // The meter may have shrunk the limit, and thinking must fit inside what it has reserved.
    const thinking = {
      modelId: model.id,
      reasoning: call.reasoning,
      effort: call.effort,
      outputTokens: hold.outputTokens,
    };
    const providerOptions = dialect.options({ ...thinking, cacheKey: scopes.conversationId });
    if (hosted?.options) Object.assign(providerOptions[model.endpoint.kind] ?? {}, hosted.options);
    const maxOutputTokens = hold.outputTokens - (dialect.addedTokens?.(thinking) ?? 0);
    const outcome = await attempt(model, { ...request, providerOptions, maxOutputTokens }, watch);
    const searches = outcome.usage === "unknown" ? hosted?.fee.most : tally?.searches;
    return { ...outcome, settled: settle(hold, outcome, inputTokens, performance.now() - startedAt, searches) };
  }

  const failure = (holdMs: number): Error => new RateLimited(model.endpoint.label, holdMs);
  const impatience = call.hasFallback ? { longestHoldMs: longestBeforeFallbackMs, failure } : undefined;
  // A call that waits for its provider holds none of the budget.
  const passage = { provider: model.provider, lane, signal, onWait: listener.onProviderWait, impatience };
  for (let tried = 1; ; tried++) {
    const outcome = await ctx.traffic.pass(passage, tryOnce, ({ result }) => holdAfter(result, ctx.modelTiming));
    const { result, settled } = outcome;
    if (!(result instanceof ModelFailure)) return { ...result, settled };

    await settled;
    signal.throwIfAborted();
    const pauseMs = pauseBeforeRetry(
      result,
      { tried, lane, wasFree: outcome.usage === "none", hasFallback: call.hasFallback },
      ctx.modelTiming,
    );
    if (pauseMs === null) throw result;
    await listener.onRetry(result);
    await sleep(pauseMs, undefined, { signal });
  }
}

/** Without reported usage the charge errs high: real text takes three bytes or more to a token. */
function settle(
  hold: Hold,
  { usage, writtenBytes }: Attempt,
  inputBound: number,
  elapsedMs: number,
  searches?: number,
): Promise<void> {
  if (usage === "none") return hold.settle(null);
  if (usage !== "unknown") return hold.settle({ tokens: usage, estimated: false, searches });
  const output = Math.min(hold.outputTokens, writtenBytes + Math.ceil((elapsedMs / 1000) * hiddenTokensPerSecond));
  return hold.settle({ tokens: uncached(Math.ceil(inputBound / 2), output), estimated: true, searches });
}
