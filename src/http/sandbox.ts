import { z } from "zod";
import { prewarm } from "../flows/prewarm.ts";
import { listOf } from "../protocol/common.ts";
import { ProjectKey } from "../protocol/org.ts";
import {
  EngineChoice,
  Prewarm,
  ProjectSandbox,
  SandboxListing,
  SandboxSettingsChange,
  SandboxStatus,
  SandboxWait,
} from "../protocol/sandbox.ts";
import { endSandbox, listSandboxes, listWaiting } from "../sandbox/listing.ts";
import { changeProjectSandbox, getProjectSandbox, rebuildProjectSandbox } from "../sandbox/project-settings.ts";
import { IdParams, noContent, type Routes } from "./context.ts";

const ofProject = { params: z.object({ key: ProjectKey }), response: { 200: ProjectSandbox } };

export const sandboxRoutes: Routes = async (app, { ctx }) => {
  app.get("/api/sandbox", { schema: { response: { 200: SandboxStatus } } }, () => ctx.engines.status());

  app.put("/api/sandbox", { schema: { body: EngineChoice, response: { 200: SandboxStatus } } }, ({ actor, body }) =>
    ctx.engines.choose(actor, body.engine),
  );

  app.get("/api/sandboxes", { schema: { response: { 200: SandboxListing } } }, ({ actor }) =>
    listSandboxes(ctx, actor),
  );

  app.get("/api/sandboxes/waiting", { schema: { response: { 200: listOf(SandboxWait) } } }, async ({ actor }) => ({
    items: await listWaiting(ctx, actor),
  }));

  app.delete("/api/sandboxes/:id", { schema: { params: IdParams } }, ({ actor, params }, reply) =>
    noContent(reply, endSandbox(ctx, actor, params.id)),
  );

  app.post(
    "/api/conversations/:id/prewarm",
    { schema: { params: IdParams, response: { 200: Prewarm } } },
    ({ actor, params }) => prewarm(ctx, actor, params.id),
  );

  app.get("/api/projects/:key/sandbox", { schema: ofProject }, ({ actor, params }) =>
    getProjectSandbox(ctx, actor, params.key),
  );

  app.patch(
    "/api/projects/:key/sandbox",
    { schema: { ...ofProject, body: SandboxSettingsChange } },
    ({ actor, params, body }) => changeProjectSandbox(ctx, actor, params.key, body),
  );

  app.post("/api/projects/:key/sandbox/rebuild", { schema: ofProject }, ({ actor, params }) =>
    rebuildProjectSandbox(ctx, actor, params.key),
  );
};
