import { searchEverything } from "../knowledge/global-search.ts";
import { listOf } from "../protocol/common.ts";
import { Dashboard, NeedCount, Starter } from "../protocol/overview.ts";
import { SearchHit, SearchQuery } from "../protocol/search.ts";
import { getDashboard } from "../tasks/dashboard.ts";
import { countNeeds } from "../tasks/dashboard-needs.ts";
import { listStarters } from "../tasks/starters.ts";
import type { Routes } from "./context.ts";
import { KeyParams as params } from "./projects.ts";

export const overviewRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;

  app.get("/api/dashboard", { schema: { response: { 200: Dashboard } } }, ({ actor }) => getDashboard(ctx, actor));

  app.get("/api/dashboard/needs", { schema: { response: { 200: NeedCount } } }, ({ actor }) =>
    countNeeds(store, actor),
  );

  app.get(
    "/api/search",
    { schema: { querystring: SearchQuery, response: { 200: listOf(SearchHit) } } },
    async ({ actor, query }) => ({ items: await searchEverything(store, actor, query) }),
  );

  app.get(
    "/api/projects/:key/starters",
    { schema: { params, response: { 200: listOf(Starter) } } },
    async ({ actor, params }) => ({ items: await listStarters(store, actor, params.key) }),
  );
};
