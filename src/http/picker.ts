import { z } from "zod";
import { listApprovedModels, setShortlist } from "../models/picker.ts";
import { listOf } from "../protocol/common.ts";
import { ApprovedModel, AutoModel, AutoQuery, Shortlist } from "../protocol/picker.ts";
import { getAutoModel } from "../threads/threads.ts";
import type { Routes } from "./context.ts";

export const pickerRoutes: Routes = async (app, { ctx: { store } }) => {
  const response = { 200: listOf(ApprovedModel) };

  app.get("/api/models", { schema: { response } }, async ({ actor }) => ({
    items: await listApprovedModels(store, actor),
  }));

  app.put("/api/models/shortlist", { schema: { body: Shortlist, response } }, async ({ actor, body }) => ({
    items: await setShortlist(store, actor, body),
  }));

  app.get(
    "/api/conversations/:id/auto-model",
    { schema: { params: z.object({ id: z.string() }), querystring: AutoQuery, response: { 200: AutoModel } } },
    ({ actor, params, query }) => getAutoModel(store, actor, params.id, query.mode),
  );
};
