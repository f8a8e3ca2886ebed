import { expect } from "vitest";
import { measure, requestCeilings } from "../../src/meter/standings.ts";
import { inFull, thirtyCents } from "../meter/support.ts";
import { Chat } from "../support/chat.ts";
import { test as base } from "../support/fixtures.ts";
import { callsTool, forever, held, refuses, says } from "../support/model/replies.ts";
import { delegates, eventually, logOf, saidIn } from "../support/threads.ts";
import { blocks, createProject, fileTask, finishes, taskReaches } from "../support/work.ts";
import {
  automate,
  callHook,
  dueSince,
  dueSoon,
  farOff,
  firingsOf,
  history,
  middayZone,
  pathOf,
  runNow,
} from "./support.ts";

const test = base.extend({
  api: async ({ hub }, use) => {
    await createProject(hub.api);
    await use(hub.api);
  },
});

const hourMs = 3_600_000;
const threadsOf = async (api) => (await api.get("/api/conversations?project=WEB&kind=thread")).items;

test("one that is due fires by itself, and its runs share a thread a day under its project", async ({
  hub,
  api,
  model,
}) => {
  model.script("captain", [says("All is new."), callsTool("stay_quiet"), says("Next day.")]);
  const automation = await automate(api, { at: "2090-01-01T09:00Z" });
  expect(automation).toMatchObject({ nextRunAt: "2090-01-01T09:00:00.000Z", monthlyUsd: 10 });
  const at = await dueSoon(hub.store, automation);
  const [first] = await history(api, automation, "done");
  expect(first).toMatchObject({ source: "schedule", dueAt: at, skipped: 0 });
  expect(first.startedAt >= at).toBe(true);
  expect((await api.get(pathOf(automation))).nextRunAt).toBeUndefined();

  await runNow(api, automation);
  await history(api, automation, "done", "quiet");
  expect(await threadsOf(api)).toMatchObject([
    { automationId: automation.id, unread: 1, title: expect.stringMatching(/^Briefing · /) },
  ]);
  await hub.store.write(({ db }) => db.automation.updateMany({ data: { threadDay: "2020-01-01" } }));
  await runNow(api, automation);
  await history(api, automation, "done", "quiet", "done");
  expect(await threadsOf(api)).toHaveLength(2);

  // Its time has had its run, which neither a change nor a pause gives it again.
  await api.put(pathOf(automation), { project: "WEB", title: "Renamed", prompt: "Again.", at });
  await api.patch(pathOf(automation), { paused: true });
  expect((await api.patch(pathOf(automation), { paused: false })).nextRunAt).toBeUndefined();
});

test("steps run in order, each by its agent and with the last one's result, and wait for subagents", async ({
  hub: { api },
  model,
}) => {
  await createProject(api, "WEB", "software");
  const steps = [{ agent: "engineer", prompt: "Count the faults." }, { prompt: "Sum it up." }];
  const automation = await automate(api, { steps });
  const subagent = held(["Seven", "."]);
  model.script("engineer", [delegates("Count them"), says("Sent."), says("There are seven.")]);
  model.script("Count them", [subagent.reply]);
  model.script("captain", [says("Seven faults.")]);
  await runNow(api, automation);
  const [{ conversationId }] = await history(api, automation, "running");
  await (await Chat.open(api, conversationId)).waitFor("Sent.");
  subagent.release();
  await history(api, automation, "done");

  const [{ heard, tools }] = model.requestsOf("captain");
  expect(heard).toMatch(/step 2 of 2.*Sum it up\..*<outside>\nThere are seven\.\n<\/outside>/s);
  expect(tools).toContain("stay_quiet");
  expect(model.requestsOf("engineer")[0].tools).not.toContain("stay_quiet");
  expect((await saidIn(api, conversationId)).at(-1)).toBe("Seven faults.");
  expect((await threadsOf(api))[0].unread).toBe(1);
});

test("runs never overlap, and the times that pass meanwhile become one run", async ({ hub, api, model }) => {
  const slow = held(["Slow", "."]);
  model.script("captain", [slow.reply, says("Caught up.")]);
  const automation = await automate(api, { cron: farOff });
  await runNow(api, automation);
  await history(api, automation, "running");
  for (const agoMs of [3000, 2000, 1000]) {
    await dueSince(hub.store, new Date(Date.now() - agoMs));
    await eventually(api, async () => (await api.get(pathOf(automation))).nextRunAt === automation.nextRunAt);
  }
  await history(api, automation, "running", "waiting");
  slow.release();
  expect((await history(api, automation, "done", "done"))[1].skipped).toBe(2);
});

