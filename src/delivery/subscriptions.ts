import { ECDH } from "node:crypto";
import type { Caller } from "../access/credentials.ts";
import type { Guard } from "../connections/guarded-client.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import type { NewPushSubscription, PushStatus } from "../protocol/push.ts";
import type { PushSubscription } from "../store/generated/client.ts";
import type { Db, Store } from "../store/store.ts";

export async function getPushStatus(store: Store, { credentialId }: Caller): Promise<PushStatus> {
  return { subscribed: (await store.read.pushSubscription.count({ where: { credentialId } })) > 0 };
}

/** A session has one subscription. Past the limit, the person's oldest session gives way, since it may be a lost device's. */
export async function subscribe(
  ctx: Guard & { store: Store },
  { actor, credentialId }: Caller,
  { endpoint, keys }: NewPushSubscription,
): Promise<void> {
  (await import("../connections/guarded-client.ts")).checkUrl(ctx, endpoint);
  if (!areUsable(keys)) throw new CadreError("invalid", "Those are not a browser's push keys. Subscribe again.");

  await ctx.store.write(async (tx) => {
    const { credential, pushSubscription } = tx.db;
    if ((await credential.count({ where: { id: credentialId, kind: "session" } })) === 0)
      throw new CadreError("forbidden", "Notifications go to a signed-in browser, and not to an API key.");
    await pushSubscription.deleteMany({ where: { OR: [{ endpoint }, { credentialId }] } });
    const surplus = await pushSubscription.findMany({
      where: { credential: { personId: actor.id } },
      orderBy: { credentialId: "desc" },
      skip: limits.push.browsers - 1,
    });
    await pushSubscription.deleteMany({ where: { endpoint: { in: surplus.map((old) => old.endpoint) } } });
    await pushSubscription.createMany({ data: { endpoint, credentialId, ...keys } });
    tx.emit({ type: "changed", resource: "person", id: actor.id });
  });
}

export function unsubscribe(store: Store, { actor, credentialId }: Caller): Promise<void> {
  return dropSubscription(store, actor.id, { credentialId });
}

export function dropSubscription(
  store: Store,
  personId: string,
  where: { credentialId: string; endpoint?: string },
): Promise<void> {
  return store.write(async (tx) => {
    await tx.db.pushSubscription.deleteMany({ where });
    tx.emit({ type: "changed", resource: "person", id: personId });
  });
}

/** Those whose session still holds. */
export function subscriptionsOf(db: Db, personId: string, endpoint?: string): Promise<PushSubscription[]> {
  return db.pushSubscription.findMany({ where: { endpoint, credential: { personId, expiresAt: { gt: new Date() } } } });
}

/** A point on P-256 and a 16-byte secret. Anything else would fail only later, at each push. */
function areUsable({ p256dh, auth }: NewPushSubscription["keys"]): boolean {
  const point = Buffer.from(p256dh, "base64url");
  try {
    ECDH.convertKey(point, "prime256v1");
  } catch {
    return false;
  }
  return point.length === 65 && Buffer.from(auth, "base64url").length === 16;
}
