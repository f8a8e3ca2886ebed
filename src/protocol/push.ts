import { z } from "zod";

const Key = z.string().regex(/^[\w-]{1,100}={0,2}$/, "Use base64url");

/** What a browser's `PushSubscription.toJSON()` gives. */
export const NewPushSubscription = z.object({
  endpoint: z.string().max(2048),
  keys: z.object({ p256dh: Key, auth: Key }),
});
export type NewPushSubscription = z.infer<typeof NewPushSubscription>;

/** The `applicationServerKey` to subscribe with, in base64url. */
export const PushKey = z.object({ publicKey: z.string() });
export type PushKey = z.infer<typeof PushKey>;

export const PushStatus = z.object({ subscribed: z.boolean() });
export type PushStatus = z.infer<typeof PushStatus>;

/** What the service worker is sent. `address` is the path that a click opens. */
export type PushMessage = { title: string; body: string; address: string };