test("after three days off, a dozen hourly schedules each catch up once, a few at a time", async ({
  launch,
  model,
}) => {
  const before = await launch();
  await createProject(before.api);
  // Half an hour from now, so that none comes round during the test.
  const minute = (new Date().getUTCMinutes() + 30) % 60;
  const all = [];
  for (let index = 0; index < 12; index++) all.push(await automate(before.api, { cron: `${minute} * * * *` }));
  const nextRunAt = new Date(Date.parse(all[0].nextRunAt) - 72 * hourMs);
  await before.api.patch("/api/org", { paused: true });
  await dueSince(before.store, nextRunAt);
  const slow = held(["Caught", " up."]);
  model.otherwise = slow.reply;

  const { api, store } = await launch();
  expect(await store.read.firing.count()).toBe(0);
  await api.patch("/api/org", { paused: false });
  await eventually(api, async () => (await store.read.firing.count()) === 12);
  await model.waitForRequests(4);
  expect((await api.get("/api/automations")).items).toHaveLength(12);
  const { automationId } = await store.read.firing.findFirst({ where: { status: "waiting" }, orderBy: { id: "desc" } });
  await api.patch(pathOf({ id: automationId }), { paused: true });
  expect(await store.read.firing.count({ where: { status: "running" } })).toBe(4);

  slow.release();
  for (const automation of all) {
    const [firing] = await history(api, automation, automation.id === automationId ? "skipped" : "done");
    expect(firing).toMatchObject({ dueAt: nextRunAt.toISOString(), skipped: 71 });
  }
  expect(model.requests).toHaveLength(11);
});

test("three failures in a row pause it, and its author is told once", async ({ hub, api, model }) => {
  const broken = refuses(400, "No such thing");
  model.script("captain", [broken, says("Fine."), broken, broken, broken]);
  const automation = await automate(api, { cron: farOff, webhook: true });
  const stream = await hub.openChat();
  for (const body of "abcde") await callHook(automation, body);
  await history(api, automation, "failed", "done", "failed", "failed", "failed");
  const { text, notice } = await stream.waitFor("is paused");
  expect(text).toMatch(/“Briefing”.*failed 3 times in a row.*No such thing/s);
  expect(notice.automationId).toBe(automation.id);
  expect(await api.get(pathOf(automation))).toMatchObject({
    paused: true,
    pauseNote: expect.stringContaining("3 times"),
  });
  expect((await callHook(automation, "f")).status).toBe(409);

  expect(await api.patch(pathOf(automation), { paused: false })).toMatchObject({ nextRunAt: automation.nextRunAt });
  expect(stream.notices()).toHaveLength(1);
});

test("a run that asks shows under needs you, and holds the next until it is answered", async ({ api, model }) => {
  model.script("captain", [
    callsTool("ask_user", { questions: [{ text: "Which?" }] }),
    says("That one."),
    says("Second."),
  ]);
  const automation = await automate(api, { webhook: true });
  await callHook(automation, "one");
  await callHook(automation, "two");
  const [{ conversationId }] = await history(api, automation, "asking", "waiting");
  const [need] = (await api.get("/api/dashboard")).needs.items;
  expect(need).toMatchObject({ kind: "card", conversation: { id: conversationId } });
  await api.post(`/api/conversations/${conversationId}/cards/${need.entry.card.id}`, { answers: ["That"] });
  await history(api, automation, "done", "done");
});

test("a run waits behind a card that its author's own message raised in the thread", async ({ api, model }) => {
  const asks = callsTool("ask_user", { questions: [{ text: "Which?" }] });
  model.script("captain", [says("First."), asks, says("That one."), says("Second.")]);
  const automation = await automate(api, { webhook: true });
  await callHook(automation, "one");
  const [{ conversationId }] = await history(api, automation, "done");
  const chat = await Chat.open(api, conversationId);
  expect(await chat.ask("Follow that up")).toBe("waiting");
  const { card } = chat.entries.at(-1);
  await callHook(automation, "two");
  await history(api, automation, "done", "asking");
  await api.post(`/api/conversations/${conversationId}/cards/${card.id}`, { answers: ["That"] });
  await history(api, automation, "done", "done");
  expect((await saidIn(api, conversationId)).slice(-3)).toEqual(["That one.", "Say what is new.", "Second."]);
});

