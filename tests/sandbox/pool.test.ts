import { describe, expect, vi } from "vitest";
import { HoursLedger } from "../../src/meter/hours.ts";
import { shipped } from "../../src/paths.ts";
import { limits } from "../../src/protocol/limits.ts";
import { builtinEngine } from "../../src/sandbox/builtin-engine.ts";
import { Pool } from "../../src/sandbox/pool.ts";
import { Chat } from "../support/chat.ts";
import { test as base, hasDocker, silentLog } from "../support/fixtures.ts";
import { callsTools, forever, says } from "../support/model/replies.ts";
import { openThread } from "../support/threads.ts";
import { createProject, fileTask, resultsOfRun, runs, setPolicy, taskReaches, writes } from "../support/work.ts";
import { busyTask, listing, openStream, smallPool, soon, statesOf } from "./pool-fixtures.ts";

const test = base.extend({
  hub: async ({ launch }, use) => {
    const hub = await launch({ env: smallPool });
    for (const key of ["WEB", "APP"]) await createProject(hub.api, key);
    await use(hub);
  },
});

const lineOf = async (api) => (await listing(api)).waiting.map(({ work }) => work.task);
const prewarm = (api, id) => api.post(`/api/conversations/${id}/prewarm`);

async function runInChat(hub, id, command = "echo hello", api = hub.api) {
  hub.model.script("captain", [runs(command), says("Done.")]);
  const chat = await Chat.open(api, id);
  await chat.ask("Run it");
  return chat;
}

