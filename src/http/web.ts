import { getWebStatus } from "../connections/web/search.ts";
import { chooseSearchService, clearSearchService } from "../connections/web/search-service.ts";
import { SearchChoice, SearchService, WebStatus } from "../protocol/web.ts";
import { noContent, type Routes } from "./context.ts";

export const webRoutes: Routes = async (app, { ctx }) => {
  app.get("/api/web", { schema: { response: { 200: WebStatus } } }, ({ actor }) => getWebStatus(ctx, actor));

  app.put("/api/web/search", { schema: { body: SearchChoice, response: { 200: SearchService } } }, ({ actor, body }) =>
    chooseSearchService(ctx, actor, body),
  );

  app.delete("/api/web/search", ({ actor }, reply) => noContent(reply, clearSearchService(ctx, actor)));
};