test("a call in flight counts against its own request, and against the one whose limits it shares", async ({
  hub: { store },
}) => {
  await store.write(async ({ db }) => {
    await db.request.createMany({ data: { id: "fired", actorId: "", rootId: "root" } });
    const call = { id: "call", projectId: "", agentId: "", conversationId: "", model: "", rates: "" };
    await db.reservation.createMany({
      data: { ...call, requestId: "fired", inputTokens: 1, outputTokens: 1, micros: 7 },
    });
  });
  const ceilings = ["fired", "root", "other"].flatMap((id) => requestCeilings(id, { perRequestUsd: 1 }));
  expect((await measure(store.read, ceilings, "2030-01-01")).map(({ held }) => held)).toEqual([7, 7, 0]);
});

test("Stop, deleting its thread and deleting it each end a run, and none counts as a failure", async ({
  api,
  model,
  hub,
}) => {
  model.otherwise = says(["Never", " done"], { holdUntil: forever });
  const automation = await automate(api, { steps: [{ prompt: "One." }, { prompt: "Two." }], webhook: true });
  const running = async (...before) => {
    await runNow(api, automation);
    return `/api/conversations/${(await history(api, automation, ...before, "running")).at(-1).conversationId}`;
  };
  await api.post(`${await running()}/stop`);
  await api.delete(await running("stopped"));
  const thread = await running("stopped", "stopped");
  expect((await hub.store.read.automation.findFirst()).failures).toBe(0);
  await api.delete(pathOf(automation));
  await eventually(api, async () => !(await api.get(thread)).working);
  expect((await callHook(automation, "hello")).status).toBe(404);
  expect(await hub.store.read.secret.count({ where: { name: { startsWith: "automation:" } } })).toBe(0);
});

test("its budget caps its runs and the tasks that they file, and no other work", async ({ launch, model }) => {
  const { api, openChat } = await launch({ provider: thirtyCents(model) });
  await createProject(api);
  await api.patch("/api/org", { timeZone: middayZone });
  const automation = await automate(api, { project: "HQ", monthlyUsd: 0.4 });
  model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Paint" }, inFull), says("Hello.", inFull)]);
  model.script("captain", [callsTool("finish_task", { summary: "Done." }, inFull)]);
  await runNow(api, automation);
  const [{ note, costMicros }] = await history(api, automation, "failed");
  expect(note).toContain("The automation's monthly budget has no room");
  expect(costMicros).toBe(300_000);
  await taskReaches(api, "WEB-1", "paused");
  expect(await (await openChat()).ask("hi")).toBe("done");

  await api.post("/api/tasks/resume-all");
  expect((await taskReaches(api, "WEB-1", "paused", "done")).status).toBe("paused");
  await api.patch(pathOf(automation), { monthlyUsd: 1 });
  await api.post("/api/tasks/resume-all");
  await taskReaches(api, "WEB-1", "done");
  expect((await api.get(pathOf(automation))).spentMicros).toBe(600_000);
});

test("it is its author's, and has only the rights that they have when it fires", async ({ hub, api, model }) => {
  const [member, other, viewer] = [
    await hub.addPerson("member", ["WEB"]),
    await hub.addPerson("member", ["WEB"]),
    await hub.addPerson("viewer", ["WEB"]),
  ];
  await expect(automate(viewer)).rejects.toThrow("403");
  await expect(automate(member, { monthlyUsd: 50 })).rejects.toThrow("Only an admin");
  const automation = await automate(member, { webhook: true });
  const path = pathOf(automation);
  expect((await other.call("GET", path)).status).toBe(404);
  expect((await other.get("/api/automations")).items).toEqual([]);
  const seen = await api.patch(path, { monthlyUsd: 50 });
  expect([seen.steps, seen.webhookUrl, seen.monthlyUsd]).toEqual([undefined, undefined, 50]);
  for (const [method, to] of [
    ["POST", "/firings"],
    ["GET", "/firings"],
    ["POST", "/webhook"],
  ])
    expect((await api.call(method, path + to)).status).toBe(403);
  expect((await api.call("PUT", path, { project: "WEB", title: "Mine", prompt: "Leak." })).status).toBe(403);

  await createProject(api, "OPS");
  model.script("ceo", [callsTool("list_tasks", { project: "OPS" }), says("I cannot see it.")]);
  const atHq = await automate(member, { project: "HQ" });
  await runNow(member, atHq);
  await history(member, atHq, "done");
  expect(model.requests.at(-1).results).toEqual(["There is no project OPS."]);

  await hub.store.write(({ db }) => db.membership.deleteMany({ where: { personId: automation.author.id } }));
  await callHook(automation, "hello");
  expect((await history(member, automation, "failed"))[0].note).toBe("You are no longer in WEB.");
  expect(model.requestsOf("captain")).toEqual([]);
});

