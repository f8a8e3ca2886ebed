import multipart from "@fastify/multipart";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { listOf } from "../protocol/common.ts";
import { CadreError } from "../protocol/errors.ts";
import { threadFileLimits } from "../protocol/thread-file-limits.ts";
import {
  FileSave,
  FileVersion,
  Keeping,
  ObjectId,
  PathsToCheck,
  ReferenceChoices,
  Selection,
  ThreadChanges,
  VersionChoice,
} from "../protocol/thread-files.ts";
import { getChanges, undoChanges, updateFromMain } from "../threads/changes.ts";
import { saveFile, takeBackVersion, type Uploaded, uploadFiles } from "../threads/editing.ts";
import { existingFiles, getThreadFile, listRemoved, listVersions } from "../threads/files.ts";
import { keepChanges } from "../threads/keeping.ts";
import { choicesInProject, choicesInThread } from "../threads/reference-choices.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";
import { KeyParams } from "./projects.ts";
import { sendCommitted } from "./shown-file.ts";

const at = "/api/conversations/:id";
const Paths = z.array(z.string());
const Flag = z.stringbool().default(false);

function badForm(): never {
  throw new CadreError("invalid", "Send whole files in a multipart/form-data body, each with its path as its name.");
}

async function* chunksOf(file: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield* file;
  } catch {
    badForm();
  }
}

async function* filesIn(request: FastifyRequest, folder: string): AsyncGenerator<Uploaded> {
  try {
    for await (const { filename = "", file } of request.files())
      yield { path: folder ? `${folder}/${filename}` : filename, content: chunksOf(file) };
  } catch {
    badForm();
  }
}

export const threadFileRoutes: Routes = async (app, { ctx }) => {
  // These lie just past the operation's own limits, which it words.
  const { files, fileBytes } = threadFileLimits.upload;
  await app.register(multipart, {
    preservePath: true,
    limits: { fileSize: fileBytes + 1, parts: files + 20, fields: 16, fieldSize: 1024 },
  });

  app.get(
    `${at}/changes`,
    { schema: { params, querystring: z.object({ patches: Flag }), response: { 200: ThreadChanges } } },
    ({ actor, params, query }) => getChanges(ctx, actor, params.id, query.patches),
  );

  app.post(
    `${at}/changes/keep`,
    { schema: { params, body: Keeping.nullish(), response: { 200: z.object({ taskKey: z.string().optional() }) } } },
    ({ actor, params, body }) => keepChanges(ctx, actor, params.id, body ?? {}),
  );

  app.post(`${at}/changes/undo`, { schema: { params, body: Selection.nullish() } }, ({ actor, params, body }, reply) =>
    noContent(reply, undoChanges(ctx, actor, params.id, body ?? {})),
  );

  app.post(
    `${at}/changes/update`,
    { schema: { params, response: { 200: z.object({ conflicts: Paths }) } } },
    ({ actor, params }) => updateFromMain(ctx, actor, params.id),
  );

  app.get(
    `${at}/files/*`,
    {
      schema: {
        params: params.extend({ "*": z.string() }),
        querystring: z.object({ commit: ObjectId.optional(), shown: Flag }),
      },
    },
    async ({ actor, params: { id, "*": path }, query: { commit, shown } }, reply) =>
      sendCommitted(reply, path, await getThreadFile(ctx, actor, id, { path, commit }), shown),
  );

  app.put(
    `${at}/files`,
    {
      // JSON may spell one byte of text with six.
      bodyLimit: 7 * threadFileLimits.editBytes,
      schema: { params, body: FileSave, response: { 200: z.object({ version: z.string() }) } },
    },
    ({ actor, params, body }) => saveFile(ctx, actor, params.id, body),
  );

  app.post(
    `${at}/files`,
    {
      schema: {
        params,
        consumes: ["multipart/form-data"],
        querystring: z.object({ folder: z.string().default("") }),
        response: { 201: z.object({ paths: Paths }) },
      },
    },
    async (request, reply) => {
      const { actor, params, query } = request;
      try {
        return reply.code(201).send(await uploadFiles(ctx, actor, params.id, filesIn(request, query.folder)));
      } catch (error) {
        // A browser reads no answer until it has sent everything.
        request.raw.unpipe().resume();
        throw error;
      }
    },
  );

  app.get(
    `${at}/versions`,
    { schema: { params, querystring: VersionChoice.pick({ path: true }), response: { 200: listOf(FileVersion) } } },
    async ({ actor, params, query }) => ({ items: await listVersions(ctx, actor, params.id, query.path) }),
  );

  app.post(`${at}/versions/restore`, { schema: { params, body: VersionChoice } }, ({ actor, params, body }, reply) =>
    noContent(reply, takeBackVersion(ctx, actor, params.id, body)),
  );

  app.get(
    `${at}/removed-files`,
    { schema: { params, response: { 200: listOf(z.string()) } } },
    async ({ actor, params }) => ({ items: await listRemoved(ctx, actor, params.id) }),
  );

  app.post(
    `${at}/existing-files`,
    { schema: { params, body: PathsToCheck, response: { 200: listOf(z.string()) } } },
    async ({ actor, params, body }) => ({ items: await existingFiles(ctx, actor, params.id, body.paths) }),
  );

  const typed = { querystring: z.object({ q: z.string().max(200).default("") }), response: { 200: ReferenceChoices } };

  app.get(`${at}/references`, { schema: { params, ...typed } }, ({ actor, params, query }) =>
    choicesInThread(ctx, actor, params.id, query.q),
  );

  app.get("/api/projects/:key/references", { schema: { params: KeyParams, ...typed } }, ({ actor, params, query }) =>
    choicesInProject(ctx, actor, params.key, query.q),
  );
};