describe("admission", () => {
  test("waiting tasks say so, and go by priority and then by turns between projects", async ({ hub }) => {
    const tasks = {};
    for (const key of ["WEB-1", "WEB-2", "WEB-3", "APP-1", "APP-2"]) {
      tasks[key] = await busyTask(hub, key);
      await (key === "WEB-1" ? tasks[key].started() : tasks[key].says("Waits for a sandbox"));
    }
    await soon(() => lineOf(hub.api)).toEqual(["APP-1", "WEB-2", "APP-2", "WEB-3"]);
    await tasks["WEB-3"].says("(3 ahead)");

    await hub.api.patch("/api/tasks/WEB-3", { priority: "urgent" });
    await tasks["WEB-3"].says("(next)");
    const order = ["WEB-1", "WEB-3", "APP-1", "WEB-2", "APP-2"];
    for (const [index, key] of order.entries()) {
      await tasks[key].started();
      expect((await lineOf(hub.api)).sort()).toEqual(order.slice(index + 1).sort());
      tasks[key].finish();
    }
    await taskReaches(hub.api, "APP-2", "done");
  });

  test("a chat's command runs while the pool is full of runs and more wait", async ({ hub }) => {
    await (await busyTask(hub, "WEB-1")).started();
    await (await busyTask(hub, "WEB-2")).says("(next)");
    expect((await runInChat(hub, await openStream(hub))).results()[0].text).toBe("hello\n[Exit code 0]");
    expect(await lineOf(hub.api)).toEqual(["WEB-2"]);
  });

  test("busy threads leave chat its sandbox, and one of them always has room", async ({ hub }) => {
    await (await busyTask(hub, "WEB-1")).started();
    const [first, second] = [await openThread(hub.api), await openThread(hub.api)];
    hub.model.script("captain", [runs("true"), says(["Working", " on"], { holdUntil: forever }), runs("true")]);
    await first.send("Work");
    await first.until(() => first.streamed());
    await second.send("Work too");
    await soon(() => lineOf(hub.api)).toHaveLength(1);
    expect((await runInChat(hub, await openStream(hub))).results()[0].text).toBe("hello\n[Exit code 0]");

    hub.model.script("captain", [says("Done.")]);
    await first.stop();
    await second.waitFor("Done.");
  });

  test.runIf(hasDocker)(
    "links that are read at once, in two projects, leave no sandbox claimed",
    async ({ launch }) => {
      const hub = await launch({ engine: "docker" });
      for (const key of ["WEB", "APP"]) await createProject(hub.api, key);
      await resultsOfRun(hub, [runs("echo bread > menu; ln -s menu a; ln -s menu b")]);
      const chat = await hub.openChat();
      const reads = (path, project = "WEB") => ["read_file", { path, project }];
      for (const calls of [
        [reads("a"), reads("b")],
        [reads("a"), reads("none", "APP")],
      ]) {
        hub.model.script("ceo", [callsTools(...calls), says("Ok.")]);
        expect(await chat.ask("Read both")).toBe("done");
        expect(chat.results().at(-2).text).toContain("bread");
        expect(await statesOf(hub.api)).toEqual(["WEB idle", "WEB idle"]);
      }
    },
  );

  test("a task that is stopped leaves the line, and those behind it move up", async ({ hub }) => {
    await (await busyTask(hub, "WEB-1")).started();
    const second = await busyTask(hub, "WEB-2");
    await second.says("(next)");
    const third = await busyTask(hub, "WEB-3");
    await third.says("1 ahead");
    await second.run.stop();
    await third.says("(next)");
    expect(await lineOf(hub.api)).toEqual(["WEB-3"]);
  });

  test("a check that waits is listed under its task", async ({ hub }) => {
    await setPolicy(hub.api, { check: "true" });
    const checked = await busyTask(hub, "WEB-1");
    await checked.started();
    await (await busyTask(hub, "APP-1")).says("(next)");
    checked.finish();
    await soon(async () => (await hub.api.get("/api/sandboxes/waiting")).items).toMatchObject([
      { work: { kind: "check", task: "WEB-1" }, words: "Waits for a sandbox (next)" },
    ]);
  });

  test("the sandbox that has been idle longest gives way", async ({ hub }) => {
    for (const project of ["WEB", "APP"]) await runInChat(hub, await openStream(hub, project));
    await soon(() => statesOf(hub.api)).toEqual(["WEB idle", "APP idle"]);
    await (await busyTask(hub, "WEB-1")).started();
    expect(await statesOf(hub.api)).toEqual(["APP idle", "WEB busy"]);
  });

  test("an idle sandbox goes after two minutes, and a wait ends at its deadline", async ({
    store,
    dataDir,
    onTestFinished,
  }) => {
    const engine = await builtinEngine({ dataDir, runnersDir: shipped.runners });
    const hours = new HoursLedger(store, silentLog);
    const pool = new Pool({ store, log: silentLog, hours, engines: { current: async () => engine }, poolBytes: 0 });
    const claim = (lane) =>
      pool.claim({ lane, projectId: "p", audience: lane, signal: new AbortController().signal, onProgress() {} });
    const [chat, run] = await Promise.all([claim("chat"), claim("run")]);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());

    const waiting = claim("run");
    chat.release();
    await pool.places[0].sandbox;
    vi.advanceTimersByTime(limits.sandbox.idleMs - 1);
    expect(chat.sandbox.alive).toBe(true);
    vi.advanceTimersByTime(1);
    expect([chat.sandbox.alive, run.sandbox.alive]).toEqual([false, true]);
    vi.advanceTimersByTime(limits.pool.waitMs);
    await expect(waiting).rejects.toThrow("busy for hours");
    await pool.close();
  });

  test("a project with more tasks than may run at once does not keep another's from starting", async ({ hub }) => {
    await hub.api.patch("/api/org", { paused: true });
    hub.model.otherwise = says([], { holdUntil: forever });
    for (let count = 0; count < limits.task.atOnce + 2; count++) await fileTask(hub.api);
    await hub.api.post("/api/projects/APP/tasks", { title: "Filed last" });
    await hub.api.patch("/api/org", { paused: false });
    await taskReaches(hub.api, "APP-1", "running");
  });

  test("with the hours spent, talk and a command in a running sandbox go through, and nothing new starts", async ({
    hub,
  }) => {
    const warm = await openStream(hub);
    await runInChat(hub, warm);
    await hub.api.put("/api/hours", { monthlyHours: 0 });

    expect((await runInChat(hub, warm, "echo again")).results().at(-1).text).toBe("again\n[Exit code 0]");
    const cold = await hub.openChat(await openStream(hub, "APP"));
    hub.model.script("captain", [says("Hello."), runs("true")]);
    expect([await cold.ask("Hi"), await cold.ask("Run it")]).toEqual(["done", "failed"]);
    expect(cold.notices()).toEqual([expect.stringContaining("container hours is spent")]);
    expect(await statesOf(hub.api)).toEqual(["WEB idle"]);
  });
});

