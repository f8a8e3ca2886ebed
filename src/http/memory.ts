import { z } from "zod";
import { compactNow, getContextUse } from "../agent/context-use.ts";
import { deleteHiddenKey, listHiddenKeys } from "../chat/keys.ts";
import { addMemory, deleteMemory, editMemory, listMemories } from "../knowledge/memory.ts";
import { editSummary, getSummary } from "../knowledge/summary.ts";
import { ContextUse } from "../protocol/chat.ts";
import { listOf } from "../protocol/common.ts";
import { Memory, NewMemory, Summary } from "../protocol/memory.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

const ofMemory = params.extend({ memoryId: z.string() });
const Named = z.object({ name: z.string() });

/** What Cadre keeps from a conversation besides its log. */
export const memoryRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get(
    "/api/conversations/:id/memories",
    { schema: { params, response: { 200: listOf(Memory) } } },
    async ({ actor, params }) => ({
      items: await listMemories(store, actor, params.id),
    }),
  );

  app.post(
    "/api/conversations/:id/memories",
    { schema: { params, body: NewMemory, response: { 201: Memory } } },
    async ({ actor, params, body }, reply) => reply.code(201).send(await addMemory(store, actor, params.id, body.text)),
  );

  app.put(
    "/api/conversations/:id/memories/:memoryId",
    { schema: { params: ofMemory, body: NewMemory, response: { 200: Memory } } },
    ({ actor, params, body }) => editMemory(store, actor, params.id, params.memoryId, body.text),
  );

  app.delete(
    "/api/conversations/:id/memories/:memoryId",
    { schema: { params: ofMemory } },
    ({ actor, params }, reply) => noContent(reply, deleteMemory(store, actor, params.id, params.memoryId)),
  );

  app.get("/api/conversations/:id/summary", { schema: { params, response: { 200: Summary } } }, ({ actor, params }) =>
    getSummary(store, actor, params.id),
  );

  app.put(
    "/api/conversations/:id/summary",
    { schema: { params, body: Summary, response: { 200: Summary } } },
    ({ actor, params, body }) => editSummary(store, actor, params.id, body),
  );

  app.get(
    "/api/conversations/:id/context",
    { schema: { params, response: { 200: ContextUse } } },
    ({ actor, params }) => getContextUse(ctx, actor, params.id),
  );

  app.post(
    "/api/conversations/:id/compact",
    { schema: { params, response: { 200: ContextUse } } },
    ({ actor, params }) => compactNow(ctx, actor, params.id),
  );

  app.get("/api/hidden-keys", { schema: { response: { 200: listOf(Named) } } }, async ({ actor }) => ({
    items: await listHiddenKeys(store, actor),
  }));

  app.delete("/api/hidden-keys/:name", { schema: { params: Named } }, ({ actor, params }, reply) =>
    noContent(reply, deleteHiddenKey(ctx, actor, params.name)),
  );
};
