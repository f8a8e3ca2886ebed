import { z } from "zod";
import { Seq } from "../protocol/chat.ts";
import { listOf } from "../protocol/common.ts";
import { NewTask, Task, TaskDetail, TaskDraft, TaskFilter, TaskFromMessage } from "../protocol/tasks.ts";
import { Diff } from "../protocol/workspace.ts";
import { createTask } from "../tasks/create-task.ts";
import { convertMessage, draftTask } from "../tasks/from-message.ts";
import { getTask, getTaskDiff, listTasks } from "../tasks/read-tasks.ts";
import { IdParams, type Routes } from "./context.ts";
import { KeyParams as params } from "./projects.ts";

const ofEntry = IdParams.extend({ seq: z.coerce.number().pipe(Seq.max(2 ** 31 - 2)) });

export const taskRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/tasks", { schema: { querystring: TaskFilter, response: { 200: listOf(Task) } } }, ({ actor, query }) =>
    listTasks(store, actor, query),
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

  app.get("/api/tasks/:key", { schema: { params, response: { 200: TaskDetail } } }, ({ actor, params }) =>
    getTask(store, actor, params.key),
  );

  app.get("/api/tasks/:key/diff", { schema: { params, response: { 200: Diff } } }, ({ actor, params }) =>
    getTaskDiff(ctx, actor, params.key),
  );
};