describe("prewarm", () => {
  test("it starts one sandbox, which the next command gets, with main as it then stands", async ({ hub }) => {
    const id = await openStream(hub);
    const answers = await Promise.all([prewarm(hub.api, id), prewarm(hub.api, id)]);
    expect(answers).toEqual(expect.arrayContaining([{ started: true }, { started: false, reason: "has_one" }]));
    const [standby] = (await listing(hub.api)).items;
    expect(standby).toMatchObject({ project: "WEB", work: { kind: "standby" } });

    await resultsOfRun(hub, [writes("menu", "bread\n")]);
    expect((await runInChat(hub, id, "cat menu")).results()[0].text).toBe("bread\n[Exit code 0]");
    expect((await listing(hub.api)).items).toMatchObject([{ id: standby.id, work: { kind: "chat" } }, {}]);
  });

  test("it has the project's files, and drops the first turn's changes like any other", async ({ hub }) => {
    await resultsOfRun(hub, [writes("menu", "bread\n")]);
    await hub.api.delete(`/api/sandboxes/${(await listing(hub.api)).items[0].id}`);
    const id = await openStream(hub);
    expect(await prewarm(hub.api, id)).toEqual({ started: true });
    await runInChat(hub, id, "cat menu; echo cake > menu");
    const results = (await runInChat(hub, id, "cat menu")).results();
    expect(results.map(({ text }) => text)).toEqual(Array(2).fill("bread\n[Exit code 0]"));
  });

  test("a message sent before it is up waits for it, and it then serves that person alone", async ({ hub }) => {
    const member = await hub.addPerson("member", ["WEB"]);
    const [mine, theirs] = [await openStream(hub), await openStream(hub, "WEB", member)];
    await prewarm(hub.api, mine);
    await runInChat(hub, theirs, "mkdir node_modules; echo private > node_modules/note", member);
    expect((await listing(hub.api)).items).toHaveLength(1);
    expect((await runInChat(hub, mine, "ls node_modules")).results()[0].text).not.toContain("note");
  });

  test("only a sandbox that this chat could use stands in for it", async ({ launch }) => {
    const hub = await launch({ env: { CADRE_SANDBOX_POOL_GIB: "8" } });
    await createProject(hub.api);
    await resultsOfRun(hub, [runs("true")]);
    const member = await hub.addPerson("member", ["WEB"]);
    const [mine, theirs] = [await openStream(hub), await openStream(hub, "WEB", member)];
    expect(await prewarm(hub.api, mine)).toEqual({ started: true });
    await runInChat(hub, mine);
    expect((await prewarm(hub.api, mine)).reason).toBe("has_one");
    expect(await prewarm(member, theirs)).toEqual({ started: true });
  });

  test("a thread takes it though it has changed what the set-up depends on, and gets none in Ask", async ({ hub }) => {
    await setPolicy(hub.api, { setup: "true" });
    const { id } = await openThread(hub.api);
    await runInChat(hub, id, "echo {} > package.json");
    await hub.api.delete(`/api/sandboxes/${(await listing(hub.api)).items[0].id}`);
    expect((await prewarm(hub.api, (await openThread(hub.api, { project: "WEB", mode: "ask" })).id)).reason).toBe(
      "not_needed",
    );
    expect(await prewarm(hub.api, id)).toEqual({ started: true });
    await runInChat(hub, id);
    expect(await statesOf(hub.api)).toEqual(["WEB idle"]);
  });

  test.for([
    ["hours_spent", (api) => api.put("/api/hours", { monthlyHours: 0 })],
    ["budget_spent", (api) => api.put("/api/budgets/org", { monthlyUsd: 0 })],
    ["budget_spent", (api) => api.put("/api/budgets/projects/WEB", { dailyUsd: 0 })],
    ["org_paused", (api) => api.patch("/api/org", { paused: true })],
  ])("nothing starts when the answer is %s", async ([reason, arrange], { hub }) => {
    await arrange(hub.api);
    expect(await prewarm(hub.api, await openStream(hub))).toEqual({ started: false, reason });
    expect(await statesOf(hub.api)).toEqual([]);
  });

  test("it takes no room from a full pool, and none for a run or a viewer", async ({ hub }) => {
    const viewer = await hub.addPerson("viewer", ["WEB"]);
    expect((await viewer.call("POST", "/api/conversations/ceo/prewarm")).status).toBe(403);
    const { run, started } = await busyTask(hub, "WEB-1");
    await started();
    expect((await prewarm(hub.api, run.id)).reason).toBe("not_needed");
    expect(await prewarm(hub.api, "ceo")).toEqual({ started: true });
    expect((await prewarm(hub.api, await openStream(hub, "APP"))).reason).toBe("pool_full");
  });
});

