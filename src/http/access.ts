import rateLimit from "@fastify/rate-limit";
import { z } from "zod";
import { createApiKey, listApiKeys, revokeApiKey } from "../access/api-keys.ts";
import { getAppearance, setAppearance } from "../access/appearance.ts";
import { changeAccount, getAccount } from "../access/people.ts";
import { signInByPassword, signOut } from "../access/sign-in.ts";
import { AccountChange, ApiKey, Appearance, CreatedApiKey, NewApiKey, Person, SignIn } from "../protocol/access.ts";
import { listOf } from "../protocol/common.ts";
import type { Routes } from "./context.ts";
import { cookieName, setSessionCookie } from "./guard.ts";

const passwordGuesses = { max: 10, timeWindow: 60_000 };

export const accessRoutes: Routes = async (app, { ctx }) => {
  const { store } = ctx;
  await app.register(rateLimit, { global: false });

  app.post(
    "/api/session",
    { config: { open: true, rateLimit: passwordGuesses }, schema: { body: SignIn } },
    async ({ body }, reply) => {
      setSessionCookie(ctx, reply, await signInByPassword(store, body));
      return reply.code(204).send();
    },
  );

  app.delete("/api/session", async (request, reply) => {
    await signOut(store, request);
    return reply.clearCookie(cookieName(ctx)).code(204).send();
  });

  app.get("/api/me", { schema: { response: { 200: Person } } }, ({ actor }) => getAccount(store, actor));

  app.patch(
    "/api/me",
    { config: { rateLimit: passwordGuesses }, schema: { body: AccountChange, response: { 200: Person } } },
    (request) => changeAccount(store, request, request.body),
  );

  app.get("/api/appearance", { schema: { response: { 200: Appearance } } }, ({ actor }) => getAppearance(store, actor));

  app.put("/api/appearance", { schema: { body: Appearance, response: { 200: Appearance } } }, ({ actor, body }) =>
    setAppearance(store, actor, body),
  );

  app.get("/api/keys", { schema: { response: { 200: listOf(ApiKey) } } }, async ({ actor }) => ({
    items: await listApiKeys(store, actor),
  }));

  app.post(
    "/api/keys",
    { schema: { body: NewApiKey, response: { 201: CreatedApiKey } } },
    async ({ actor, body }, reply) => reply.code(201).send(await createApiKey(store, actor, body.name)),
  );

  app.delete(
    "/api/keys/:id",
    { schema: { params: z.object({ id: z.string() }) } },
    async ({ actor, params }, reply) => {
      await revokeApiKey(store, actor, params.id);
      return reply.code(204).send();
    },
  );
};
