import type { LanguageModelV3CallOptions, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { Logger } from "pino";
import type { Tokens } from "../protocol/meter.ts";
import type { ActiveModel } from "./active-model.ts";
import { dialects, toTokens } from "./dialects.ts";
import { cutOff, ModelFailure, sortError, stalled } from "./failures.ts";
import { ReplyBuilder, type ReplyListener, type ReplyPart } from "./reply.ts";

/** `cutShort` says that the reply ran into its output limit. */
export type Reply = { parts: ReplyPart[]; cutShort: boolean };

export type Attempt = {
  result: Reply | ModelFailure;
  /** What the provider reported; "unknown" if it may have worked without saying, "none" if it surely did not. */
  usage: Tokens | "unknown" | "none";
  writtenBytes: number;
};

/** How long a provider may stay silent. Before the first words it may be thinking, or loading a local model. */
export type Patience = { firstMs: number; betweenMs: number };

/** Follows one attempt's use of a tool that the provider runs. */
export type Tally = { searches: number; add(event: LanguageModelV3StreamPart): void };

type Watch = { listener: ReplyListener; signal: AbortSignal; patience: Patience; log: Logger; tally?: Tally };
type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** One request to a provider, read to its end. It never throws: each way of ending says what it may have cost. */
export async function attempt(model: ActiveModel, request: LanguageModelV3CallOptions, watch: Watch): Promise<Attempt> {
  const { endpoint } = model;
  const { signal, patience, log } = watch;
  const dialect = dialects[endpoint.kind];
  const reply = new ReplyBuilder(watch.listener, dialect.inlineThinking);
  const ended = (result: Attempt["result"], usage: Attempt["usage"]): Attempt => ({
    result,
    usage,
    writtenBytes: reply.bytes,
  });
  if (signal.aborted) return ended(cutOff(endpoint), "none");

  const holdsCallsBack = dialect.holdsCallsBack?.(endpoint);
  const connection = new AbortController();
  const hangUp = (): void => connection.abort();
  signal.addEventListener("abort", hangUp);
  let silenceMs = patience.firstMs;
  let timer = setTimeout(hangUp, silenceMs);
  let finish: Finish | undefined;
  try {
    const { stream } = await model.sdk.doStream({ ...request, abortSignal: connection.signal });
    for await (const event of stream) {
      if (event.type === "error") throw event.error;
      if (event.type === "finish") finish = event;
      if (event.type === "stream-start" && event.warnings.length > 0)
        log.debug({ warnings: event.warnings }, "a model ignored some settings");
      reply.add(event);
      watch.tally?.add(event);

      // While text flows, silence is a fault. Between parts a model may think, or write a long call unseen.
      const allowedMs = event.type === "text-delta" && !holdsCallsBack ? patience.betweenMs : patience.firstMs;
      if (allowedMs === silenceMs) timer.refresh();
      else {
        clearTimeout(timer);
        silenceMs = allowedMs;
        timer = setTimeout(hangUp, silenceMs);
      }
    }
  } catch (error) {
    if (connection.signal.aborted) return ended(stalled(endpoint, silenceMs), "unknown");
    const { failure, billable } = sortError(endpoint, error);
    log.debug({ reason: failure.message, type: (error as Error)?.name }, "a model call failed");
    return ended(failure, billable || reply.bytes > 0 ? "unknown" : "none");
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", hangUp);
  }

  // A stream that merely stops is not a reply, and each SDK reports that differently.
  if (!finish || (finish.finishReason.unified === "other" && !finish.finishReason.raw))
    return ended(cutOff(endpoint), "unknown");
  const usage = toTokens(finish.usage) ?? "unknown";
  switch (finish.finishReason.unified) {
    case "error":
      return ended(
        new ModelFailure(
          "retry",
          `${endpoint.label} could not finish the reply. Try again, or pick another model in Settings → Models.`,
        ),
        usage,
      );
    case "content-filter":
      return ended(
        new ModelFailure("stop", `${endpoint.label} declined to answer. Put the request another way.`),
        usage,
      );
    default:
      return ended({ parts: reply.finish(), cutShort: finish.finishReason.unified === "length" }, usage);
  }
}
