import cookie from "@fastify/cookie";
import helmet from "@fastify/helmet";
import swagger from "@fastify/swagger";
import websocket from "@fastify/websocket";
import fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from "fastify";
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import { limits } from "../protocol/limits.ts";
import { accessRoutes } from "./access.ts";
import { appRoutes } from "./apps.ts";
import { automationRoutes, webhookRoutes } from "./automations.ts";
import { boardRoutes } from "./board.ts";
import { cardRoutes } from "./cards.ts";
import type { HttpContext } from "./context.ts";
import { conversationRoutes } from "./conversations.ts";
import { egressRoutes } from "./egress.ts";
import { sendError } from "./errors.ts";
import { eventRoutes } from "./events.ts";
import { fileRoutes } from "./files.ts";
import { focusRoutes } from "./focus.ts";
import { guard } from "./guard.ts";
import { mailRoutes } from "./mail.ts";
import { memoryRoutes } from "./memory.ts";
import { meterRoutes } from "./meter.ts";
import { modelRoutes } from "./models.ts";
import { orgRoutes } from "./org.ts";
import { overviewRoutes } from "./overview.ts";
import { pageRoutes } from "./pages.ts";
import { pickerRoutes } from "./picker.ts";
import { projectRoutes } from "./projects.ts";
import { pushRoutes } from "./push.ts";
import { queueRoutes } from "./queue.ts";
import { repositoryRoutes } from "./repositories.ts";
import { sandboxRoutes } from "./sandbox.ts";
import { secretRoutes } from "./secrets.ts";
import { serviceRoutes } from "./services.ts";
import { skillRoutes } from "./skills.ts";
import { taskRoutes } from "./tasks.ts";
import { threadFileRoutes } from "./thread-files.ts";
import { threadRoutes } from "./threads.ts";
import { webRoutes } from "./web.ts";

const apiRoutes = [
  accessRoutes,
  modelRoutes,
  pickerRoutes,
  meterRoutes,
  pushRoutes,
  sandboxRoutes,
  egressRoutes,
  webRoutes,
  serviceRoutes,
  projectRoutes,
  orgRoutes,
  repositoryRoutes,
  boardRoutes,
  taskRoutes,
  overviewRoutes,
  conversationRoutes,
  fileRoutes,
  queueRoutes,
  threadRoutes,
  threadFileRoutes,
  focusRoutes,
  cardRoutes,
  mailRoutes,
  memoryRoutes,
  skillRoutes,
  secretRoutes,
  appRoutes,
  automationRoutes,
  eventRoutes,
];

/** The whole HTTP edge, not yet listening. */
export async function buildApp(ctx: HttpContext): Promise<FastifyInstance> {
  const app = fastify({
    // All that Fastify says at `info` is where it listens, which the command tells people in words.
    loggerInstance: ctx.log.child(
      {},
      { level: ctx.log.level === "info" ? "warn" : ctx.log.level },
    ) as FastifyBaseLogger,
    // An address may hold a one-time link.
    logController: new LogController({ disableRequestLogging: true }),
    // JSON may spell one byte of text with six.
    bodyLimit: 8 * limits.message.textBytes,
    forceCloseConnections: true,
    frameworkErrors: sendError,
  });
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(sendError);

  // A template such as `?after=&limit=` means that those are not given.
  app.addHook("preValidation", async (request) => {
    request.query = Object.fromEntries(Object.entries(request.query ?? {}).filter(([, value]) => value !== ""));
  });

  // Many clients say that they send JSON even with no body, as for Stop.
  const parseJson = app.getDefaultJsonParser("error", "error");
  app.addContentTypeParser<string>("application/json", { parseAs: "string" }, (request, body, done) =>
    body ? parseJson(request, body, done) : done(null),
  );

  await app.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        imgSrc: ["'self'", "data:", "blob:"],
        objectSrc: ["'none'"],
        baseUri: ["'none'"],
        formAction: ["'self'"],
        frameAncestors: ["'none'"],
      },
    },
    referrerPolicy: { policy: "same-origin" },
    // Whether a host is HTTPS-only is for the proxy in front to say.
    strictTransportSecurity: false,
  });
  await app.register(cookie);
  await app.register(websocket, {
    options: { maxPayload: 4096 },
    // A client that never answers a goodbye would hold up the shutdown.
    async preClose() {
      for (const client of app.websocketServer.clients) client.terminate();
    },
  });
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      info: { title: "Cadre", version: ctx.version },
      components: { securitySchemes: { apiKey: { type: "http", scheme: "bearer" } } },
      security: [{ apiKey: [] }],
    },
  });

  await app.register(pageRoutes, { ctx });
  await app.register(webhookRoutes, { ctx });
  await app.register(async (api) => {
    guard(api, ctx);
    api.get("/api/openapi.json", { schema: { hide: true } }, async () => app.swagger());
    for (const routes of apiRoutes) await api.register(routes, { ctx });
  });
  return app;
}
