import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { appendEntries } from "../../src/chat/entries.ts";
import { limits } from "../../src/protocol/limits.ts";
import { newId } from "../../src/store/ids.ts";
import { apiClient } from "../support/api.ts";
import { test as base } from "../support/fixtures.ts";
import { callsTool, forever, refuses, says } from "../support/model/replies.ts";
import { openBrowser, pushService, turnOn } from "../support/push-service.ts";
import { createProject, fileTask, finishes, taskReaches } from "../support/work.ts";

const test = base.extend({
  service: pushService,
  hub: async ({ launch, service }, use) => use(await launch({ env: { CADRE_ALLOW_PRIVATE: service.host } })),
});

const path = "/api/push/subscription";
const blocks = (reason: string) => callsTool("block_task", { reason });
const bodies = (messages) => messages.map(({ body }) => body);
const eventually = (look) => expect.poll(look, { timeout: 20_000 });

/** Writes a card and its entry, for the person whose key `api` holds. */
async function raiseCard(hub, text: string, { api = hub.api, conversation = "ceo", status = "open" } = {}) {
  const { id: actorId } = await api.get("/api/me");
  const { id: conversationId } = await hub.api.get(`/api/conversations/${conversation}`);
  await hub.store.write(async (tx) => {
    await appendEntries(tx, conversationId, [{ type: "card", author: { kind: "agent", name: "CEO" }, text }]);
    const { lastSeq: seq } = await tx.db.conversation.findUniqueOrThrow({ where: { id: conversationId } });
    const expiresAt = new Date(Date.now() + 3_600_000);
    await tx.db.card.create({
      data: { id: newId(), conversationId, turnId: newId(), actorId, seq, status, calls: "[]", expiresAt },
    });
  });
  return conversationId;
}

test("a card reaches each browser of the person who is asked, as one line, and nobody else's", async ({
  hub,
  service,
}) => {
  const [laptop, phone] = [
    await turnOn(await openBrowser(hub), service),
    await turnOn(await openBrowser(hub), service),
  ];
  const admins = await turnOn(await openBrowser(hub, await hub.addPerson("admin")), service);

  const conversationId = await raiseCard(hub, `Which\n colour? ${"🎨".repeat(5000)}`);

  const message = {
    title: "CEO needs you",
    body: `Which colour? ${"🎨".repeat(145)}…`,
    address: `/?chat=${conversationId}`,
  };
  expect([await service.received(laptop), await service.received(phone)]).toEqual([[message], [message]]);
  expect(admins.requests).toBe(0);
});

test("a task pushes once for each time that it is blocked, and not for its card or its end", async ({
  hub,
  model,
  service,
}) => {
  const device = await turnOn(await openBrowser(hub), service);
  const { id: projectId } = await createProject(hub.api).then(() =>
    hub.store.read.project.findFirst({ where: { key: "WEB" } }),
  );
  model.script("captain", [blocks("Which colour?"), blocks("Which colour?"), finishes()]);
  await fileTask(hub.api, "Paint the shop");
  expect(await service.received(device)).toEqual([
    { title: "WEB-1 needs you: Paint the shop", body: "Which colour?", address: "/tasks/WEB-1" },
  ]);

  const conversation = (await hub.api.get("/api/tasks/WEB-1")).runs[0].conversationId;
  hub.store.announce({ type: "changed", resource: "task", id: "WEB-1", projectId });
  await hub.api.post(`/api/conversations/${conversation}/messages`, { text: "You choose" });
  await service.received(device, 2);
  await hub.api.post(`/api/conversations/${conversation}/messages`, { text: "Blue" });
  await taskReaches(hub.api, "WEB-1", "done");
  await raiseCard(hub, "In a run", { conversation });
  await raiseCard(hub, "Already settled", { status: "answered" });
  await raiseCard(hub, "Last");

  expect(bodies(await service.received(device, 3))).toEqual(["Which colour?", "Which colour?", "Last"]);
});

