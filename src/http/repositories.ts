import { Readable } from "node:stream";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { z } from "zod";
import { fetchNow, getRepository, removeRemote, setRemote } from "../flows/import-later.ts";
import { CadreError, errorStatus } from "../protocol/errors.ts";
import { ArchiveFormat, ImportProgress, RemoteInput, Repository, repositoryLimits } from "../protocol/repositories.ts";
import { archiveProject, serveClone } from "../workspace/downloads.ts";
import { noContent, type Routes } from "./context.ts";
import { toCadreError } from "./errors.ts";
import { KeyParams } from "./projects.ts";

export const repositoryRoutes: Routes = async (app, { ctx }) => {
  const path = "/api/projects/:key/repository";
  const schema = { params: KeyParams, response: { 200: Repository } };

  app.get(path, { schema }, ({ actor, params }) => getRepository(ctx, actor, params.key));

  app.patch(path, { schema: { ...schema, body: RemoteInput } }, ({ actor, params, body }) =>
    setRemote(ctx, actor, params.key, body),
  );

  app.delete(path, { schema: { params: KeyParams } }, ({ actor, params }, reply) =>
    noContent(reply, removeRemote(ctx, actor, params.key)),
  );

  app.post(`${path}/fetch`, { schema }, ({ actor, params }) => fetchNow(ctx, actor, params.key));

  app.get(
    "/api/imports/:key",
    { schema: { params: KeyParams, response: { 200: ImportProgress } } },
    async ({ actor, params }) => ctx.imports.progressOf(actor, params.key),
  );

  const querystring = z.object({ format: ArchiveFormat.default("zip"), ref: z.string().default("main") });
  app.get(
    "/api/projects/:key/archive",
    { schema: { params: KeyParams, querystring } },
    async ({ actor, params, query }, reply) => {
      const { name, content } = await archiveProject(ctx, actor, { ...params, ...query });
      return reply
        .type(query.format === "zip" ? "application/zip" : "application/gzip")
        .header("content-disposition", `attachment; filename="${name}"`)
        .send(content);
    },
  );

  await app.register(cloneRoutes, { ctx });
};

/** Git's smart HTTP protocol, for reading only. */
const cloneRoutes: Routes = async (app, { ctx }) => {
  const { requestBytes } = repositoryLimits.download;
  const params = z.object({
    key: z
      .string()
      .toUpperCase()
      .overwrite((key) => key.replace(/\.GIT$/, "")),
  });
  const config = { forGit: true };

  // Git asks for a password only when challenged, and shows a refusal only if it is plain text.
  app.setErrorHandler((error, request, reply) => {
    const { code, message } = toCadreError(error);
    if (code === "internal") request.log.warn({ err: error }, "a clone failed");
    if (code === "unauthenticated") reply.header("www-authenticate", 'Basic realm="Cadre"');
    return reply.code(errorStatus[code]).type("text/plain; charset=utf-8").send(`${message}\n`);
  });

  app.addContentTypeParser(
    "application/x-git-upload-pack-request",
    { parseAs: "buffer", bodyLimit: requestBytes },
    (_, body, done) => done(null, body),
  );

  const querystring = z.object({ service: z.string().optional() });
  app.get(
    "/git/:key/info/refs",
    { config, schema: { hide: true, params, querystring } },
    async ({ actor, params, query }, reply) => {
      if (query.service !== "git-upload-pack")
        throw new CadreError("forbidden", "The hub's repositories can be cloned and fetched, but not pushed to.");
      const branches = await serveClone(ctx, actor, params.key);
      return reply.type("application/x-git-upload-pack-advertisement").send(branches);
    },
  );

  const body = z.instanceof(Buffer);
  app.post("/git/:key/git-upload-pack", { config, schema: { hide: true, params, body } }, async (request, reply) => {
    const wants =
      request.headers["content-encoding"] === "gzip"
        ? await promisify(gunzip)(request.body, { maxOutputLength: requestBytes })
        : request.body;
    const pack = await serveClone(ctx, request.actor, request.params.key, Readable.from(wants));
    return reply.type("application/x-git-upload-pack-result").send(pack);
  });
};
