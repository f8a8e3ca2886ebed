import { expect } from "vitest";
import { nthCard } from "../org/support.ts";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { openThread } from "../support/threads.ts";
import { createProject, resultsOfRun } from "../support/work.ts";
import { addSecret, allowEverything, allowing, bearer, expectUnseen, gets, serveApi, value } from "./support.ts";

const asks = (more = {}) =>
  callsTool("ask_secret", { name: "KEY", hosts: ["api.example.com"], reason: "To read the orders.", ...more });
const answer = (api, chat, { card }, body) => api.call("POST", `/api/conversations/${chat.id}/cards/${card.id}`, body);

test("a card takes a sign-in to the vault, across a restart, for the hosts that the person chose", async ({
  launch,
  dataDir,
}) => {
  const shop = await serveApi();
  let hub = await launch({ env: allowing(shop) });
  const basic = "{{KEY.account}}:{{KEY}}";
  hub.model.script("ceo", [
    asks({ signIn: true, forCommands: true }),
    gets(`${shop.url}/orders`, { basic }),
    says("Read."),
  ]);
  expect(await (await hub.openChat()).ask(`Read ${shop.url}/orders`)).toBe("waiting");

  hub = await launch({ env: allowing(shop) });
  const chat = await hub.openChat();
  const card = await nthCard(chat);
  expect(card.card).toMatchObject({ kind: "secret", name: "KEY", hosts: ["api.example.com"], hasAccount: true });
  const secret = { value, account: "buyer", hosts: [`${shop.url}/login`] };
  for (const wrong of [
    { decision: "once" },
    { secret: { ...secret, hosts: [value] } },
    { secret: { hosts: [shop.host] } },
  ]) {
    const { status, text } = await answer(hub.api, chat, card, wrong);
    expect([status, text.includes("plum")]).toEqual([400, false]);
  }
  expect((await answer(hub.api, chat, card, { secret })).status).toBe(204);
  await chat.waitFor("Read.");
  expect((await answer(hub.api, chat, card, { secret })).status).toBe(409);

  expect(shop.requests[0].headers.authorization).toBe(`Basic ${btoa(`buyer:${value}`)}`);
  expect(chat.results()[1].text).toContain('"authorization":"Basic [hidden KEY]"');
  expect((await hub.api.get("/api/secrets")).items).toEqual([
    {
      id: expect.any(String),
      name: "KEY",
      hosts: [shop.host],
      hasAccount: true,
      forCommands: false,
      isKeeper: true,
      updatedAt: expect.any(String),
    },
  ]);
  await expectUnseen(hub, chat, dataDir);
});

test("a key that was typed into chat is of use once it is bound, with no need to type it again", async ({ launch }) => {
  const shop = await serveApi();
  const hub = await launch({ env: allowing(shop) });
  const token = `ghp_${"a1B2".repeat(9)}`;
  const nameIn = ({ raw }) => /GITHUB_TOKEN_\w+/.exec(raw)[0];
  const uses = (request) => gets(shop.url, { headers: [`X-Key: {{${nameIn(request)}}}`] });
  hub.model.script("ceo", [uses, (request) => asks({ name: nameIn(request) }), uses, says("Read.")]);
  const chat = await hub.openChat();
  await chat.send(`Read ${shop.url} with ${token}`);
  const card = await nthCard(chat);
  expect([card.card.isTyped, shop.requests]).toEqual([true, []]);
  await answer(hub.api, chat, card, { secret: { hosts: [shop.host] } });
  await chat.waitFor("Read.");
  expect(shop.requests[0].headers["x-key"]).toBe(token);
  expect((await hub.api.get("/api/hidden-keys")).items).toEqual([]);
});

