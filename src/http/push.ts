import { pushKeys } from "../delivery/push-keys.ts";
import { getPushStatus, subscribe, unsubscribe } from "../delivery/subscriptions.ts";
import { NewPushSubscription, PushKey, PushStatus } from "../protocol/push.ts";
import type { Routes } from "./context.ts";

export const pushRoutes: Routes = async (app, { ctx }) => {
  app.get("/api/push/key", { schema: { response: { 200: PushKey } } }, async () => ({
    publicKey: (await pushKeys(ctx)).publicKey,
  }));

  app.get("/api/push/subscription", { schema: { response: { 200: PushStatus } } }, (request) =>
    getPushStatus(ctx.store, request),
  );

  app.put("/api/push/subscription", { schema: { body: NewPushSubscription } }, async (request, reply) => {
    await subscribe(ctx, request, request.body);
    return reply.code(204).send();
  });

  app.delete("/api/push/subscription", async (request, reply) => {
    await unsubscribe(ctx.store, request);
    return reply.code(204).send();
  });
};
