import { EgressChange, EgressState } from "../protocol/egress.ts";
import { changeEgress, getEgress } from "../sandbox/egress-policy.ts";
import type { Routes } from "./context.ts";
import { KeyParams as params } from "./projects.ts";

export const egressRoutes: Routes = async (app, { ctx }) => {
  const response = { 200: EgressState };

  app.get("/api/projects/:key/egress", { schema: { params, response } }, ({ actor, params }) =>
    getEgress(ctx, actor, params.key),
  );

  app.put(
    "/api/projects/:key/egress",
    { schema: { params, body: EgressChange, response } },
    ({ actor, params, body }) => changeEgress(ctx, actor, params.key, body),
  );
};
