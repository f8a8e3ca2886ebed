import { z } from "zod";
import { createLinkCode, linkIdentity, listIdentities, unlinkIdentity } from "../access/identities.ts";
import { appsReaching } from "../chat/relay.ts";
import { changeChannel, listChannels } from "../delivery/channel-settings.ts";
import { retryDelivery } from "../delivery/outbox.ts";
import {
  BridgeChange,
  BridgeStatus,
  Channel,
  ChannelChange,
  Identity,
  LinkCode,
  NewIdentity,
  ReachableApp,
} from "../protocol/apps.ts";
import { listOf } from "../protocol/common.ts";
import { IdParams, noContent, type Routes } from "./context.ts";

const ofApp = z.object({ app: z.string() });

export const appRoutes: Routes = async (app, { ctx }) => {
  const { store, bridges } = ctx;

  app.get("/api/bridges", { schema: { response: { 200: listOf(BridgeStatus) } } }, async () => ({
    items: await bridges.list(),
  }));

  app.put(
    "/api/bridges/:app",
    { schema: { params: ofApp, body: BridgeChange, response: { 200: BridgeStatus } } },
    ({ actor, params, body }) => bridges.configure(actor, params.app, body),
  );

  app.delete("/api/bridges/:app", { schema: { params: ofApp } }, ({ actor, params }, reply) =>
    noContent(reply, bridges.remove(actor, params.app)),
  );

  app.get("/api/me/apps", { schema: { response: { 200: listOf(ReachableApp) } } }, async ({ actor }) => ({
    items: (await appsReaching(store.read, actor.id)).map((name) => ({
      app: name,
      label: bridges.require(name).label,
    })),
  }));

  app.get("/api/identities", { schema: { response: { 200: listOf(Identity) } } }, async ({ actor }) => ({
    items: await listIdentities(store, actor),
  }));

  app.post(
    "/api/identities",
    { schema: { body: NewIdentity, response: { 201: Identity } } },
    async ({ actor, body }, reply) =>
      reply.code(201).send(await linkIdentity(store, actor, { ...body, app: bridges.require(body.app).name })),
  );

  app.post("/api/identities/code", { schema: { response: { 201: LinkCode } } }, async ({ actor }, reply) =>
    reply.code(201).send(await createLinkCode(store, actor)),
  );

  app.delete("/api/identities/:app/:externalId", { schema: { params: NewIdentity } }, ({ actor, params }, reply) =>
    noContent(reply, unlinkIdentity(store, actor, { ...params })),
  );

  app.get("/api/channels", { schema: { response: { 200: listOf(Channel) } } }, async ({ actor }) => ({
    items: await listChannels(store, actor),
  }));

  app.patch(
    "/api/channels/:id",
    { schema: { params: IdParams, body: ChannelChange, response: { 200: Channel } } },
    ({ actor, params, body }) => changeChannel(store, actor, params.id, body),
  );

  app.post(
    "/api/conversations/:id/deliveries/:deliveryId/retry",
    { schema: { params: IdParams.extend({ deliveryId: z.string() }) } },
    ({ actor, params }, reply) => noContent(reply, retryDelivery(store, actor, params.id, params.deliveryId)),
  );
};
