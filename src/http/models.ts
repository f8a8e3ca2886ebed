import { z } from "zod";
import {
  addProvider,
  changeProvider,
  chooseDefaultModel,
  readProviders,
  removeProvider,
  tryConnection,
} from "../models/providers.ts";
import { getRouting, setRouting } from "../models/routing.ts";
import { chooseSpeechModel, clearSpeechModel, getSpeechModel } from "../models/speech-choice.ts";
import { listOf } from "../protocol/common.ts";
import {
  Connection,
  ModelChoice,
  NewProvider,
  Offer,
  Provider,
  ProviderChange,
  Routing,
  SpeechChoice,
  SpeechModel,
} from "../protocol/models.ts";
import type { Routes } from "./context.ts";

const params = z.object({ id: z.string() });

export const modelRoutes: Routes = async (app, { ctx }) => {
  app.get("/api/providers", { schema: { response: { 200: listOf(Provider) } } }, async () => ({
    items: await readProviders(ctx.store.read),
  }));

  app.post(
    "/api/providers",
    { schema: { body: NewProvider, response: { 201: Provider } } },
    async ({ actor, body }, reply) => reply.code(201).send(await addProvider(ctx, actor, body)),
  );

  app.post("/api/providers/test", { schema: { body: Connection, response: { 200: Offer } } }, ({ actor, body }) =>
    tryConnection(actor, body),
  );

  app.patch(
    "/api/providers/:id",
    { schema: { params, body: ProviderChange, response: { 200: Provider } } },
    ({ actor, params, body }) => changeProvider(ctx, actor, params.id, body),
  );

  app.delete("/api/providers/:id", { schema: { params } }, async ({ actor, params }, reply) => {
    await removeProvider(ctx, actor, params.id);
    return reply.code(204).send();
  });

  app.put("/api/models/default", { schema: { body: ModelChoice, response: { 200: ModelChoice } } }, ({ actor, body }) =>
    chooseDefaultModel(ctx.store, actor, body),
  );

  app.get("/api/models/routing", { schema: { response: { 200: Routing } } }, () => getRouting(ctx.store));

  app.put(
    "/api/models/routing",
    { schema: { body: Routing.partial(), response: { 200: Routing } } },
    ({ actor, body }) => setRouting(ctx.store, actor, body),
  );

  app.get("/api/models/speech", { schema: { response: { 200: SpeechModel.nullable() } } }, () =>
    getSpeechModel(ctx.store),
  );

  app.put("/api/models/speech", { schema: { body: SpeechChoice, response: { 200: SpeechModel } } }, ({ actor, body }) =>
    chooseSpeechModel(ctx, actor, body),
  );

  app.delete("/api/models/speech", async ({ actor }, reply) => {
    await clearSpeechModel(ctx.store, actor);
    return reply.code(204).send();
  });
};
