import { once } from "node:events";
import { expect } from "vitest";
import { createOwnerLink } from "../../src/access/sign-in.ts";
import { apiClient, withKey } from "../support/api.ts";
import { Chat, Socket } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";

const account = { email: "owner@example.org", password: "correct horse battery" };
const withCookie = (url, { headers }) => apiClient(url, { cookie: headers.get("set-cookie")?.split(";")[0] ?? "" });
const byLink = async (hub) =>
  withCookie(hub.url, await fetch(await createOwnerLink(hub.store, hub.url), { redirect: "manual" }));
const signIn = (hub, fields) => apiClient(hub.url, {}).call("POST", "/api/session", fields);
const socketStatus = (api) => {
  const { ws } = new Socket(api);
  return new Promise((resolve) =>
    ws.on("open", () => resolve(101)).on("unexpected-response", (_, response) => resolve(response.statusCode)),
  );
};

test("the link that the server prints makes the owner, once", async ({ hubProcess }) => {
  const hub = await (await hubProcess()).start();
  const first = await fetch(hub.link, { redirect: "manual" });
  expect(first.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
  expect(await withCookie(hub.url, first).get("/api/me")).toMatchObject({ role: "owner", hasPassword: false });

  const second = await fetch(hub.link, { redirect: "manual" });
  expect([second.headers.get("set-cookie"), second.headers.get("location")]).toEqual([null, "/?link=spent"]);
});

test("an expired link or session signs nobody in", async ({ hub }) => {
  const browser = await byLink(hub);
  const link = await createOwnerLink(hub.store, hub.url);
  await hub.store.write(({ db }) =>
    db.credential.updateMany({ where: { kind: { not: "key" } }, data: { expiresAt: new Date(Date.now() - 1) } }),
  );
  expect((await fetch(link, { redirect: "manual" })).headers.get("set-cookie")).toBeNull();
  expect((await browser.call("GET", "/api/me")).status).toBe(401);
});

test("a password signs in, and signing out ends that session and its socket", async ({ hub }) => {
  await (await byLink(hub)).patch("/api/me", account);
  expect((await signIn(hub, { ...account, password: "wrong" })).status).toBe(401);
  expect((await signIn(hub, { ...account, email: "nobody@example.org" })).status).toBe(401);

  const browser = withCookie(hub.url, await signIn(hub, { ...account, email: " Owner@Example.org " }));
  const closed = once((await Chat.open(browser)).ws, "close");
  await browser.delete("/api/session");
  await closed;
  expect((await browser.call("GET", "/api/me")).status).toBe(401);
});

test("replacing a password takes the old one or a fresh link, and signs other browsers out", async ({ hub }) => {
  await (await byLink(hub)).patch("/api/me", account);
  const browser = withCookie(hub.url, await signIn(hub, account));
  expect((await browser.call("PATCH", "/api/me", { password: "a new password" })).status).toBe(403);
  await browser.patch("/api/me", { password: "a new password", currentPassword: account.password });

  await (await byLink(hub)).patch("/api/me", { password: "a third password" });
  expect((await browser.call("GET", "/api/me")).status).toBe(401);
  expect((await signIn(hub, { ...account, password: "a third password" })).status).toBe(204);
});

test("guessing passwords is slowed down", async ({ hub }) => {
  const statuses = await Promise.all(Array.from({ length: 12 }, async () => (await signIn(hub, account)).status));
  expect(statuses.filter((status) => status === 429)).toHaveLength(2);
});

test("an API key is shown once, works, and stops when revoked", async ({ hub }) => {
  const { id, key } = await hub.api.post("/api/keys", { name: "Script" });
  expect(await withKey(hub.url, key).get("/api/me")).toMatchObject({ role: "owner" });
  expect(JSON.stringify([await hub.api.get("/api/keys"), await hub.store.read.credential.findMany()])).not.toContain(
    key,
  );
  await hub.api.delete(`/api/keys/${id}`);
  expect((await withKey(hub.url, key).call("GET", "/api/me")).status).toBe(401);
});

test("every route but signing in, and the socket, needs an actor, on loopback too", async ({ hub }) => {
  const { paths } = await hub.api.get("/api/openapi.json");
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{.+?\}/g, "x")]),
  );
  expect(routes.length).toBeGreaterThan(30);

  for (const nobody of [apiClient(hub.url, {}), withKey(hub.url, "cadre_wrong")]) {
    const open = [];
    for (const [method, path] of [...routes, ["GET", "/api/openapi.json"]]) {
      const { status, body } = await nobody.call(method, path);
      if (status !== 401 || body.error.code !== "unauthenticated") open.push(`${method} ${path}`);
    }
    expect(open).toEqual(["GET /healthz", "POST /hooks/x", "POST /api/session"]);
    // A webhook's address is its key.
    expect((await nobody.call("POST", "/hooks/x")).status).toBe(404);
    expect(await socketStatus(nobody)).toBe(401);
  }
});

test.for([
  { origin: "http://127.0.0.1:1" },
  { origin: "null" },
  { "sec-fetch-site": "same-site" },
  { "sec-fetch-site": "cross-site" },
])("a cookie is worth nothing with %o", async (foreign, { hub }) => {
  const { headers } = await byLink(hub);
  const page = apiClient(hub.url, { ...headers, ...foreign });
  expect((await page.call("PUT", "/api/budgets/org", { monthlyUsd: 999 })).status).toBe(403);
  expect((await page.call("GET", "/api/conversations")).status).toBe(403);
  expect(await socketStatus(page)).toBe(403);
  expect(await socketStatus(apiClient(hub.url, { ...headers, origin: hub.url }))).toBe(101);
});
