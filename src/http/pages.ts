import fastifyStatic from "@fastify/static";
import { z } from "zod";
import { signInByLink } from "../access/sign-in.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Routes } from "./context.ts";
import { setSessionCookie } from "./guard.ts";

const fileName = z.object({ name: z.string().regex(/^\w[\w.-]*$/) });

/** All that needs no actor: the health check, the one-time link, and the web app's own code. */
export const pageRoutes: Routes = async (app, { ctx }) => {
  app.get("/healthz", (_, reply) => reply.code(ctx.isReady() ? 200 : 503).send({ ready: ctx.isReady() }));

  app.get(
    "/login/:token",
    { exposeHeadRoute: false, schema: { hide: true, params: z.object({ token: z.string() }) } },
    async ({ params }, reply) => {
      const session = await signInByLink(ctx.store, params.token);
      if (session) setSessionCookie(ctx, reply, session);
      return reply.header("cache-control", "no-store").redirect(session ? "/" : "/?link=spent", 303);
    },
  );

  await app.register(fastifyStatic, { root: ctx.webDir, serve: false, preCompressed: true });

  // An asset's name holds a hash of its content.
  app.get("/assets/:name", { schema: { hide: true, params: fileName } }, ({ params }, reply) =>
    reply.sendFile(`assets/${params.name}`, { immutable: true, maxAge: "1y" }),
  );

  // These keep their names from one version to the next. A worker's scope is the folder that it is served from.
  for (const name of ["service-worker.js", "manifest.webmanifest"]) {
    app.get(`/${name}`, { schema: { hide: true } }, (_, reply) =>
      reply.header("cache-control", "no-cache").sendFile(name, { cacheControl: false }),
    );
  }
  app.get("/icons/:name", { schema: { hide: true, params: fileName } }, ({ params }, reply) =>
    reply.sendFile(`icons/${params.name}`, { maxAge: "1d" }),
  );

  app.setNotFoundHandler((request, reply) => {
    if (request.method === "GET" && !/^\/(api|assets|icons)(\/|$)/.test(request.url))
      return reply.sendFile("index.html");
    throw new CadreError("not_found", "There is no such route. /api/openapi.json lists them all.");
  });
};
