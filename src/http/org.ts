import { eraseProject } from "../flows/erase.ts";
import { changeAgent, removeAgent } from "../flows/roster.ts";
import { getContents, listTrash, restoreProject, trashProject } from "../flows/trash.ts";
import { hireAgent, listAgents } from "../org/agents.ts";
import { renameProject } from "../org/projects.ts";
import { listTemplates } from "../org/templates.ts";
import { listOf } from "../protocol/common.ts";
import {
  Agent,
  AgentChange,
  AgentProfile,
  Contents,
  Handle,
  NewAgent,
  Project,
  ProjectChange,
  TemplateSummary,
  TrashedProject,
} from "../protocol/org.ts";
import { noContent, type Routes } from "./context.ts";
import { documentRoutes } from "./documents.ts";
import { KeyParams } from "./projects.ts";

const AgentParams = KeyParams.extend({ handle: Handle });

export const orgRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;
  await app.register(documentRoutes, { ctx });

  app.get("/api/templates", { schema: { response: { 200: listOf(TemplateSummary) } } }, () => ({
    items: listTemplates(),
  }));

  app.get(
    "/api/projects/:key/agents",
    { schema: { params: KeyParams, response: { 200: listOf(AgentProfile) } } },
    async ({ actor, params }) => ({ items: await listAgents(store, actor, params.key) }),
  );

  app.post(
    "/api/projects/:key/agents",
    { schema: { params: KeyParams, body: NewAgent, response: { 201: Agent } } },
    async ({ actor, params, body }, reply) => reply.code(201).send(await hireAgent(store, actor, params.key, body)),
  );

  app.patch(
    "/api/projects/:key/agents/:handle",
    { schema: { params: AgentParams, body: AgentChange, response: { 200: AgentProfile } } },
    ({ actor, params, body }) => changeAgent(store, actor, params.key, params.handle, body),
  );

  app.delete("/api/projects/:key/agents/:handle", { schema: { params: AgentParams } }, ({ actor, params }, reply) =>
    noContent(reply, removeAgent(store, actor, params.key, params.handle)),
  );

  app.patch(
    "/api/projects/:key",
    { schema: { params: KeyParams, body: ProjectChange, response: { 200: Project } } },
    ({ actor, params, body }) => renameProject(store, actor, params.key, body),
  );

  app.get(
    "/api/projects/:key/contents",
    { schema: { params: KeyParams, response: { 200: Contents } } },
    ({ actor, params }) => getContents(store, actor, params.key),
  );

  app.delete("/api/projects/:key", { schema: { params: KeyParams } }, ({ actor, params }, reply) =>
    noContent(reply, trashProject(store, actor, params.key)),
  );

  app.get("/api/trash", { schema: { response: { 200: listOf(TrashedProject) } } }, async ({ actor }) => ({
    items: await listTrash(store, actor),
  }));

  app.post(
    "/api/trash/:key/restore",
    { schema: { params: KeyParams, response: { 200: Project } } },
    ({ actor, params }) => restoreProject(store, actor, params.key),
  );

  app.delete("/api/trash/:key", { schema: { params: KeyParams } }, ({ actor, params }, reply) =>
    noContent(reply, eraseProject(ctx, actor, params.key)),
  );
};
