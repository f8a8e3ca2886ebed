import { z } from "zod";
import { createProject, getProject, listProjects } from "../org/projects.ts";
import { listOf } from "../protocol/common.ts";
import { NewProject, Project } from "../protocol/org.ts";
import { RemoteInput } from "../protocol/repositories.ts";
import { TreeItem } from "../protocol/workspace.ts";
import { getProjectFile, listProjectFolder } from "../workspace/project-files.ts";
import type { Routes } from "./context.ts";
import { sendCommitted } from "./shown-file.ts";

/** Any key is looked up, so that one which is malformed is simply not found. */
export const KeyParams = z.object({ key: z.string().toUpperCase() });
const AtRef = z.object({ ref: z.string().default("main") });

export const projectRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/projects", { schema: { response: { 200: listOf(Project) } } }, async ({ actor }) => ({
    items: await listProjects(store, actor),
  }));

  app.post(
    "/api/projects",
    { schema: { body: NewProject.extend({ repository: RemoteInput.optional() }), response: { 201: Project } } },
    async ({ actor, body: { repository, ...project } }, reply) => {
      if (!repository) return reply.code(201).send(await createProject(store, actor, project));
      // Whoever stops waiting has called the import off.
      const caller = new AbortController();
      reply.raw.once("close", () => caller.abort());
      return reply.code(201).send(await ctx.imports.start(actor, project, repository, { signal: caller.signal }));
    },
  );

  app.get("/api/projects/:key", { schema: { params: KeyParams, response: { 200: Project } } }, ({ actor, params }) =>
    getProject(store, actor, params.key),
  );

  app.get(
    "/api/projects/:key/tree",
    {
      schema: {
        params: KeyParams,
        querystring: AtRef.extend({ path: z.string().default("") }),
        response: { 200: listOf(TreeItem) },
      },
    },
    async ({ actor, params, query }) => ({
      items: await listProjectFolder(ctx, actor, { project: params.key, ...query }),
    }),
  );

  app.get(
    "/api/projects/:key/files/*",
    {
      schema: {
        params: KeyParams.extend({ "*": z.string() }),
        querystring: AtRef.extend({ shown: z.stringbool().default(false) }),
      },
    },
    async ({ actor, params, query }, reply) => {
      const file = await getProjectFile(ctx, actor, { project: params.key, ref: query.ref, path: params["*"] });
      return sendCommitted(reply, params["*"], file, query.shown);
    },
  );
};
