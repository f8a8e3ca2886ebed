import { z } from "zod";
import { Seq } from "../protocol/chat.ts";
import { listOf } from "../protocol/common.ts";
import { Policy, PolicyState } from "../protocol/org.ts";
import {
  Board,
  BoardFilter,
  BulkChange,
  BulkResult,
  NewTask,
  Task,
  TaskDraft,
  TaskFilter,
  TaskFromMessage,
} from "../protocol/tasks.ts";
import { getBoard, listLabels, listTasks } from "../tasks/board.ts";
import { changeTasks } from "../tasks/change-task.ts";
import { createTask } from "../tasks/create-task.ts";
import { convertMessage, draftTask } from "../tasks/from-message.ts";
import { changePolicy, getPolicy } from "../tasks/policy.ts";
import { IdParams, type Routes } from "./context.ts";
import { KeyParams as params } from "./projects.ts";

const ofEntry = IdParams.extend({ seq: z.coerce.number().pipe(Seq.max(2 ** 31 - 2)) });

export const boardRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/board", { schema: { querystring: BoardFilter, response: { 200: Board } } }, ({ actor, query }) =>
    getBoard(store, actor, query),
  );

  app.get(
    "/api/labels",
    {
      schema: {
        querystring: BoardFilter.pick({ project: true }),
        response: { 200: listOf(z.object({ name: z.string() })) },
      },
    },
    async ({ actor, query }) => ({ items: await listLabels(store, actor, query.project) }),
  );

  app.get("/api/tasks", { schema: { querystring: TaskFilter, response: { 200: listOf(Task) } } }, ({ actor, query }) =>
    listTasks(store, actor, query),
  );

  app.patch("/api/tasks", { schema: { body: BulkChange, response: { 200: BulkResult } } }, ({ actor, body }) =>
    changeTasks(ctx, actor, body),
  );

  app.get(
    "/api/projects/:key/tasks",
    { schema: { params, querystring: TaskFilter.omit({ project: true }), response: { 200: listOf(Task) } } },
    ({ actor, params, query }) => listTasks(store, actor, { ...query, project: params.key }),
  );

  app.post(
    "/api/projects/:key/tasks",
    { schema: { params, body: NewTask.omit({ project: true }), response: { 201: Task } } },
    async ({ actor, params, body }, reply) =>
      reply.code(201).send(await createTask(ctx, actor, { ...body, project: params.key })),
  );

  app.get(
    "/api/conversations/:id/entries/:seq/task",
    { schema: { params: ofEntry, response: { 200: TaskDraft } } },
    ({ actor, params }) => draftTask(store, actor, params.id, params.seq),
  );

  app.post(
    "/api/conversations/:id/entries/:seq/task",
    { schema: { params: ofEntry, body: TaskFromMessage.nullish(), response: { 201: Task } } },
    async ({ actor, params, body }, reply) =>
      reply.code(201).send(await convertMessage(ctx, actor, params.id, params.seq, body ?? {})),
  );

  app.get("/api/projects/:key/policy", { schema: { params, response: { 200: PolicyState } } }, ({ actor, params }) =>
    getPolicy(store, actor, params.key),
  );

  app.patch(
    "/api/projects/:key/policy",
    { schema: { params, body: Policy.partial(), response: { 200: PolicyState } } },
    ({ actor, params, body }) => changePolicy(store, actor, params.key, body),
  );
};