test("a task that a limit paused pushes, and one that a person stopped does not", async ({ hub, model, service }) => {
  const device = await turnOn(await openBrowser(hub), service);
  await createProject(hub.api);
  model.script("captain", [says(["Working", " on"], { holdUntil: forever })]);
  await fileTask(hub.api);
  await model.waitForRequests(1);
  await hub.api.post(`/api/conversations/${(await hub.api.get("/api/tasks/WEB-1")).runs[0].conversationId}/stop`);
  await taskReaches(hub.api, "WEB-1", "paused");

  await hub.api.put("/api/budgets/org", { monthlyUsd: 0 });
  await fileTask(hub.api, "Bake");
  expect(await service.received(device)).toEqual([
    { title: "WEB-2 is paused: Bake", body: expect.stringContaining("monthly budget"), address: "/tasks/WEB-2" },
  ]);
});

test("a person is not told of what they may no longer see", async ({ hub, model, service }) => {
  await createProject(hub.api);
  const member = await hub.addPerson("member", ["WEB"]);
  const device = await turnOn(await openBrowser(hub, member), service);
  const owners = await turnOn(await openBrowser(hub), service);
  model.script("captain", [
    blocks("For a member"),
    async () => {
      await hub.store.write(({ db }) => db.membership.deleteMany());
      return refuses(401, "A failure blocks the task");
    },
  ]);
  await fileTask(member);
  await service.received(device);
  await fileTask(member);
  await taskReaches(hub.api, "WEB-2", "blocked");
  await raiseCard(hub, "In the owner's stream", { api: member });
  await raiseCard(hub, "Last");

  expect(bodies(await service.received(owners))).toEqual(["Last"]);
  expect(bodies(device.messages)).toEqual(["For a member"]);
});

test("turning it off, signing out and an expired session each end the pushes", async ({ hub, service }) => {
  const browsers = [];
  const devices = [];
  for (let made = 0; made < 4; made++) {
    browsers.push(await openBrowser(hub));
    devices.push(await turnOn(browsers[made], service));
  }
  await browsers[0].delete(path);
  await browsers[1].delete("/api/session");
  const { endpoint } = devices[2].subscription;
  await hub.store.write(({ db }) =>
    db.credential.updateMany({
      where: { pushSubscriptions: { some: { endpoint } } },
      data: { expiresAt: new Date(1) },
    }),
  );

  await raiseCard(hub, "First");
  await service.received(devices[3]);
  await raiseCard(hub, "Second");
  await service.received(devices[3], 2);
  expect(devices.map(({ requests }) => requests)).toEqual([0, 0, 0, 2]);
  expect([await browsers[0].get(path), await browsers[3].get(path)]).toEqual([
    { subscribed: false },
    { subscribed: true },
  ]);
});

test("a session has one subscription, an endpoint has one session, and a person's oldest gives way", async ({
  hub,
  service,
}) => {
  const [first, second] = [await openBrowser(hub), await openBrowser(hub)];
  await turnOn(first, service);
  const { subscription } = await turnOn(first, service);
  await second.put(path, subscription);
  expect([await hub.store.read.pushSubscription.count(), await first.get(path)]).toEqual([1, { subscribed: false }]);

  for (let made = 0; made < limits.push.browsers; made++) await turnOn(await openBrowser(hub), service);
  expect([await hub.store.read.pushSubscription.count(), await second.get(path)]).toEqual([
    limits.push.browsers,
    { subscribed: false },
  ]);
});

test("an API key, bad keys and an address that is not allowed are refused", async ({ hub, model, service }) => {
  const browser = await openBrowser(hub);
  const { subscription } = service.subscribe("unused");
  const withKeys = (keys) => ({ ...subscription, keys: { ...subscription.keys, ...keys } });
  const refusalOf = async (api, body) => (await api.call("PUT", path, body)).body.error.message;

  expect(await refusalOf(hub.api, subscription)).toContain("not to an API key");
  for (const keys of [{ auth: "short" }, { p256dh: Buffer.alloc(65, 4).toString("base64url") }])
    expect(await refusalOf(browser, withKeys(keys))).toContain("not a browser's push keys");
  for (const [endpoint, why] of [
    ["nonsense", "not a web address"],
    [model.url, "https://"],
    [model.url.replace("http", "https"), "CADRE_ALLOW_PRIVATE"],
  ])
    expect(await refusalOf(browser, { ...subscription, endpoint })).toContain(why);
  expect(await hub.store.read.pushSubscription.count()).toBe(0);
});

