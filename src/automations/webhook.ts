import { hash } from "node:crypto";
import { hashOf } from "../access/credentials.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { Automation } from "../store/generated/client.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store } from "../store/store.ts";
import { addFiring } from "./firings.ts";
import { outOfTrash } from "./rows.ts";
import { textOfBody } from "./webhook-body.ts";

/** Where senders name a delivery, which keeps its name when they try it again. */
const deliveryHeaders = [
  "idempotency-key",
  "webhook-id",
  "svix-id",
  "x-delivery-id",
  "x-github-delivery",
  "x-gitea-delivery",
  "x-gitlab-event-uuid",
  "x-shopify-webhook-id",
  "x-atlassian-webhook-identifier",
  "linear-delivery",
];

export type Call = { secret: string; headers: Record<string, string | string[] | undefined>; body: Buffer };

export async function requireWebhook(db: Db, secret: string): Promise<Automation> {
  const automation = await db.automation.findFirst({ where: { secretHash: hashOf(secret), ...outOfTrash } });
  if (!automation) throw new CadreError("not_found", "There is no such webhook. Its address may have been replaced.");
  if (automation.isPaused) throw new CadreError("conflict", "This automation is paused, so the call was not taken.");
  return automation;
}

/** Resolves once the call is stored. A repeat gets the id of the run that the first one got. */
export async function receiveWebhook(
  store: Store,
  { secret, headers, body }: Call,
): Promise<{ id: string; repeated: boolean }> {
  const text = maskKeys(await textOfBody(body, String(headers["content-type"] ?? "")));
  const delivery = deliveryHeaders.map((name) => headers[name]).find(Boolean);
  const print = delivery ? `delivery:${hash("sha256", String(delivery))}:` : `body:${hash("sha256", text)}:`;
  return store.write(async (tx) => {
    const automation = await requireWebhook(tx.db, secret);
    const earlier = await tx.db.firing.findFirst({
      where: { automationId: automation.id, key: { gt: print, lt: `${print}~` } },
      orderBy: { key: "desc" },
    });
    if (earlier && (delivery || Date.now() - +earlier.dueAt < limits.webhook.repeatMs))
      return { id: earlier.id, repeated: true };
    const outside = { source: "the webhook", text: text.trim() ? text : "(an empty body)" };
    const { id } = await addFiring(tx, automation, { source: "webhook", key: print + newId(), outside });
    return { id, repeated: false };
  });
}
