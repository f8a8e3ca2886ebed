import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Guard } from "../connections/guarded-client.ts";
import { CadreError } from "../protocol/errors.ts";
import type { PushSubscription } from "../store/generated/client.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import type { Need } from "./needs.ts";
import { pushKeys } from "./push-keys.ts";
import { dropSubscription, subscriptionsOf } from "./subscriptions.ts";

export type PushContext = Guard & { store: Store; vault: Vault; log: Logger; publicUrl?: string };

/** An endpoint is a secret, so `reason` is only ever a status or an error's code. */
type Outcome = { verdict: "sent" | "gone" | "refused" | "retry"; reason: string | number; waitMs?: number };

const pausesMs = [1000, 5000, 25_000];
const longestWaitMs = 60_000;
/** How long a push service keeps a message for a device that is off. */
const keepSeconds = 24 * 60 * 60;

/** Sends one browser one push, with a few more tries if its service is having trouble. */
export async function sendPush(ctx: PushContext, endpoint: string, need: Need, signal: AbortSignal): Promise<void> {
  const { store, log } = ctx;
  const { personId } = need;
  for (let retries = 0; ; retries++) {
    // Read for each try, since the browser may have signed out meanwhile.
    const [subscription] = await subscriptionsOf(store.read, personId, endpoint);
    if (!subscription) return;
    const { verdict, reason, waitMs } = await post(ctx, subscription, JSON.stringify(need.message), signal);
    if (verdict === "sent" || signal.aborted) return;
    if (verdict === "gone")
      return dropSubscription(store, personId, { endpoint, credentialId: subscription.credentialId });
    const pauseMs = pausesMs[retries];
    if (verdict === "refused" || pauseMs === undefined)
      return log.warn({ personId, reason }, "a push was not delivered");
    await sleep(waitMs ?? pauseMs, undefined, { signal });
  }
}

async function post(ctx: PushContext, to: PushSubscription, payload: string, signal: AbortSignal): Promise<Outcome> {
  const [{ generateRequestDetails }, { requestGuarded }, keys] = await Promise.all([
    import("web-push"),
    import("../connections/guarded-client.ts"),
    pushKeys(ctx),
  ]);
  try {
    const { headers, body } = generateRequestDetails({ endpoint: to.endpoint, keys: to }, payload, {
      vapidDetails: { ...keys, subject: contactOf(ctx.publicUrl) },
      TTL: keepSeconds,
      urgency: "high",
    });
    const response = await requestGuarded(ctx, {
      url: to.endpoint,
      method: "POST",
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
      body,
      timeoutMs: 15_000,
      maxBytes: 4096,
      signal,
    });
    return sortAnswer(response.status, response.headers["retry-after"]);
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    return {
      verdict: error instanceof CadreError ? "refused" : "retry",
      reason: typeof code === "string" ? code : name,
    };
  }
}

function sortAnswer(status: number, retryAfter = "none"): Outcome {
  if (status < 300) return { verdict: "sent", reason: status };
  if (status === 404 || status === 410) return { verdict: "gone", reason: status };
  const waitMs = [Number(retryAfter) * 1000, Date.parse(retryAfter) - Date.now()].find((ms) => ms >= 0);
  const mayPass = (status === 408 || status === 429 || status >= 500) && (waitMs ?? 0) <= longestWaitMs;
  return { verdict: mayPass ? "retry" : "refused", reason: status, waitMs };
}

/** VAPID wants a contact. Apple refuses one whose host is local, so such a hub gives a name reserved for examples. */
function contactOf(publicUrl = ""): string {
  const isPublicName = /^https:\/\/[^:]+\.(?!(local|localhost|internal|lan|arpa)\b)[a-z]+(:\d+)?$/.test(publicUrl);
  return isPublicName ? publicUrl : "mailto:cadre@example.com";
}
