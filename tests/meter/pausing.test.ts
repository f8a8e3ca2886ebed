import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, says } from "../support/model/replies.ts";
import {
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  runs,
  setPolicy,
  taskReaches,
  writes,
} from "../support/work.ts";
import { inFull, thirtyCents } from "./support.ts";

const statusesOf = async (api) =>
  (await api.get("/api/projects/WEB/tasks")).items.map(({ key, status }) => `${key} ${status}`).sort();
const finishesInFull = callsTool("finish_task", { summary: "Done." }, inFull);

test("raising a limit restarts nothing, and Resume all restarts only what a limit paused", async ({
  launch,
  model,
}) => {
  const hub = await launch({ provider: thirtyCents(model) });
  const { api } = hub;
  await createProject(api);
  await createProject(api, "APP");
  await api.put("/api/budgets/org", { monthlyUsd: 0.01 });
  for (const title of ["One", "Two"]) await fileTask(api, title);
  await api.post("/api/projects/APP/tasks", { title: "Elsewhere" });
  await fileTask(api, "Stopped", { dependsOn: ["WEB-1"] });
  await api.post("/api/tasks/WEB-3/stop");
  for (const key of ["WEB-1", "WEB-2", "APP-1"]) await taskReaches(api, key, "paused");

  await api.put("/api/budgets/org", { monthlyUsd: 50 });
  const restarted = await launch();
  const [member, viewer] = [await restarted.addPerson("member", ["WEB"]), await restarted.addPerson("viewer", ["WEB"])];
  const counts = [restarted.api, member, viewer].map(async (each) => (await each.get("/api/tasks/resumable")).count);
  expect(await Promise.all(counts)).toEqual([3, 2, 0]);
  expect(model.requests).toEqual([]);

  model.otherwise = finishesInFull;
  await expect(viewer.post("/api/tasks/resume-all")).rejects.toThrow("403");
  expect(await member.post("/api/tasks/resume-all")).toEqual({ resumed: ["WEB-1", "WEB-2"] });
  for (const key of ["WEB-1", "WEB-2"]) await taskReaches(member, key, "done");
  expect(await statusesOf(member)).toEqual(["WEB-1 done", "WEB-2 done", "WEB-3 paused"]);
  expect(await restarted.api.post("/api/tasks/resume-all")).toEqual({ resumed: ["APP-1"] });
});

test("tasks that ran out of one request's budget share one new budget after Resume all", async ({ launch, model }) => {
  const hub = await launch({ provider: thirtyCents(model) });
  const { api, store } = hub;
  await createProject(api);
  await api.put("/api/budgets/org", { perRequestUsd: 0.35 });
  const calls = ["One", "Two"].map((title) => ({ name: "create_task", input: { project: "WEB", title } }));
  model.script("ceo", [{ calls, ...inFull }]);
  await (await hub.openChat()).ask("Do two things");
  for (const key of ["WEB-1", "WEB-2"]) await taskReaches(api, key, "paused");

  model.otherwise = finishesInFull;
  await api.post("/api/tasks/resume-all");
  for (const key of ["WEB-1", "WEB-2"]) await taskReaches(api, key, "paused", "done");
  expect((await statusesOf(api)).map((line) => line.split(" ")[1]).sort()).toEqual(["done", "paused"]);
  expect(await store.read.request.count()).toBe(2);
});

test("the org's switch ends all work, holds through a restart, and lets the same work go on", async ({
  hub,
  launch,
  model,
}) => {
  await createProject(hub.api);
  const atWork = says(["Working", " on"], { holdUntil: forever });
  model.script("captain", [writes("a.txt", "begun"), atWork]);
  model.script("ceo", [atWork]);
  await fileTask(hub.api);
  await model.waitForRequests(2);
  const chat = await hub.openChat();
  const sent = await chat.send("Tell me a story");
  await chat.until(() => chat.streamed());

  await hub.api.patch("/api/org", { paused: true });
  expect(await chat.answered(sent)).toBe("interrupted");
  expect(chat.entries.slice(-2)).toMatchObject([{ text: "Working" }, { notice: { code: "org_paused" } }]);
  expect(await chat.ask("And now?")).toBe("failed");
  await fileTask(hub.api, "Filed meanwhile");
  const { api, store } = await launch();
  expect(await statusesOf(api)).toEqual(["WEB-1 paused", "WEB-2 todo"]);
  expect((await api.get("/api/tasks/WEB-1")).note).toMatch(/whole org is paused/);
  expect(await api.post("/api/tasks/resume-all")).toEqual({ resumed: [] });
  expect(model.requests).toHaveLength(3);

  model.otherwise = finishes();
  const requests = await store.read.request.count();
  await api.patch("/api/org", { paused: false });
  for (const key of ["WEB-1", "WEB-2"]) await taskReaches(api, key, "done");
  expect(await readFile(api, "a.txt")).toBe("begun");
  expect(await store.read.request.count()).toBe(requests);
});

test("a pause that is taken back at once strands no task", async ({ hub, model }) => {
  await createProject(hub.api);
  model.script("captain", [runs("sleep 600")]);
  model.otherwise = finishes();
  await fileTask(hub.api);
  const run = await openRun(hub.api, "WEB-1");
  await run.until(() => run.entries.some(({ type }) => type === "tool"));
  await Promise.all([true, false].map((paused) => hub.api.patch("/api/org", { paused })));
  await hub.api.patch("/api/org", { paused: false });
  expect((await taskReaches(hub.api, "WEB-1", "done", "blocked")).status).toBe("done");
});

test("while the org is paused no check runs, and nothing reaches main", async ({ hub, model }) => {
  await createProject(hub.api);
  await setPolicy(hub.api, { check: "sleep 600" });
  model.script("captain", [writes("a.txt", "made"), finishes()]);
  await fileTask(hub.api);
  await taskReaches(hub.api, "WEB-1", "checking");
  await hub.api.patch("/api/org", { paused: true });
  await setPolicy(hub.api, { check: "true" });
  const { api } = hub;
  expect((await api.call("GET", "/api/projects/WEB/files/a.txt")).status).toBe(404);
  // Had the first check been left running, it would hold the task for ten minutes.
  await api.patch("/api/org", { paused: false });
  expect((await taskReaches(api, "WEB-1", "done", "blocked")).status).toBe("done");
});