test("passing trouble is tried again, a few times; a refusal is not; a gone subscription is dropped", async ({
  hub,
  service,
}) => {
  const busy = (status, wait = "0") => ({ status, headers: { "retry-after": wait } });
  const troubles = {
    passing: ["reset", busy(429), busy(503)],
    lasting: Array(9).fill(busy(500)),
    longWait: [busy(429, "3600")],
    refused: [{ status: 403 }],
    redirected: [{ status: 307, headers: { location: `${service.url}/elsewhere` } }],
    hanging: ["hang"],
    unknown: [{ status: 404 }],
    gone: [{ status: 410 }],
  };
  const devices = {};
  for (const [name, list] of Object.entries(troubles)) {
    devices[name] = await turnOn(await openBrowser(hub), service);
    devices[name].troubles.push(...list);
  }
  await raiseCard(hub, "Hello");

  expect(bodies(await service.received(devices.passing))).toEqual(["Hello"]);
  await eventually(() => Object.values(devices).map(({ requests }) => requests)).toEqual([4, 4, 1, 1, 1, 1, 1, 1]);
  const kept = (await hub.store.read.pushSubscription.findMany()).map(({ endpoint }) => endpoint);
  expect(Object.keys(devices).filter((name) => !kept.includes(devices[name].subscription.endpoint))).toEqual([
    "unknown",
    "gone",
  ]);
});

test("the keys are made once, on first need, and outlast a restart with the private one sealed", async ({
  hub,
  launch,
  service,
  dataDir,
}) => {
  const sealedKeys = () => hub.store.read.secret.count({ where: { name: { startsWith: "push" } } });
  expect(await sealedKeys()).toBe(0);
  const answers = await Promise.all([1, 2, 3].map(() => hub.api.get("/api/push/key")));
  expect(answers).toEqual(Array(3).fill({ publicKey: answers[0].publicKey }));
  expect(await sealedKeys()).toBe(1);
  const device = await turnOn(await openBrowser(hub), service);

  const again = await launch({ env: { CADRE_ALLOW_PRIVATE: service.host } });
  await raiseCard(again, "After a restart");
  expect(bodies(await service.received(device))).toEqual(["After a restart"]);
  expect(readFileSync(join(dataDir, "cadre.db"), "latin1")).not.toContain("privateKey");
});

test("the built hub pushes, stops once the address is no longer allowed, and never logs it", async ({
  hubProcess,
  model,
  service,
}) => {
  const hub = await (
    await hubProcess("builtin", { CADRE_ALLOW_PRIVATE: service.host, CADRE_LOG_LEVEL: "trace" })
  ).start();
  const { headers } = await fetch(hub.link, { redirect: "manual" });
  const browser = apiClient(hub.url, { cookie: headers.get("set-cookie").split(";")[0] });
  const device = await turnOn(browser, service);
  await browser.post("/api/providers", model.provider());
  await createProject(browser);
  model.otherwise = blocks("Which colour?");
  device.troubles.push("reset");
  await fileTask(browser);
  await service.received(device);

  expect(await hub.kill()).toBe(0);
  hub.env.CADRE_ALLOW_PRIVATE = "";
  await hub.start();
  await fileTask(browser);
  await eventually(() => hub.output).toContain("a push was not delivered");
  expect(device.requests).toBe(2);
  expect(hub.output).not.toContain(new URL(device.subscription.endpoint).pathname);
  expect(hub.output).not.toContain(service.host);
});
