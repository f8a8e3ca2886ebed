import type { FastifyError, FastifyRequest } from "fastify";
import { z } from "zod";
import { approveDraft } from "../automations/approve.ts";
import { changeAutomation, deleteAutomation, rotateWebhook, runNow } from "../automations/control.ts";
import { getAutomation, listAutomations, listFirings } from "../automations/read.ts";
import { saveAutomation } from "../automations/save.ts";
import { requireTimes } from "../automations/schedule.ts";
import { receiveWebhook, requireWebhook } from "../automations/webhook.ts";
import {
  Automation,
  AutomationChange,
  AutomationFilter,
  AutomationSummary,
  Firing,
  NewAutomation,
  Revision,
  SchedulePreview,
} from "../protocol/automations.ts";
import { Seq } from "../protocol/chat.ts";
import { listOf, Timestamp } from "../protocol/common.ts";
import { CadreError } from "../protocol/errors.ts";
import { limits } from "../protocol/limits.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";
import { sendError } from "./errors.ts";

export const automationRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;
  const response = { 200: Automation };
  const show = ({ actor, protocol, host }: FastifyRequest, id: string): Promise<Automation> =>
    getAutomation(ctx, actor, id, ctx.publicUrl ?? `${protocol}://${host}`);

  app.get(
    "/api/automations",
    { schema: { querystring: AutomationFilter, response: { 200: listOf(AutomationSummary) } } },
    ({ actor, query }) => listAutomations(store, actor, query),
  );

  app.post(
    "/api/automations",
    { schema: { body: NewAutomation, response: { 201: Automation } } },
    async (request, reply) =>
      reply.code(201).send(await show(request, await saveAutomation(ctx, request.actor, request.body))),
  );

  app.get(
    "/api/automations/times",
    { schema: { querystring: SchedulePreview, response: { 200: listOf(Timestamp) } } },
    async ({ query }) => ({
      items: (await requireTimes(query)).map((time) => time.toISOString()),
    }),
  );

  app.get("/api/automations/:id", { schema: { params, response } }, (request) => show(request, request.params.id));

  app.put("/api/automations/:id", { schema: { params, body: NewAutomation, response } }, async (request) =>
    show(request, await saveAutomation(ctx, request.actor, request.body, request.params.id)),
  );

  app.patch("/api/automations/:id", { schema: { params, body: AutomationChange, response } }, async (request) => {
    await changeAutomation(store, request.actor, request.params.id, request.body);
    return show(request, request.params.id);
  });

  app.delete("/api/automations/:id", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, deleteAutomation(ctx, actor, params.id)),
  );

  app.post("/api/automations/:id/webhook", { schema: { params, response } }, async (request) => {
    await rotateWebhook(ctx, request.actor, request.params.id);
    return show(request, request.params.id);
  });

  app.get(
    "/api/automations/:id/firings",
    { schema: { params, querystring: AutomationFilter.pick({ cursor: true }), response: { 200: listOf(Firing) } } },
    ({ actor, params, query }) => listFirings(store, actor, params.id, query.cursor),
  );

  app.post(
    "/api/automations/:id/firings",
    { schema: { params, response: { 202: Firing } } },
    async ({ actor, params }, reply) => reply.code(202).send(await runNow(store, actor, params.id)),
  );

  app.post(
    "/api/conversations/:id/automations",
    { schema: { params, body: z.strictObject({ seq: Seq }), response: { 201: Revision } } },
    async ({ actor, params, body }, reply) => reply.code(201).send(await approveDraft(ctx, actor, params.id, body.seq)),
  );
};

/** The secret in the address is all the proof there is. It is checked before any of the body is read. */
export const webhookRoutes: Routes = async (app, { ctx: { store } }) => {
  const { bodyBytes } = limits.webhook;
  const tooLarge = new CadreError("too_large", `A webhook's body can hold ${bodyBytes / 1024} KiB.`);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer", bodyLimit: bodyBytes }, (_, body, done) => done(null, body));
  app.setErrorHandler<FastifyError>((error, request, reply) =>
    sendError(error.statusCode === 413 ? tooLarge : error, request, reply),
  );

  app.post(
    "/hooks/:secret",
    {
      schema: {
        security: [],
        params: z.object({ secret: z.string() }),
        response: { 202: z.object({ id: z.string(), repeated: z.boolean() }) },
      },
      onRequest: async ({ params }) => void (await requireWebhook(store.read, params.secret)),
    },
    async ({ params: { secret }, headers, body = Buffer.alloc(0) }, reply) =>
      reply.code(202).send(await receiveWebhook(store, { secret, headers, body: body as Buffer })),
  );
};
