import { expect } from "vitest";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, runs, taskReaches } from "../support/work.ts";
import { blockedTask, handedIn, runningTask, shelve, withMember } from "./support.ts";

const asks = (text: string) => callsTool("ask_user", { questions: [{ text }] });

async function needsOf(api) {
  const { needs } = await api.get("/api/dashboard");
  expect(await api.get("/api/dashboard/needs")).toEqual({ total: needs.total });
  return needs.items.map(({ kind, task, entry }) => [entry?.card.kind ?? kind, task?.key].filter(Boolean).join(" "));
}

test("all that needs a person is in one list, each thing once", async ({ hub, model }) => {
  await createProject(hub.api);
  await blockedTask(hub);
  await runningTask(hub);
  await hub.api.post("/api/tasks/WEB-2/stop");
  await taskReaches(hub.api, "WEB-2", "paused");
  await handedIn(hub);
  model.script("captain", [asks("Rye or wheat?")]);
  await taskReaches(hub.api, (await fileTask(hub.api)).key, "blocked");
  model.script("ceo", [runs("ls")]);
  await (await hub.openChat()).ask("Look", { approvals: "manual" });
  await shelve(hub.api, "Delivered");
  const data = { status: "review", stage: "pull_request", pullRequest: "https://example.org/pull/1" };
  await hub.store.write(({ db }) => db.task.update({ where: { key: "WEB-5" }, data }));

  expect((await needsOf(hub.api)).toSorted()).toEqual([
    "approval",
    "blocked WEB-1",
    "paused WEB-2",
    "pull_request WEB-5",
    "question WEB-4",
    "verdict WEB-3",
  ]);
  const { needs, running } = await hub.api.get("/api/dashboard");
  expect(needs.items.find(({ kind }) => kind === "verdict")).toMatchObject({
    summary: "The menu lists two loaves.",
    changes: { files: [{ path: "menu.md", added: 2, removed: 0 }], total: 1 },
  });
  expect(running).toEqual({ total: 0, items: [] });
});

test("each person is shown only what they can see and answer", async ({ hub, model }) => {
  const member = await withMember(hub);
  const viewer = await hub.addPerson("viewer", ["WEB"]);
  model.script("captain", [asks("Rye or wheat?"), callsTool("block_task", { reason: "Whose salary?" })]);
  await taskReaches(hub.api, (await fileTask(hub.api)).key, "blocked");
  await hub.api.post("/api/projects/PAY/tasks", { title: "Payroll" });
  await taskReaches(hub.api, "PAY-1", "blocked");
  model.script("ceo", [asks("Which locker?")]);
  await (await Chat.open(viewer)).ask("Help");

  expect(await needsOf(hub.api)).toEqual(["question WEB-1", "blocked PAY-1"]);
  expect(await needsOf(member)).toEqual(["question WEB-1"]);
  expect(await needsOf(viewer)).toEqual(["question"]);
  expect(JSON.stringify(await member.get("/api/dashboard"))).not.toMatch(/PAY|HQ|locker/);

  await hub.api.delete("/api/projects/WEB");
  expect(await needsOf(hub.api)).toEqual(["blocked PAY-1"]);
});

test("it shows what runs, what was asked for and finished, and what that cost", async ({ hub, model }) => {
  await createProject(hub.api);
  await shelve(hub.api, "Open the shop");
  model.script("captain", [finishes("Part done."), finishes("It is open.")]);
  await taskReaches(hub.api, (await fileTask(hub.api, "A part", { parent: "WEB-1" })).key, "done");
  await hub.api.post("/api/tasks/WEB-1/start");
  await taskReaches(hub.api, "WEB-1", "done");
  model.script("ceo", [says("Hello.")]);
  await (await hub.openChat()).ask("hi");
  await runningTask(hub);

  const { running, finished, spend } = await hub.api.get("/api/dashboard");
  expect(running).toMatchObject({ total: 1, items: [{ key: "WEB-3" }] });
  expect(finished.items).toMatchObject([{ key: "WEB-1", note: "It is open." }]);
  const { costMicros } = await hub.api.get("/api/usage");
  expect(spend).toMatchObject({ costMicros, days: [{ costMicros }] });
  expect(spend.projects.map(({ key }) => key).toSorted()).toEqual(["HQ", "WEB"]);
  expect(spend.projects[0].costMicros + spend.projects[1].costMicros).toBe(costMicros);
});

test("a long list is cut, with the urgent first, and still counted whole", async ({ hub }) => {
  await createProject(hub.api);
  for (let index = 1; index <= 35; index++)
    await shelve(hub.api, "Task", { priority: index === 35 ? "urgent" : "normal" });
  await hub.store.write(({ db }) => db.task.updateMany({ data: { status: "paused" } }));
  const { needs } = await hub.api.get("/api/dashboard");
  expect([needs.total, needs.items.length, needs.items[0].task.key, needs.items[1].task.key]).toEqual([
    35,
    30,
    "WEB-35",
    "WEB-1",
  ]);
});

test("the landing view is each person's own", async ({ hub }) => {
  const viewer = await hub.addPerson("viewer");
  await viewer.put("/api/appearance", { landing: "ceo" });
  expect((await viewer.call("PUT", "/api/appearance", { landing: "board" })).status).toBe(400);
  expect([await viewer.get("/api/appearance"), await hub.api.get("/api/appearance")]).toEqual([
    { landing: "ceo" },
    { landing: "auto" },
  ]);
});

test("the CEO is told of the same tasks that the dashboard says need the person", async ({ hub, model }) => {
  await createProject(hub.api);
  await blockedTask(hub);
  await handedIn(hub);
  model.script("ceo", [callsTool("read_org"), says("Two things.")]);
  await (await hub.openChat()).ask("What needs me?");
  expect(model.requests.at(-1).results[0]).toMatch(/WEB-1 \[blocked.*\nWEB-2 \[review: person_review/);
});
