import { toMicros, worstRatesFor } from "../meter/pricing.ts";
import type { ActiveModel } from "../models/active-model.ts";
import type { ModelFailure } from "../models/failures.ts";
import type { Effort } from "../protocol/efforts.ts";
import { limits } from "../protocol/limits.ts";
import type { Budget } from "../protocol/meter.ts";

/** Less than English or code really takes, so that a prompt sized by it fits. */
export const bytesPerToken = 3;
/** A stream never ends, and every message pays for the whole prompt, however large a window is. */
const mostPromptTokens = 200_000;

/** What a turn has learnt about its model. Each repair is tried once and then kept. */
export type Tuning = {
  outputTokens: number;
  reasoning: boolean;
  /** What was asked of the chosen model. One that stands in for it answers at its own default. */
  effort?: Effort;
  images: boolean;
  shortenedToBytes?: number;
  /** The models that it has given up on. */
  failures: { origin: string; failure: ModelFailure }[];
};

/** At these efforts a model may think through the whole of the usual output limit, and be cut off before a word. */
const timesTheOutput: Partial<Record<Effort, number>> = { xhigh: 2, max: 4 };

export const freshTuning = (effort?: Effort): Tuning => ({
  outputTokens: limits.modelCall.outputTokens * ((effort && timesTheOutput[effort]) ?? 1),
  effort,
  reasoning: true,
  images: true,
  failures: [],
});

export function promptBytesFor({ contextWindow, maxOutputTokens }: ActiveModel, tuning: Tuning): number {
  const forOutput = Math.min(tuning.outputTokens, maxOutputTokens, contextWindow / 4);
  return tuning.shortenedToBytes ?? Math.min(contextWindow - forOutput, mostPromptTokens) * bytesPerToken;
}

export function outputTokensFor(model: ActiveModel, tuning: Tuning, promptBytes: number): number {
  return Math.min(
    tuning.outputTokens,
    model.maxOutputTokens,
    model.contextWindow - Math.ceil(promptBytes / bytesPerToken),
  );
}

/** How much of each result a model has room for, when a step has this many calls. A page always holds one whole line. */
export function resultBytesFor(model: ActiveModel, tuning: Tuning, calls: number): number {
  const promptBytes = promptBytesFor(model, tuning);
  const share = Math.max(limits.attachment.lineBytes + 200, promptBytes / 2 / calls);
  return Math.floor(Math.min(limits.command.modelBytes, promptBytes / 4, share));
}

/** History may take a quarter of a request's budget at worst. Otherwise a long stream could never be afforded again. */
export function affordableHistoryBytes({ price }: ActiveModel, { perRequestUsd }: Budget): number {
  const microsPerByte = worstRatesFor(price, mostPromptTokens * bytesPerToken).input / 1e6;
  return microsPerByte > 0 ? toMicros(perRequestUsd) / 4 / microsPerByte : Number.POSITIVE_INFINITY;
}

/** After a provider has called a prompt too long. `leastBytes` is what it takes with nothing that can be left out. */
export function shorten(tuning: Tuning, model: ActiveModel, prompt: { bytes: number; leastBytes: number }): void {
  tuning.shortenedToBytes = prompt.leastBytes + Math.max(0, prompt.bytes - prompt.leastBytes) / 2;
  // Some servers count the output limit against the window too.
  tuning.outputTokens = Math.min(tuning.outputTokens, Math.floor(model.contextWindow / 4));
}
