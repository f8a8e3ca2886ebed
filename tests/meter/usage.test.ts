import { expect, vi } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, taskReaches } from "../support/work.ts";
import { streamWith } from "./support.ts";

const lists = ["days", "projects", "agents", "models", "tasks"];
const costs = (shares) =>
  Object.fromEntries(
    shares.filter((share) => share.costMicros).map(({ key, label, costMicros }) => [key ?? label, costMicros]),
  );
const priced = (model, output, id = "scripted") =>
  model.provider("openai-compatible", { id, price: { input: 1, cacheRead: 0.1, output } });

test("every chart adds up to the ledger, and a change of price rewrites nothing", async ({
  launch,
  model,
  onTestFinished,
}) => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-04-09T12:00:00Z") });
  onTestFinished(() => vi.useRealTimers());
  const hub = await launch({ provider: priced(model, 10) });
  await createProject(hub.api);
  const usage = { input: 100, cacheRead: 300, output: 7 };
  model.script("ceo", [says("Hello.", { usage }), says("Again.", { usage })]);
  model.script("captain", [{ ...finishes(), usage }]);
  const chat = await hub.openChat();
  await chat.ask("hi");
  await taskReaches(hub.api, (await fileTask(hub.api)).key, "done");

  vi.setSystemTime(new Date("2027-04-10T12:00:00Z"));
  const [{ id }] = (await hub.api.get("/api/providers")).items;
  await hub.api.patch(`/api/providers/${id}`, { models: priced(model, 110).models });
  await chat.ask("hi");

  const report = await hub.api.get("/api/usage/report");
  expect(lists.map((by) => costs(report[by]))).toEqual([
    { "2027-04-09": 400, "2027-04-10": 900 },
    { HQ: 1100, WEB: 200 },
    { "HQ/ceo": 1100, "WEB/captain": 200 },
    { scripted: 1300 },
    { "WEB-1": 200, Chat: 1100 },
  ]);
  expect(report).toMatchObject({
    from: "2027-04-01",
    cacheHitRate: 0.75,
    month: { spentMicros: 1300, forecastMicros: 1300 + 20 * 650 },
  });
  expect((await hub.store.read.charge.aggregate({ _sum: { costMicros: true } }))._sum.costMicros).toBe(
    BigInt(report.total.costMicros),
  );

  const turns = chat.entries.filter(({ status }) => status).map(({ turnId }) => turnId);
  const { items } = await hub.api.get(`/api/conversations/ceo/costs?turns=${turns}`);
  expect(turns.map((turnId) => items.find((item) => item.turnId === turnId).costMicros)).toEqual([200, 900]);

  const member = await hub.addPerson("member", ["WEB"]);
  expect(costs((await member.get("/api/usage/report")).agents)).toEqual({ "WEB/captain": 200 });
  expect((await member.get("/api/usage/export")).trim().split("\n")).toHaveLength(2);
  await expect(member.get(`/api/conversations/${chat.id}/costs?turns=${turns}`)).rejects.toThrow("404");
  await expect(member.get("/api/usage/report?project=HQ")).rejects.toThrow("404");
  await expect(member.get("/api/usage/report?from=2020-01-01")).rejects.toThrow(/400.*at most 366 days/);
});

test("the export has a line for each call, marks estimates, and turns no name into a formula", async ({
  launch,
  model,
}) => {
  model.models = ['=cmd|"x",y'];
  const hub = await launch({ provider: priced(model, 10, model.models[0]) });
  await createProject(hub.api);
  model.script("captain", [says("Known.", { usage: { input: 5, output: 2 } }), says("Unknown.", { usage: null })]);
  const chat = await streamWith(hub, "captain");
  for (const _ of [1, 2]) await chat.ask("hi");

  const { text, headers } = await hub.api.call("GET", "/api/usage/export");
  const [header, known, unknown, ...rest] = text.trim().split("\n");
  expect([header.split(",").length, rest, headers.get("content-type")]).toEqual([17, [], "text/csv; charset=utf-8"]);
  expect(known).toMatch(
    /^\d{4}-\S+Z,[\d-]+,WEB,captain,,"'=cmd\|""x"",y",tokens,5,0,0,2,1.000000,0.100000,1.000000,10.000000,0.000025,false$/,
  );
  const { total } = await hub.api.get("/api/usage/report");
  expect(unknown).toContain(`,${(total.estimatedMicros / 1e6).toFixed(6)},true`);
});

test("the CEO can say what was spent, and on what", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.script("captain", [{ ...finishes(), usage: { input: 1, output: 100_000 } }]);
  await taskReaches(hub.api, (await fileTask(hub.api)).key, "done");
  hub.model.script("ceo", [callsTool("read_usage"), ({ results }) => says(results[0])]);
  const chat = await hub.openChat();
  await chat.ask("What did we spend, and on what?");
  expect(chat.streamed()).toMatch(
    /By project: WEB Website: \$1.50.*By task: WEB-1 Build the home page: \$1.50.*The monthly budget: \$1.5\d* of \$100/s,
  );
});
