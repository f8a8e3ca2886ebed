import { z } from "zod";
import { listOf } from "../protocol/common.ts";
import {
  Activity,
  ActivityRange,
  NewComment,
  NewReview,
  Task,
  TaskAction,
  TaskChange,
  TaskDetail,
} from "../protocol/tasks.ts";
import { Diff } from "../protocol/workspace.ts";
import { actOnTask } from "../tasks/actions.ts";
import { changeTask } from "../tasks/change-task.ts";
import { commentOnTask } from "../tasks/comments.ts";
import { getTask, getTaskDiff, listActivity } from "../tasks/read-tasks.ts";
import { listResumable, resumeAll } from "../tasks/resume-all.ts";
import { revertTask } from "../tasks/revert.ts";
import { reviewTask } from "../tasks/reviews.ts";
import type { Routes } from "./context.ts";
import { KeyParams as params } from "./projects.ts";

export const taskRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get(
    "/api/tasks/resumable",
    { schema: { response: { 200: z.object({ count: z.number() }) } } },
    async ({ actor }) => ({ count: (await listResumable(store, actor)).length }),
  );

  app.post(
    "/api/tasks/resume-all",
    { schema: { response: { 200: z.object({ resumed: z.array(z.string()) }) } } },
    async ({ actor }) => ({ resumed: await resumeAll(store, actor) }),
  );

  app.get("/api/tasks/:key", { schema: { params, response: { 200: TaskDetail } } }, ({ actor, params }) =>
    getTask(store, actor, params.key),
  );

  app.patch(
    "/api/tasks/:key",
    { schema: { params, body: TaskChange, response: { 200: Task } } },
    ({ actor, params, body }) => changeTask(ctx, actor, params.key, body),
  );

  for (const action of TaskAction.options) {
    app.post(`/api/tasks/:key/${action}`, { schema: { params, response: { 200: Task } } }, ({ actor, params }) =>
      action === "revert" ? revertTask(ctx, actor, params.key) : actOnTask(store, actor, params.key, action),
    );
  }

  app.get(
    "/api/tasks/:key/diff",
    { schema: { params, querystring: z.object({ commit: z.string().optional() }), response: { 200: Diff } } },
    ({ actor, params, query }) => getTaskDiff(ctx, actor, params.key, query.commit),
  );

  app.get(
    "/api/tasks/:key/activity",
    { schema: { params, querystring: ActivityRange, response: { 200: listOf(Activity) } } },
    ({ actor, params, query }) => listActivity(store, actor, params.key, query),
  );

  app.post(
    "/api/tasks/:key/comments",
    { schema: { params, body: NewComment, response: { 201: Activity } } },
    async ({ actor, params, body }, reply) => reply.code(201).send(await commentOnTask(ctx, actor, params.key, body)),
  );

  app.post(
    "/api/tasks/:key/review",
    { schema: { params, body: NewReview, response: { 200: Task } } },
    ({ actor, params, body }) => reviewTask(ctx, actor, params.key, body),
  );
};