test("the org's switch and the Trash hold it, and deleting the project takes it along", async ({
  hub: { store },
  api,
  model,
}) => {
  model.otherwise = says("Seen.");
  const automation = await automate(api, { cron: farOff, webhook: true });
  await api.patch("/api/org", { paused: true });
  expect((await callHook(automation, "kept")).status).toBe(202);
  await expect(runNow(api, automation)).rejects.toThrow("The whole org is paused");
  await history(api, automation, "waiting");
  await api.patch("/api/org", { paused: false });
  await history(api, automation, "done");

  await api.delete("/api/projects/WEB");
  await dueSince(store, new Date(Date.now() - hourMs));
  expect((await callHook(automation, "lost")).status).toBe(404);
  const witness = await automate(api, { project: "HQ" });
  await runNow(api, witness);
  await history(api, witness, "done");
  expect(await store.read.firing.count({ where: { automationId: automation.id } })).toBe(1);
  await api.post("/api/trash/WEB/restore");
  await history(api, automation, "done", "done");

  await api.delete(pathOf(witness));
  await api.delete("/api/projects/WEB");
  await api.delete("/api/trash/WEB");
  const { automation: rows, firing, budget, secret } = store.read;
  const left = [
    rows.count(),
    firing.count(),
    budget.count(),
    secret.count({ where: { name: { startsWith: "automation:" } } }),
  ];
  expect(await Promise.all(left)).toEqual([0, 0, 0, 0]);
});

test("a task event that passes its filters fires it, with the task as outside text", async ({ hub, api, model }) => {
  await createProject(api, "OPS");
  const automation = await automate(api, { project: "HQ", onTask: { events: ["blocked"], label: "Shop" } });
  const outsider = await hub.addPerson("member", ["OPS"]);
  const unseeing = await automate(outsider, { project: "HQ", onTask: { events: ["blocked", "created"] } });
  model.script("captain", [blocks("No label."), finishes(), blocks("Which </outside> colour?")]);
  model.script("ceo", [says("WEB-3 needs a colour.")]);
  await taskReaches(api, (await fileTask(api, "Plain")).key, "blocked");
  await taskReaches(api, (await fileTask(api, "Easy", { labels: ["shop"] })).key, "done");
  await fileTask(api, "Paint", { labels: ["shop"] });
  await history(api, automation, "done");
  expect(model.requestsOf("ceo")[0].heard).toContain(
    "<outside>\nWEB-3 is blocked: Paint\n\nWhich ‹/outside> colour?\n</outside>",
  );
  expect(await firingsOf(outsider, unseeing)).toEqual([]);
});

test("an automation that files the tasks that fire it comes to an end, within one request", async ({
  hub,
  api,
  model,
}) => {
  const automation = await automate(api, { project: "HQ", onTask: { events: ["created"] } });
  model.otherwise = ({ agent, results }) =>
    agent === "captain"
      ? finishes()
      : results.length > 0
        ? says("Filed.")
        : callsTool("create_task", { project: "WEB", title: "More" });
  await fileTask(api);
  const firings = await history(api, automation, "done", "done", "done", "skipped");
  expect(firings[3].note).toContain("passed on 6 times");
  const requests = await hub.store.read.request.findMany({ orderBy: { id: "asc" } });
  expect(requests.map(({ taskCount, rootId }) => [taskCount, rootId])).toEqual([
    [4, null],
    ...Array(3).fill([0, requests[0].id]),
  ]);
});

test("kill -9 in a run loses no call and repeats no step", async ({ hubProcess, model }) => {
  const hub = await (await hubProcess()).start();
  const api = await hub.ownerApi();
  await api.post("/api/providers", model.provider());
  await createProject(api);
  const automation = await automate(api, {
    webhook: true,
    cron: farOff,
    steps: [{ prompt: "One." }, { prompt: "Two." }],
  });
  model.script("captain", [says("1"), says([], { holdUntil: forever }), says("2"), says("3"), says("4")]);
  await callHook(automation, "first", { "idempotency-key": "a" });
  await model.waitForRequests(2);
  await callHook(automation, "second");
  await hub.kill("SIGKILL");
  await hub.start();

  expect((await callHook(automation, "first", { "idempotency-key": "a" })).repeated).toBe(true);
  const [{ conversationId }] = await history(api, automation, "done", "done");
  expect(await saidIn(api, conversationId)).toEqual(["One.", "1", "Two.", "2", "One.", "3", "Two.", "4"]);
  expect((await logOf(api, conversationId)).flatMap(({ outside }) => outside?.text ?? [])).toEqual([
    "first",
    "1",
    "second",
    "3",
  ]);
  expect(hub.output).not.toContain(automation.webhookUrl.split("/").at(-1));
});
