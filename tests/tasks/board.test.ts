import { expect, onTestFinished } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { test } from "../support/fixtures.ts";
import { held } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, taskReaches } from "../support/work.ts";

const shelve = (api, title, more = {}) => fileTask(api, title, { status: "backlog", ...more });
const keys = ({ items }) => items.map(({ key }) => key);

test("a column counts all its tasks and pages through them by priority, though one moves meanwhile", async ({
  hub,
}) => {
  await createProject(hub.api);
  for (let n = 1; n <= 20; n++) await shelve(hub.api, `Job ${n}`, { priority: n % 5 === 0 ? "urgent" : undefined });
  const [column] = (await hub.api.get("/api/board?project=WEB")).columns;
  expect([column.count, ...keys(column).slice(0, 5)]).toEqual([20, "WEB-20", "WEB-15", "WEB-10", "WEB-5", "WEB-19"]);
  await hub.api.post(`/api/tasks/${keys(column).at(-1)}/cancel`);
  const rest = await hub.api.get(`/api/tasks?status=backlog&order=${column.order}&cursor=${column.next}`);
  expect(new Set([...keys(column), ...keys(rest)]).size).toBe(20);
  await expect(hub.api.get("/api/tasks?cursor=nonsense")).rejects.toThrow("400");
});

test("filters combine, and a board of all projects holds only those that the person may see", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  await createProject(hub.api, "OPS");
  await shelve(hub.api, "Fix the oven", { labels: ["Bug", "kitchen"], assignee: "engineer", priority: "high" });
  await shelve(hub.api, "Fix the sign", { labels: ["bug"] });
  await hub.api.post("/api/projects/OPS/tasks", { title: "Fix the payroll", labels: ["secret"], status: "backlog" });
  const member = await hub.addPerson("member", ["WEB"]);
  const found = async (query, api = hub.api) => keys((await api.get(`/api/board?${query}`)).columns[0]);

  expect(await found("")).toEqual(["WEB-1", "OPS-1", "WEB-2"]);
  expect(await found("q=fix", member)).toEqual(["WEB-1", "WEB-2"]);
  expect([await found("label=BUG&assignee=captain"), await found("priority=high"), await found("q=web-2")]).toEqual([
    ["WEB-2"],
    ["WEB-1"],
    ["WEB-2"],
  ]);
  expect((await member.get("/api/labels")).items).toEqual([{ name: "bug" }, { name: "kitchen" }]);
});

test("changes made at once all hold, and one made from a stale view is refused", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  await shelve(hub.api, "Job", { labels: ["old"] });
  const change = (body) => hub.api.patch("/api/tasks/WEB-1", body);
  await Promise.all([
    change({ addLabels: ["a"] }),
    change({ addLabels: ["b"], removeLabels: ["old"] }),
    change({ assignee: "qa" }),
  ]);
  await expect(change({ assignee: "designer", was: { assignee: "captain" } })).rejects.toThrow(/409.*It is now “qa”/);
  await expect(change({ assignee: "baker" })).rejects.toThrow(/400.*no @baker/);
  await expect(hub.api.post("/api/tasks/WEB-1/resume")).rejects.toThrow(/409.*is backlog.*It can take: start, cancel/);
  expect(await hub.api.get("/api/tasks/WEB-1")).toMatchObject({ labels: ["a", "b"], assignee: "qa" });
});

test("a bulk change does what it can and says what it could not", async ({ hub }) => {
  await createProject(hub.api);
  for (const title of ["One", "Two"]) await shelve(hub.api, title);
  await hub.api.post("/api/tasks/WEB-2/cancel");
  expect(await hub.api.patch("/api/tasks", { keys: ["WEB-1", "WEB-2", "WEB-9"], action: "cancel" })).toEqual({
    changed: ["WEB-1"],
    refused: [
      { key: "WEB-9", message: "There is no task WEB-9." },
      { key: "WEB-2", message: expect.stringContaining("is cancelled") },
    ],
  });
});

test("a task that a bulk change refuses is left as it was", async ({ hub: { api } }) => {
  await createProject(api);
  await shelve(api, "One");
  const { refused } = await api.patch("/api/tasks", { keys: ["WEB-1"], priority: "urgent", action: "resume" });
  expect([refused.length, (await api.get("/api/tasks/WEB-1")).priority]).toEqual([1, "normal"]);
});

test("when more tasks are ready than may run at once, the most urgent goes next", async ({ hub }) => {
  const { atOnce } = limits.task;
  limits.task.atOnce = 1;
  onTestFinished(() => Object.assign(limits.task, { atOnce }));
  await createProject(hub.api);
  const pause = held(["Nearly", "."], finishes());
  hub.model.script("WEB-1", [pause.reply]);
  hub.model.otherwise = finishes();
  await fileTask(hub.api);
  await hub.model.waitForRequests(1);
  for (const priority of ["low", "normal", "urgent"]) await fileTask(hub.api, "Job", { priority });
  pause.release();
  await taskReaches(hub.api, "WEB-2", "done");
  expect(hub.model.requests.map(({ heard }) => /WEB-\d/.exec(heard)[0])).toEqual(["WEB-1", "WEB-4", "WEB-3", "WEB-2"]);
});

test("a search that matches more tasks than a statement takes parameters still counts and pages them", async ({
  hub: { api, store },
}) => {
  await createProject(api);
  await shelve(api, "Job");
  const first = await store.read.task.findFirst();
  const data = Array.from({ length: 2100 }, (_, index) => index + 2).map((number) => ({
    ...first,
    id: `z${String(number).padStart(4, "0")}`,
    key: `WEB-${number}`,
    number,
  }));
  await store.write(({ db }) => db.task.createMany({ data }));
  const [column] = (await api.get("/api/board?q=job")).columns;
  expect([column.count, column.items.length, keys(column)[0]]).toEqual([2000, 12, "WEB-2101"]);
  const rest = await api.get(`/api/tasks?q=job&order=priority&limit=500&cursor=${column.next}`);
  expect([rest.items.length, keys(rest)[0]]).toEqual([500, "WEB-2089"]);
  for (const order of ["priority", "updated"])
    expect((await api.call("GET", `/api/tasks?order=${order}&cursor=999999999999999:z`)).status).toBeLessThan(500);
});
