import { APICallError } from "@ai-sdk/provider";
import { CadreError } from "../protocol/errors.ts";
import { hiddenKey } from "../protocol/keys.ts";
import { clip, storable } from "../store/text.ts";
import type { Endpoint } from "./endpoint.ts";

/** What might help: trying again, a shorter prompt, a request without reasoning, another model, or nothing. */
export type Remedy = "retry" | "shorten" | "simplify" | "switch" | "stop";

export class ModelFailure extends CadreError {
  readonly remedy: Remedy;
  /** How long the provider asked us to wait. */
  readonly waitMs: number | undefined;

  constructor(remedy: Remedy, message: string, waitMs?: number) {
    super("provider_failed", message);
    this.remedy = remedy;
    this.waitMs = waitMs;
  }
}

/** It holds for all who call that provider. */
export class RateLimited extends ModelFailure {
  constructor(label: string, waitMs?: number) {
    super("retry", `${label} is limiting how fast it may be called. Try again in a minute.`, waitMs);
  }
}

/** A provider's "no". `status` is missing when it came as an event in mid-stream. */
export type Refusal = { status?: number; body: string; headers?: Record<string, string> };

const longestWaitMs = 60_000;
const signs = {
  quota: /insufficient_quota|credit.balance|spend_limit|usage.limit|PerDay/i,
  rateLimit: /rate.limit|RESOURCE_EXHAUSTED/i,
  badKey: /API_KEY_INVALID|API key not valid|authentication_error/i,
  overflow:
    /prompt (is )?too long|context_length_exceeded|exceeds? (the )?(available )?context|input token count.*exceeds|maximum context length|greater than the context length|request_too_large/i,
  reasoning: /signature|encrypted.content|different conversation|reasoning|thinking|effort/i,
};

/** Sorts a refusal by its remedy and words it for the person. Quota comes first: it shares its status with rate limits. */
export function sortRefusal(endpoint: Endpoint, refusal: Refusal): ModelFailure {
  const { label } = endpoint;
  const { status, body } = refusal;
  const said = quote(endpoint, body);

  if (status === 402 || signs.quota.test(body)) {
    return new ModelFailure(
      "switch",
      `Your ${label} account is out of credit or quota. Add credit there, or pick another model in Settings → Models.${said}`,
    );
  }
  if (status === 429 || (!status && signs.rateLimit.test(body))) {
    const waitMs = requestedWaitMs(refusal);
    if (waitMs === undefined || waitMs <= longestWaitMs) {
      return new RateLimited(label, waitMs);
    }
    const until = new Date(Date.now() + waitMs).toISOString().slice(0, 16).replace("T", " ");
    return new ModelFailure(
      "switch",
      `${label} takes no more calls until ${until} UTC. Try again then, or pick another model in Settings → Models.`,
    );
  }
  if (status === 401 || signs.badKey.test(body)) {
    return new ModelFailure(
      "switch",
      `${label} did not accept the API key. Copy it again from ${label} and enter it in Settings → Models.`,
    );
  }
  if (status === 403)
    return new ModelFailure(
      "switch",
      `${label} does not allow this key to do that. Check the key and its permissions.${said}`,
    );
  if (status === 413 || signs.overflow.test(body)) {
    return new ModelFailure(
      "shorten",
      `The conversation is too long for this model. Lower its context window in Settings → Models to the real size.${said}`,
    );
  }
  if (status === 404) {
    return new ModelFailure(
      "switch",
      `${label} does not know that model or address. Check both in Settings → Models; the address usually ends in /v1.${said}`,
    );
  }
  if (!status || status >= 500 || status === 408 || status === 409) {
    return new ModelFailure(
      "retry",
      `${label} is having trouble${status ? ` (status ${status})` : ""}. Try again in a moment.${said}`,
      requestedWaitMs(refusal),
    );
  }
  const remedy = signs.reasoning.test(body) ? "simplify" : "stop";
  return new ModelFailure(
    remedy,
    `${label} refused the request (status ${status}). Check the model in Settings → Models.${said}`,
  );
}

export function unreachable({ label, baseUrl }: Endpoint): ModelFailure {
  return new ModelFailure(
    "retry",
    `Could not reach ${label} at ${baseUrl}. Check that it is running and that the address and network are right, then try again.`,
  );
}

export function cutOff({ label }: Endpoint): ModelFailure {
  return new ModelFailure(
    "retry",
    `The connection to ${label} was cut before the reply ended. Check the network, then try again.`,
  );
}

export function stalled({ label }: Endpoint, silenceMs: number): ModelFailure {
  return new ModelFailure(
    "retry",
    `${label} stalled: nothing came for ${silenceMs / 1000} seconds. Try again, or pick another model in Settings → Models.`,
  );
}

const neverConnected =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SELF_SIGNED|ERR_SSL|ERR_TLS/;

/** Sorts whatever an SDK threw or streamed. `billable` is false only when the provider surely did no work. */
export function sortError(endpoint: Endpoint, error: unknown): { failure: ModelFailure; billable: boolean } {
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300) {
    const refusal = {
      status: error.statusCode,
      body: error.responseBody || error.message,
      headers: error.responseHeaders,
    };
    return { failure: sortRefusal(endpoint, refusal), billable: false };
  }
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (neverConnected.test(String((cause as NodeJS.ErrnoException).code)))
      return { failure: unreachable(endpoint), billable: false };
  }
  const failure =
    error instanceof Error ? cutOff(endpoint) : sortRefusal(endpoint, { body: JSON.stringify(error) ?? "" });
  return { failure, billable: true };
}

function requestedWaitMs({ headers = {}, body }: Refusal): number | undefined {
  const after = headers["retry-after"];
  const candidates = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Date.parse(after ?? "") - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return candidates.find((ms) => ms >= 0 && ms < 365 * 86_400_000);
}

/** The provider's own sentence. Some echo the key that they were sent. */
function quote({ apiKey }: Endpoint, body: string): string {
  const message = /"(?:message|error)":\s*"((?:[^"\\]|\\.)+)"/.exec(body.slice(0, 8192))?.[1];
  if (!message) return "";
  const plain = message.replace(/\\[nrt]/g, " ").replace(/\\(["\\/])/g, "$1");
  return ` It said: “${storable(clip(apiKey ? plain.replaceAll(apiKey, hiddenKey) : plain, 400))}”`;
}
