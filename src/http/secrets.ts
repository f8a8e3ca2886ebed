import { changeSecret, createSecret, deleteSecret, listSecrets } from "../chat/secrets.ts";
import { listOf } from "../protocol/common.ts";
import { NewSecret, Secret, SecretChange } from "../protocol/secrets.ts";
import { noContent, IdParams as params, type Routes } from "./context.ts";

export const secretRoutes: Routes = async (app, { ctx }) => {
  app.get("/api/secrets", { schema: { response: { 200: listOf(Secret) } } }, async ({ actor }) => ({
    items: await listSecrets(ctx.store, actor),
  }));

  app.post("/api/secrets", { schema: { body: NewSecret, response: { 201: Secret } } }, async ({ actor, body }, reply) =>
    reply.code(201).send(await createSecret(ctx, actor, body)),
  );

  app.patch(
    "/api/secrets/:id",
    { schema: { params, body: SecretChange, response: { 200: Secret } } },
    ({ actor, params, body }) => changeSecret(ctx, actor, params.id, body),
  );

  app.delete("/api/secrets/:id", { schema: { params } }, ({ actor, params }, reply) =>
    noContent(reply, deleteSecret(ctx, actor, params.id)),
  );
};
