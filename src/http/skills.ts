import multipart from "@fastify/multipart";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { FolderFile } from "../knowledge/skill-format.ts";
import { getPreviewedFile, installPreviewed, previewSkills } from "../knowledge/skill-previews.ts";
import { skillsInRepository, skillsInUpload, sourceTooLarge } from "../knowledge/skill-sources.ts";
import { changeSkill, createSkill, deleteSkill, getSkill, getSkillFile, listSkills } from "../knowledge/skills.ts";
import { listOf } from "../protocol/common.ts";
import { CadreError } from "../protocol/errors.ts";
import {
  NewSkill,
  Skill,
  SkillChange,
  SkillChoice,
  SkillFileText,
  SkillPlace,
  SkillPreview,
  SkillRepository,
  SkillSummary,
  skillLimits,
} from "../protocol/skills.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

const { bytes: mostBytes, files: mostFiles } = skillLimits.source;
const InFolder = z.object({ path: z.string() });

async function uploadedFiles(request: FastifyRequest): Promise<FolderFile[]> {
  const files: FolderFile[] = [];
  let bytes = 0;
  try {
    for await (const { filename: path = "", file } of request.files()) {
      const chunks: Buffer[] = [];
      for await (const chunk of file) {
        bytes += chunk.length;
        if (bytes > mostBytes) throw sourceTooLarge();
        chunks.push(chunk);
      }
      if (files.push({ path, content: Buffer.concat(chunks) }) > mostFiles) throw sourceTooLarge();
    }
    return files;
  } catch (error) {
    // A browser reads no answer until it has sent everything.
    request.raw.unpipe().resume();
    if (error instanceof CadreError) throw error;
    throw new CadreError("invalid", "Send whole files, each named by its path, in a multipart/form-data body.");
  }
}

export const skillRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;
  await app.register(multipart, {
    preservePath: true,
    limits: { fileSize: 2 * mostBytes, parts: 2 * mostFiles, fields: 16, fieldSize: 1024 },
  });

  app.get(
    "/api/skills",
    { schema: { querystring: SkillPlace, response: { 200: listOf(SkillSummary) } } },
    async ({ actor, query }) => ({ items: await listSkills(store, actor, query.project) }),
  );

  app.post(
    "/api/skills",
    { schema: { body: NewSkill, response: { 201: SkillSummary } } },
    async ({ actor, body }, reply) => reply.code(201).send(await createSkill(store, actor, body)),
  );

  app.get("/api/skills/:id", { schema: { params, response: { 200: Skill } } }, ({ actor, params }) =>
    getSkill(store, actor, params.id),
  );

  app.get(
    "/api/skills/:id/file",
    { schema: { params, querystring: InFolder, response: { 200: SkillFileText } } },
    async ({ actor, params, query }) => ({ text: await getSkillFile(store, actor, params.id, query.path) }),
  );

  app.patch(
    "/api/skills/:id",
    { schema: { params, body: SkillChange, response: { 200: SkillSummary } } },
    ({ actor, params, body }) => changeSkill(store, actor, params.id, body),
  );

  app.delete("/api/skills/:id", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, deleteSkill(store, actor, params.id)),
  );

  app.post(
    "/api/skill-previews/upload",
    { schema: { consumes: ["multipart/form-data"], response: { 200: SkillPreview } } },
    (request) => previewSkills(request.actor, async () => skillsInUpload(await uploadedFiles(request))),
  );

  app.post(
    "/api/skill-previews/git",
    { schema: { body: SkillRepository, response: { 200: SkillPreview } } },
    ({ actor, body }) => previewSkills(actor, () => skillsInRepository(ctx, body)),
  );

  app.get(
    "/api/skill-previews/:id/:name/file",
    {
      schema: { params: params.extend({ name: z.string() }), querystring: InFolder, response: { 200: SkillFileText } },
    },
    async ({ actor, params, query }) => ({ text: getPreviewedFile(actor, params.id, params.name, query.path) }),
  );

  app.post(
    "/api/skill-previews/:id/install",
    { schema: { params, body: SkillChoice, response: { 200: listOf(SkillSummary) } } },
    async ({ actor, params, body }) => ({ items: await installPreviewed(store, actor, params.id, body) }),
  );
};