describe("the list", () => {
  test("it gives project, work, memory and age, and keeps private chats and other projects to themselves", async ({
    hub,
  }) => {
    const member = await hub.addPerson("member", ["WEB"]);
    await runInChat(hub, await openStream(hub, "WEB", member), "true", member);
    await (await busyTask(hub, "APP-1")).started();

    const { items, pool } = await listing(hub.api);
    expect(items.map(({ project, state, work }) => [project, state, work])).toEqual([
      ["WEB", "idle", { kind: "chat" }],
      ["APP", "busy", { kind: "task", task: "APP-1", title: "Bake" }],
    ]);
    expect(Date.now() - Date.parse(items[1].startedAt)).toBeLessThan(20_000);
    if (process.platform === "linux") expect(items[1].memoryBytes).toBeGreaterThan(2 ** 20);
    expect(pool).toEqual({ budgetBytes: 2 ** 31, countedBytes: 2 ** 31, heldForChatBytes: 2 ** 30 });
    expect((await listing(member)).items.map(({ work }) => work)).toEqual([{ kind: "chat", title: "Captain" }]);
  });

  test("an admin ends one, and its task goes on in another with its files", async ({ hub }) => {
    const task = await busyTask(hub, "WEB-1", { next: [runs("true"), runs("cat file")] });
    await task.started();
    const path = `/api/sandboxes/${(await listing(hub.api)).items[0].id}`;
    const end = async (api) => (await api.call("DELETE", path)).status;
    expect([await end(await hub.addPerson("member", ["WEB"])), await end(hub.api), await end(hub.api)]).toEqual([
      403, 204, 404,
    ]);
    expect(await statesOf(hub.api)).toEqual([]);
    task.finish();
    await taskReaches(hub.api, "WEB-1", "done");
    await task.run.until(() => task.run.results()[2]);
    expect(task.run.results()[2].text).toBe("kept\n[Exit code 0]");
  });

  test("a project in the Trash gives up its sandbox", async ({ hub }) => {
    await prewarm(hub.api, await openStream(hub));
    await hub.api.delete("/api/projects/WEB");
    await soon(async () => (await listing(hub.api)).pool.countedBytes).toBe(0);
  });
});

describe("a project's settings", () => {
  const path = "/api/projects/WEB/sandbox";

  test("a save changes only what it names, null restores the default, and only an admin saves", async ({ hub }) => {
    await hub.api.patch(path, { memoryMiB: 512, cpus: 0.5, packages: ["jq", "g++", "jq"] });
    await hub.api.patch(path, { cpus: null, image: "ghcr.io/acme/tools:2" });
    const member = await hub.addPerson("member", ["WEB"]);
    expect((await member.call("PATCH", path, { processes: 100 })).status).toBe(403);
    expect((await member.call("POST", `${path}/rebuild`)).status).toBe(403);
    expect((await member.call("GET", "/api/projects/APP/sandbox")).status).toBe(404);
    expect(await member.get(path)).toMatchObject({
      image: "ghcr.io/acme/tools:2",
      memoryMiB: 512,
      cpus: null,
      processes: null,
      packages: ["g++", "jq"],
      defaults: { memoryMiB: 2048 },
    });
  });

  test("a negative, non-numeric or absurd limit is refused by field, and nothing is saved", async ({ hub }) => {
    const before = await hub.api.get(path);
    const bad = {
      memoryMiB: [-1, 0, "lots", 512.5, 1e12],
      cpus: [-1, 0, "2", 1e6],
      processes: [-5, 1, true, 1e9],
      image: ["", "two words", "UPPER"],
      packages: ["jq", ["jq; ls"], ["-y"], ["bash-"], Array(101).fill("jq")],
    };
    for (const [field, values] of Object.entries(bad)) {
      for (const value of values) {
        const { status, body } = await hub.api.call("PATCH", path, { processes: 100, [field]: value });
        expect([status, body.error.message]).toEqual([400, expect.stringMatching(`^${field}(\\.\\d+)?: `)]);
      }
    }
    expect(await hub.api.get(path)).toEqual(before);
  });
});
