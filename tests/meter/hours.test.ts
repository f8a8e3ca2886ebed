import { expect, vi } from "vitest";
import { orgTimeZone } from "../../src/meter/calendar.ts";
import { HoursLedger, setHours } from "../../src/meter/hours.ts";
import { shipped } from "../../src/paths.ts";
import { builtinEngine } from "../../src/sandbox/builtin-engine.ts";
import { Pool } from "../../src/sandbox/pool.ts";
import { silentLog, test } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, openRun, runs, taskReaches } from "../support/work.ts";

test("a sandbox's time is counted while it is up, split at the turn of the month, and kept", async ({
  store,
  onTestFinished,
}) => {
  vi.useFakeTimers({
    toFake: ["Date", "performance", "setInterval", "clearInterval"],
    now: new Date("2027-01-31T23:59:29Z"),
  });
  onTestFinished(() => vi.useRealTimers());
  const hours = new HoursLedger(store, silentLog);
  const stop = hours.count({ sandboxId: "a", projectId: "p", engine: "docker" });

  vi.advanceTimersByTime(21_000);
  expect(await hours.secondsThisMonth()).toBe(21);
  vi.advanceTimersByTime(40_000);
  await stop();
  vi.advanceTimersByTime(60_000);

  const rows = await store.read.sandboxTime.findMany({ orderBy: { month: "asc" } });
  expect(rows.map(({ month, millis }) => [month, millis])).toEqual([
    ["2027-01", 31_000n],
    ["2027-02", 30_000n],
  ]);
  expect(await new HoursLedger(store, silentLog).secondsThisMonth()).toBe(30);
});

test("the ledger matches real sandboxes' lifetimes in the org's months, through a sleep and a crash", async ({
  store,
  dataDir,
  onTestFinished,
}) => {
  // 23:58:01 on the last day of January, in Kathmandu.
  vi.useFakeTimers({
    toFake: ["Date", "performance", "setInterval", "clearInterval"],
    now: new Date("2027-01-31T18:13:01Z"),
  });
  onTestFinished(() => vi.useRealTimers());
  await store.write((tx) => orgTimeZone.set(tx, "Asia/Kathmandu"));
  const engine = await builtinEngine({ dataDir, runnersDir: shipped.runners });
  const hours = new HoursLedger(store, silentLog);
  const pool = new Pool({ store, log: silentLog, hours, engines: { current: async () => engine } });
  const start = async (projectId, lane) =>
    (await pool.claim({ lane, projectId, audience: "a", signal: new AbortController().signal, onProgress() {} }))
      .sandbox;
  const seconds = async () => {
    await hours.secondsThisMonth();
    const rows = await store.read.sandboxTime.findMany({ orderBy: [{ projectId: "asc" }, { month: "asc" }] });
    return rows.map(({ projectId, month, millis }) => `${projectId} ${month} ${Number(millis) / 1000}`);
  };

  const chat = await start("hq", "chat");
  vi.advanceTimersByTime(60_000);
  await start("web", "run");
  vi.advanceTimersByTime(75_500);
  await chat.close();
  await expect.poll(seconds).toContain("hq 2027-02 16.5");

  // The lid closes for eight hours: the clocks jump, and no timer fires meanwhile.
  const awake = performance.now.bind(performance);
  vi.spyOn(performance, "now").mockImplementation(() => awake() + 8 * 3_600_000);
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  vi.advanceTimersByTime(10_000);
  // What is stored now is what a crash would leave: all but the last tick.
  const [, , before, after] = await seconds();
  expect([before, Number(after.split(" ")[2])]).toEqual(["web 2027-01 59", expect.closeTo(26, -0.7)]);
  expect((await seconds())[0]).toBe("hq 2027-01 119");
  await pool.close();
});

test("with the allowance spent no sandbox starts, talk goes on, and a task pauses until it is raised", async ({
  hub,
}) => {
  await hub.api.put("/api/hours", { monthlyHours: 0 });
  await createProject(hub.api);
  hub.model.script("ceo", [says("Hello."), runs("ls")]);
  const chat = await hub.openChat();
  expect([await chat.ask("hi"), await chat.ask("Run ls")]).toEqual(["done", "failed"]);
  expect(chat.notices()).toEqual([expect.stringContaining("container hours is spent")]);

  hub.model.script("captain", [runs("ls"), runs("ls"), finishes()]);
  await fileTask(hub.api);
  await taskReaches(hub.api, "WEB-1", "paused");
  expect((await hub.api.get("/api/usage")).containerSeconds).toBe(0);

  expect((await hub.api.get("/api/hours/report")).isSpent).toBe(true);
  await hub.api.put("/api/hours", { monthlyHours: 1 });
  await (await openRun(hub.api, "WEB-1")).send("Carry on.");
  await taskReaches(hub.api, "WEB-1", "done");
});

test("a run pauses at its next step when the allowance runs out under it", async ({ hub }) => {
  await createProject(hub.api);
  const spend = async () => (await hub.api.put("/api/hours", { monthlyHours: 0.000001 })) && runs("ls");
  hub.model.script("captain", [runs("sleep 0.1"), spend]);
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "paused")).note).toContain("container hours is spent");
});

test("a sandbox that is still claimed is gone within five minutes of the allowance running out", async ({
  store,
  dataDir,
  onTestFinished,
}) => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const engine = await builtinEngine({ dataDir, runnersDir: shipped.runners });
  const hours = new HoursLedger(store, silentLog);
  const pool = new Pool({ store, log: silentLog, hours, engines: { current: async () => engine } });
  const { sandbox } = await pool.claim({
    lane: "chat",
    projectId: "p",
    audience: "a",
    signal: new AbortController().signal,
    onProgress() {},
  });
  await setHours(store, { role: "owner" }, { monthlyHours: 0 });

  await vi.advanceTimersByTimeAsync(5 * 60_000);
  await sandbox.gone;
  expect(sandbox.alive).toBe(false);
  await pool.close();
});
