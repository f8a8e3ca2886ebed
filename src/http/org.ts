import { changeAgent, hireAgent } from "../org/agents.ts";
import { listTemplates } from "../org/templates.ts";
import { listOf } from "../protocol/common.ts";
import { Agent, AgentChange, Handle, NewAgent, TemplateSummary } from "../protocol/org.ts";
import type { Routes } from "./context.ts";
import { KeyParams } from "./projects.ts";

export const orgRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/templates", { schema: { response: { 200: listOf(TemplateSummary) } } }, () => ({
    items: listTemplates(),
  }));

  app.post(
    "/api/projects/:key/agents",
    { schema: { params: KeyParams, body: NewAgent, response: { 201: Agent } } },
    async ({ actor, params, body }, reply) => reply.code(201).send(await hireAgent(store, actor, params.key, body)),
  );

  app.patch(
    "/api/projects/:key/agents/:handle",
    { schema: { params: KeyParams.extend({ handle: Handle }), body: AgentChange, response: { 200: Agent } } },
    ({ actor, params, body }) => changeAgent(store, actor, params.key, params.handle, body),
  );
};
