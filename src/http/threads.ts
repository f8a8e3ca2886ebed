import { z } from "zod";
import { Conversation, EntryRange, Seq } from "../protocol/chat.ts";
import { listOf } from "../protocol/common.ts";
import { Cut, Delegate, PlanDecision, Restore, Restored, Todo } from "../protocol/threads.ts";
import { listDelegates, settleBatch } from "../threads/delegates.ts";
import { forkThread } from "../threads/fork.ts";
import { decidePlan } from "../threads/plans.ts";
import { listRestores, restoreThread, undoRestore } from "../threads/restore.ts";
import { listTodos } from "../threads/todos.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

const Undo = z.strictObject({ restoreId: z.string().optional() }).nullish();

export const threadRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.delete("/api/conversations/:id", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, ctx.threadEraser.delete(actor, params.id)),
  );

  app.post(
    "/api/conversations/:id/restore",
    { schema: { params, body: Cut, response: { 200: Restored } } },
    ({ actor, params, body }) => restoreThread(store, actor, params.id, body),
  );

  app.post(
    "/api/conversations/:id/undo-restore",
    { schema: { params, body: Undo, response: { 200: Restored } } },
    ({ actor, params, body }) => undoRestore(store, actor, params.id, body?.restoreId),
  );

  app.get(
    "/api/conversations/:id/restores",
    { schema: { params, response: { 200: listOf(Restore) } } },
    async ({ actor, params }) => ({ items: await listRestores(store, actor, params.id) }),
  );

  app.post(
    "/api/conversations/:id/fork",
    { schema: { params, body: Cut, response: { 201: Conversation } } },
    async ({ actor, params, body }, reply) => reply.code(201).send(await forkThread(ctx, actor, params.id, body)),
  );

  app.post(
    "/api/conversations/:id/plans/:seq",
    { schema: { params: params.extend({ seq: z.coerce.number().pipe(Seq) }), body: PlanDecision } },
    ({ actor, params, body }, reply) => noContent(reply, decidePlan(ctx, actor, params, body)),
  );

  app.get(
    "/api/conversations/:id/todos",
    { schema: { params, querystring: EntryRange.pick({ before: true }), response: { 200: listOf(Todo) } } },
    async ({ actor, params, query }) => ({ items: await listTodos(store, actor, params.id, query.before) }),
  );

  app.get(
    "/api/conversations/:id/delegates",
    { schema: { params, response: { 200: listOf(Delegate) } } },
    async ({ actor, params }) => ({ items: await listDelegates(store, actor, params.id) }),
  );

  for (const [action, event] of [
    ["apply", "applied"],
    ["undo", "undone"],
  ] as const) {
    app.post(
      `/api/conversations/:id/delegates/:delegateId/${action}`,
      { schema: { params: params.extend({ delegateId: z.string() }) } },
      ({ actor, params }, reply) => noContent(reply, settleBatch(ctx, actor, params, event)),
    );
  }
};
