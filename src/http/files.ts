import { basename, dirname } from "node:path";
import { Readable } from "node:stream";
import multipart, { type MultipartFile } from "@fastify/multipart";
import fastifyStatic from "@fastify/static";
import contentDisposition from "content-disposition";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { fileTooLarge } from "../files/files.ts";
import { CadreError } from "../protocol/errors.ts";
import { StoredFile } from "../protocol/files.ts";
import { limits } from "../protocol/limits.ts";
import type { Routes } from "./context.ts";

/** Room for a form's boundaries, headers and stray fields. */
const formBytes = limits.attachment.bytes + 64 * 1024;
/** What a browser shows or plays, and can never run. */
const shownInline = /^(image\/(a?png|jpeg|gif|webp|avif|bmp)|audio\/[\w.-]+)$/;

const badForm = (): CadreError =>
  new CadreError("invalid", "Send one whole file, as the field `file` of a multipart/form-data body.");

export const fileRoutes: Routes = async (app, { ctx }) => {
  const { files } = ctx;
  await app.register(multipart, {
    preservePath: true,
    limits: { fileSize: formBytes, fields: 16, fieldSize: 1024 },
  });
  await app.register(fastifyStatic, { serve: false });

  app.post(
    "/api/files",
    { schema: { consumes: ["multipart/form-data"], response: { 201: StoredFile } } },
    async (request, reply) => {
      try {
        if (Number(request.headers["content-length"]) > formBytes) throw fileTooLarge();
        const { name, content } = await onlyFile(request);
        return reply.code(201).send(await files.save(request.actor, name, content));
      } catch (error) {
        // A browser reads no answer until it has sent everything.
        request.raw.unpipe().resume();
        throw error;
      }
    },
  );

  app.get("/api/files/:id", { schema: { params: z.object({ id: z.string() }) } }, async ({ actor, params }, reply) => {
    const [{ id, name, mediaType }] = (await files.require(actor, [params.id])) as [StoredFile];
    const isInline = shownInline.test(mediaType);
    const path = files.pathOf(id);
    return reply
      .type(isInline ? mediaType : "application/octet-stream")
      .headers({
        "content-disposition": contentDisposition(name, {
          type: isInline ? "inline" : "attachment",
          fallback: name.replace(/[^ -~]/gu, "_"),
        }),
        "content-security-policy": "sandbox; default-src 'none'",
        "cache-control": "private, max-age=86400, immutable",
        vary: "authorization, cookie",
      })
      .sendFile(basename(path), dirname(path), { contentType: false, cacheControl: false });
  });
};

/** The content ends well only if the form does, so nothing is kept of a form that is cut off or holds a second file. */
async function onlyFile(request: FastifyRequest): Promise<{ name: string; content: Readable }> {
  const parts = request.files();
  const first: MultipartFile | undefined = (await parts.next().catch(() => undefined))?.value;
  if (first?.fieldname !== "file") throw badForm();

  async function* chunks(file: Readable): AsyncGenerator<Buffer> {
    try {
      yield* file;
      if ((await parts.next()).done) return;
    } catch (error) {
      if (error instanceof CadreError) throw error;
    }
    throw badForm();
  }
  return { name: first.filename ?? "", content: Readable.from(chunks(first.file), { objectMode: false }) };
}