test("a person's own secret works only for them, in private; a project's for its members, in it", async ({
  launch,
}) => {
  const shop = await serveApi();
  const hub = await launch({ env: allowing(shop) });
  await Promise.all([createProject(hub.api), createProject(hub.api, "APP")]);
  const [member, viewer] = await Promise.all([hub.addPerson("member", ["WEB"]), hub.addPerson("viewer", ["WEB"])]);
  await addSecret(hub.api, [shop.host], { name: "MINE" });
  await addSecret(hub.api, [shop.host], { name: "OURS", project: "WEB" });
  await addSecret(hub.api, [shop.host], { name: "AT_HQ", project: "HQ" });
  const tries = ["MINE", "OURS", "AT_HQ"].map((name) => gets(shop.url, { headers: [`X-Key: {{${name}}}`] }));
  const worked = (results) => results.slice(-3).flatMap(({ text }) => (/\[hidden (\w+)\]/.exec(text) ? 1 : 0));
  async function worksIn(chat, agent = "captain") {
    hub.model.script(agent, [...tries, says("Tried.")]);
    await chat.ask(`@${agent} try ${shop.url}`);
    return worked(chat.results());
  }
  const roomId = (await hub.api.get("/api/conversations?project=WEB&kind=room")).items[0].id;
  expect(await worksIn(await openThread(hub.api))).toEqual([1, 1, 0]);
  expect(await worksIn(await openThread(hub.api, { project: "APP" }))).toEqual([1, 0, 0]);
  expect(await worksIn(await openThread(member))).toEqual([0, 1, 0]);
  expect(await worksIn(await Chat.open(member), "ceo")).toEqual([0, 0, 0]);
  expect(await worksIn(await Chat.open(hub.api, roomId))).toEqual([0, 1, 0]);
  expect(await worksIn(await Chat.open(viewer, roomId))).toEqual([0, 0, 0]);
  expect(worked(await resultsOfRun(hub, tries))).toEqual([0, 1, 0]);
});

test("only whoever entered a value can send it somewhere new, and it goes with its project", async ({ launch }) => {
  const shop = await serveApi();
  const hub = await launch({ env: allowing(shop) });
  await createProject(hub.api);
  const [keeper, colleague] = await Promise.all([hub.addPerson("member", ["WEB"]), hub.addPerson("member", ["WEB"])]);
  const own = `/api/secrets/${(await addSecret(keeper, ["api.example.com"])).id}`;
  const shared = `/api/secrets/${(await addSecret(keeper, ["api.example.com"], { project: "WEB" })).id}`;
  const statusOf = async (api, path, body) => (await api.call(body ? "PATCH" : "DELETE", path, body)).status;
  const rebind = { hosts: [shop.host] };
  expect((await hub.api.get("/api/secrets")).items).toMatchObject([{ project: "WEB", isKeeper: false }]);
  expect(await statusOf(hub.api, own, rebind)).toBe(404);
  expect(await statusOf(hub.api, shared, rebind)).toBe(403);
  expect(await statusOf(hub.api, shared, { forCommands: true })).toBe(403);
  expect(await statusOf(colleague, shared, { ...rebind, value: "another one" })).toBe(403);
  expect(await statusOf(colleague, shared)).toBe(403);
  for (const wrong of [
    { hosts: [] },
    { hosts: ["*.com"] },
    { hosts: ["*"] },
    { value: "[hidden key]" },
    { value: "abc" },
  ])
    expect(await statusOf(keeper, shared, wrong)).toBe(400);
  await expect(addSecret(keeper, ["example.com"])).rejects.toThrow("already");

  const thread = await openThread(colleague);
  allowEverything(colleague, thread);
  for (const [api, change] of [
    [keeper, rebind],
    [hub.api, { value: " replaced\n" }],
  ]) {
    await api.patch(shared, change);
    hub.model.script("captain", [gets(shop.url, bearer), says("Read.")]);
    await thread.ask(`Read ${shop.url}`);
  }
  expect(shop.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${value}`, "Bearer replaced"]);

  await keeper.delete(own);
  await hub.api.delete("/api/projects/WEB");
  await hub.api.delete("/api/trash/WEB");
  expect(await hub.store.read.secret.count({ where: { name: { startsWith: "bound:" } } })).toBe(0);
});
