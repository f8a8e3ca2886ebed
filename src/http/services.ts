import { z } from "zod";
import { addService, changeService, getService, listServices, removeService } from "../connections/services/manage.ts";
import { listSwitches, switchService } from "../connections/services/uses.ts";
import { listOf } from "../protocol/common.ts";
import {
  NewService,
  Service,
  ServiceChange,
  ServiceDetails,
  ServiceSwitch,
  ServiceTarget,
  SignInReturn,
} from "../protocol/services.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

const response = { 200: ServiceDetails };

export const serviceRoutes: Routes = async (app, { ctx }) => {
  const { store, services } = ctx;

  app.get("/api/services", { schema: { response: { 200: listOf(Service) } } }, async ({ actor }) => ({
    items: await listServices(store, actor),
  }));

  app.post(
    "/api/services",
    { schema: { body: NewService, response: { 201: ServiceDetails } } },
    async ({ actor, body }, reply) => reply.code(201).send(await addService(ctx, actor, body)),
  );

  app.get("/api/services/:id", { schema: { params, response } }, ({ actor, params }) =>
    getService(ctx, actor, params.id),
  );

  app.patch("/api/services/:id", { schema: { params, body: ServiceChange, response } }, ({ actor, params, body }) =>
    changeService(ctx, actor, params.id, body),
  );

  app.delete("/api/services/:id", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, removeService(ctx, actor, params.id)),
  );

  app.post(
    "/api/services/:id/test",
    { schema: { params, querystring: ServiceTarget.pick({ project: true }), response } },
    async ({ actor, params, query }) => {
      await services.test(actor, params.id, query.project);
      return getService(ctx, actor, params.id);
    },
  );

  app.get(
    "/api/services/switches",
    { schema: { querystring: ServiceTarget, response: { 200: listOf(ServiceSwitch) } } },
    async ({ actor, query }) => ({ items: await listSwitches(store, actor, query) }),
  );

  app.put(
    "/api/services/:id/switch",
    { schema: { params, body: ServiceTarget.extend({ isOn: z.boolean() }) } },
    ({ actor, params, body }, reply) => noContent(reply, switchService(store, actor, params.id, body)),
  );

  // The browser comes back to a page of the web app, which finishes with the person's own session.
  app.post(
    "/api/services/:id/sign-in",
    { schema: { params, response: { 200: z.object({ url: z.string() }) } } },
    async ({ actor, params, protocol, host }) => {
      const page = `${ctx.publicUrl ?? `${protocol}://${host}`}/settings/services/signed-in`;
      return { url: await services.beginSignIn(actor, params.id, page) };
    },
  );

  app.post("/api/services/signed-in", { schema: { body: SignInReturn, response } }, async ({ actor, body }) =>
    getService(ctx, actor, await services.finishSignIn(actor, body)),
  );
};
