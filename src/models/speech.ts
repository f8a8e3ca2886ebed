import { readFile, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { TranscriptionModelV3, TranscriptionModelV3CallOptions } from "@ai-sdk/provider";
import type { Scopes } from "../meter/ledger.ts";
import type { PlannedCall } from "../meter/meter.ts";
import { uncached } from "../meter/pricing.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Store } from "../store/store.ts";
import { storable } from "../store/text.ts";
import { boundLength } from "./audio-length.ts";
import type { CallContext } from "./call-model.ts";
import { dialects } from "./dialects.ts";
import type { Endpoint } from "./endpoint.ts";
import { cutOff, ModelFailure, sortError, stalled } from "./failures.ts";
import { endpointOf, type ProviderContext, requireProvider } from "./providers.ts";
import { holdAfter, pauseBeforeRetry } from "./retries.ts";
import { getSpeechModel } from "./speech-choice.ts";

/** `seconds` is what the provider reported; "unknown" if it may have worked without saying, "none" if it surely did not. */
type Attempt = { result: string | ModelFailure; seconds: number | "unknown" | "none" };

/** No provider takes a recording this long, so a report of one is a fault and not a bill. */
const longestSeconds = 7 * 24 * 60 * 60;

export async function hasSpeechModel(store: Store): Promise<boolean> {
  return (await getSpeechModel(store)) !== null;
}

/**
 * Turns a recording into text, which is empty if nothing was said. Each attempt reserves and settles.
 * Throws CadreError (no_model, too_large, budget_spent, provider_failed, …) with a sentence a person can act on.
 */
export async function transcribe(
  ctx: ProviderContext & CallContext,
  audio: { path: string; mediaType: string; seconds: number },
  call: { scopes: Scopes; lane: "chat" | "run"; signal: AbortSignal },
): Promise<string> {
  const { scopes, lane, signal } = call;
  const chosen = await getSpeechModel(ctx.store);
  const provider = chosen && (await requireProvider(ctx.store.read, chosen.providerId));
  const endpoint = provider && (await endpointOf(ctx, provider));
  const speech = endpoint && dialects[endpoint.kind].speech;
  if (!speech) {
    throw new CadreError(
      "no_model",
      "No speech model is set up, so audio cannot be read. Choose one in Settings → Models.",
    );
  }

  const recording = await readRecording(audio.path, speech.maxBytes, endpoint);
  const mediaType = plainMediaType(audio.mediaType);
  const { worst, estimate } = boundLength({ bytes: recording.length, mediaType, seconds: audio.seconds });
  const sdk = await speech.connect(endpoint, chosen.model);
  const planned: PlannedCall = {
    model: chosen.model,
    unit: "seconds",
    price: { input: (chosen.usdPerMinute / 60) * 1e6, output: 0 },
    inputTokens: worst,
    outputTokens: 0,
    scopes,
    lane,
  };

  const tryOnce = async (): ReturnType<typeof attempt> => {
    const hold = await ctx.meter.reserve(planned, signal, () => {});
    const { result, seconds } = await attempt(
      endpoint,
      sdk,
      { audio: recording, mediaType },
      signal,
      ctx.modelTiming.firstMs,
    );
    const estimated = seconds === "unknown";
    await hold.settle(seconds === "none" ? null : { tokens: uncached(estimated ? estimate : seconds, 0), estimated });
    return { result, seconds };
  };

  const passage = { provider, lane, signal, onWait() {} };
  for (let tried = 1; ; tried++) {
    const { result, seconds } = await ctx.traffic.pass(passage, tryOnce, ({ result }) =>
      holdAfter(result, ctx.modelTiming),
    );
    if (!(result instanceof ModelFailure)) return result;

    signal.throwIfAborted();
    if (result.remedy === "shorten") throw tooLarge(`The recording is more than ${endpoint.label} takes at once.`);
    const pauseMs = pauseBeforeRetry(result, { tried, lane, wasFree: seconds === "none" }, ctx.modelTiming);
    if (pauseMs === null) throw result;
    await sleep(pauseMs, undefined, { signal });
  }
}

const tooLarge = (fact: string): CadreError =>
  new CadreError("too_large", `${fact} Split or compress it, and send it again.`);

async function readRecording(path: string, maxBytes: number, { label }: Endpoint): Promise<Buffer> {
  const { size } = await stat(path).catch((cause) => {
    throw new CadreError("not_found", "The recording is no longer there. Send it again.", { cause });
  });
  if (size === 0) throw new CadreError("invalid", "The recording is empty. Record it again.");
  if (size > maxBytes) {
    throw tooLarge(
      `The recording is ${Math.ceil(size / 1e5) / 10} MB, and ${label} takes at most ${maxBytes / 1e6} MB.`,
    );
  }
  return readFile(path);
}

/** OpenAI goes by the file's extension, which its SDK makes from this: "audio/webm;codecs=opus" would be refused. */
function plainMediaType(mediaType: string): string {
  return mediaType
    .toLowerCase()
    .replace(/\s*;.*/, "")
    .replace(/\/(x-|vnd\.)/, "/")
    .replace(/wave$/, "wav");
}

/** One request to a provider. It never throws: each way of ending says what it may have cost. */
async function attempt(
  endpoint: Endpoint,
  sdk: TranscriptionModelV3,
  request: TranscriptionModelV3CallOptions,
  signal: AbortSignal,
  patienceMs: number,
): Promise<Attempt> {
  if (signal.aborted) return { result: cutOff(endpoint), seconds: "none" };
  const deadline = AbortSignal.timeout(patienceMs);
  try {
    const answer = await sdk.doGenerate({ ...request, abortSignal: AbortSignal.any([signal, deadline]) });
    const seconds = Math.ceil(answer.durationInSeconds ?? 0);
    return {
      result: storable(answer.text).trim(),
      seconds: seconds > 0 && seconds < longestSeconds ? seconds : "unknown",
    };
  } catch (error) {
    if (deadline.aborted) return { result: stalled(endpoint, patienceMs), seconds: "unknown" };
    const { failure, billable } = sortError(endpoint, error);
    return { result: failure, seconds: billable ? "unknown" : "none" };
  }
}
