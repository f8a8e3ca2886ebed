import { chooseEffort, listApprovedModels, setShortlist } from "../models/picker.ts";
import { listOf } from "../protocol/common.ts";
import { ApprovedModel, AutoModel, AutoQuery, EffortChange, Shortlist } from "../protocol/picker.ts";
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

  app.put("/api/models/effort", { schema: { body: EffortChange, response } }, async ({ actor, body }) => {
    await store.write((tx) => chooseEffort(tx, actor, body));
    return { items: await listApprovedModels(store, actor) };
  });

  app.get(
    "/api/models/auto",
    { schema: { querystring: AutoQuery, response: { 200: AutoModel } } },
    ({ actor, query }) => getAutoModel(store, actor, query),
  );
};
