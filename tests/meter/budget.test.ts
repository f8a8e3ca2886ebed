import fc from "fast-check";
import { expect } from "vitest";
import { admit } from "../../src/meter/admission.ts";
import { Meter } from "../../src/meter/meter.ts";
import { costOf, uncached } from "../../src/meter/pricing.ts";
import { limits } from "../../src/protocol/limits.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, openRun, taskReaches } from "../support/work.ts";
import { inFull, thirtyCents } from "./support.ts";

test("the caps are on by default, and a bad limit is refused by field", async ({ hub }) => {
  expect([await hub.api.get("/api/budgets/org"), await hub.api.get("/api/hours")]).toEqual([
    { monthlyUsd: 100, perRequestUsd: 20 },
    { monthlyHours: 200 },
  ]);
  for (const body of [{ monthlyUsd: -1 }, { monthlyUsd: "5" }, { monthlyUsd: 1e12 }, { monthlyUSD: 5 }]) {
    expect((await hub.api.call("PUT", "/api/budgets/org", body)).body.error.message).toMatch(/monthlyUsd/i);
  }
  expect(await hub.api.put("/api/budgets/org", { perRequestUsd: 0.5 })).toEqual({
    monthlyUsd: 100,
    perRequestUsd: 0.5,
  });
});

test("five runs race for a dollar at 30 cents a call: three calls are made, and every run pauses naming the budget", async ({
  launch,
  model,
}) => {
  const hub = await launch({ provider: thirtyCents(model) });
  await hub.api.put("/api/budgets/org", { monthlyUsd: 1 });
  await createProject(hub.api);
  model.otherwise = callsTool("list_tasks", {}, { ...inFull, paceMs: 20 });

  const tasks = await Promise.all([1, 2, 3, 4, 5].map(() => fileTask(hub.api)));
  for (const { key } of tasks) expect((await taskReaches(hub.api, key, "paused")).note).toContain("monthly budget");

  expect(model.requests).toHaveLength(3);
  expect((await hub.api.get("/api/usage")).costMicros).toBe(900_000);
  expect(await hub.store.read.reservation.count()).toBe(0);
});

test("a spent budget says so in the conversation, and sending again once there is room carries on", async ({ hub }) => {
  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.001 });
  const chat = await hub.openChat();
  expect(await chat.ask("First")).toBe("failed");
  expect(chat.entries[1]).toMatchObject({
    type: "notice",
    text: expect.stringMatching(/monthly budget.*\$0.00 of \$0.001/),
  });
  expect(hub.model.requests).toEqual([]);

  await hub.api.put("/api/budgets/org", { monthlyUsd: 5 });
  hub.model.script("ceo", [says("Hello.")]);
  expect(await chat.ask("Second")).toBe("done");
  expect(hub.model.requests[0].heard).toMatch(/First\s+Second$/);
});

test("near the ceiling the output limit shrinks to what is left", async ({ launch, model }) => {
  const hub = await launch({ provider: model.provider("openai-compatible", { price: { input: 0, output: 100 } }) });
  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.25 });
  model.script("ceo", [says("Hello.")]);
  await (await hub.openChat()).ask("hi");
  expect(model.requests[0].maxOutputTokens).toBe(2500);
});

test("a call that would fit but for one in flight waits for it", async ({ launch, model }) => {
  const hub = await launch({ provider: thirtyCents(model) });
  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.5 });
  await createProject(hub.api);
  const other = await hub.openChat(
    (await hub.api.post("/api/conversations", { kind: "stream", project: "WEB", agent: "captain" })).id,
  );
  const slow = held(["Slow", " reply"]);
  let releasedFirst = false;
  model.script("ceo", [slow.reply]);
  model.script("captain", [() => says(releasedFirst ? "In turn." : "Too soon.")]);

  const chat = await hub.openChat();
  await chat.send("hi");
  await chat.until(() => chat.streamed());
  const waiting = await other.send("hi");
  await other.until(() => other.of("turn").some(({ turn }) => turn.activity?.includes("budget")));
  releasedFirst = true;
  slow.release();
  await other.answered(waiting);
  expect(other.replies()).toEqual([["complete", "In turn."]]);
});

test("a request's cap covers the tasks that it files; the asker is told, and a message resumes the work", async ({
  launch,
  model,
}) => {
  const hub = await launch({ provider: thirtyCents(model) });
  await hub.api.put("/api/budgets/org", { perRequestUsd: 1 });
  await createProject(hub.api);
  const look = callsTool("list_tasks", {}, inFull);
  model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Work" }, inFull), says("Filed.")]);
  model.script("captain", [look, look, finishes()]);
  const chat = await hub.openChat();
  await chat.ask("Do it");
  expect((await chat.waitFor("WEB-1 is paused")).text).toContain("budget for one request");

  await (await openRun(hub.api, "WEB-1")).send("Carry on.");
  await chat.waitFor("WEB-1 completed");
  expect((await hub.api.get("/api/tasks/WEB-1")).costMicros).toBeGreaterThanOrEqual(600_000);
});

test.for(["stopped", "without usage"])(
  "a call that ends %s is charged an estimate that errs high",
  async (how, { hub }) => {
    const words = "word ".repeat(300);
    hub.model.script("ceo", [says([words, "more"], how === "stopped" ? { holdUntil: forever } : { usage: null })]);
    const chat = await hub.openChat();
    const message = await chat.send("hi");
    await chat.until(() => chat.streamed());
    if (how === "stopped") await chat.stop();
    await chat.answered(message);

    const [charge, ...others] = await hub.store.read.charge.findMany();
    const real = hub.model.requests[0].usage;
    expect([charge.estimated, others, await hub.store.read.reservation.count()]).toEqual([true, [], 0]);
    expect(charge.input).toBeGreaterThanOrEqual(real.input);
    expect(charge.output).toBeGreaterThanOrEqual(real.output);
  },
);

test("agents that file tasks for each other without end are stopped by the limits on hops and tasks, on a free model too", async ({
  launch,
  model,
  onTestFinished,
}) => {
  const { tasks } = limits.request;
  limits.request.tasks = 10;
  onTestFinished(() => Object.assign(limits.request, { tasks }));
  const hub = await launch({ provider: model.provider("openai-compatible", { price: { input: 0, output: 0 } }) });
  await createProject(hub.api);
  model.otherwise = ({ results: [result = ""] }) =>
    /^Filed|the limit/.test(result) ? finishes(result) : callsTool("create_task", { title: "Your turn" });
  await fileTask(hub.api);
  // Each parent files again when it wakes, until the request may file no more.
  await taskReaches(hub.api, "WEB-1", "done");
  expect((await hub.api.get("/api/tasks")).items.length).toBeLessThanOrEqual(10);
  expect(model.requests.some(({ results }) => results[0]?.includes("6 times, which is the limit"))).toBe(true);
});

test("one request can file 50 tasks and no more", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.script("captain", [callsTool("block_task", { reason: "Wait." })]);
  await fileTask(hub.api);
  const filing = { name: "create_task", input: { project: "WEB", title: "More", dependsOn: ["WEB-1"] } };
  hub.model.script("ceo", [{ calls: Array(51).fill(filing) }, says("Filed.")]);
  const chat = await hub.openChat();
  await chat.ask("File many");
  expect([chat.receipts().length, chat.results().at(-1).text]).toEqual([
    50,
    expect.stringContaining("50 tasks, which is the limit"),
  ]);
});

test("whatever is admitted fits every budget at its worst", () => {
  const money = fc.integer({ min: 0, max: 3_000_000 });
  const standing = fc.record({
    unit: fc.constantFrom("usd", "tokens"),
    limit: money,
    spent: money.map((micros) => micros >> 2),
    held: fc.oneof(fc.constant(0), money),
  });
  const rate = fc.integer({ min: 0, max: 200_000_000 });
  const call = fc.record({ inputTokens: fc.nat(50_000), outputTokens: fc.integer({ min: 1, max: 32_000 }) });
  fc.assert(
    fc.property(
      call,
      rate,
      rate,
      fc.array(standing, { minLength: 1, maxLength: 2 }),
      (asked, input, output, standings) => {
        const rates = uncached(input, output);
        const admission = admit(asked, rates, standings);
        if (admission.verdict === "wait") expect(standings.some((each) => each.held > 0)).toBe(true);
        if (admission.verdict !== "go") return;
        expect(admission.micros).toBe(costOf(uncached(asked.inputTokens, admission.outputTokens), rates));
        expect(admission.outputTokens).toBeGreaterThanOrEqual(Math.min(1000, asked.outputTokens));
        for (const each of standings)
          expect(
            each.unit === "usd" ? admission.micros : asked.inputTokens + admission.outputTokens,
          ).toBeLessThanOrEqual(Math.max(0, each.limit - each.spent - each.held));
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test("a long stream stays affordable under a small request cap", async ({ hub }) => {
  hub.model.otherwise = says("Noted.");
  const chat = await hub.openChat();
  for (let turn = 0; turn < 4; turn++) await chat.ask("words ".repeat(16_000));
  await hub.api.put("/api/budgets/org", { perRequestUsd: 1 });
  expect(await chat.ask("hi")).toBe("done");
});

test("a charge that could not be written is written before the next call", async ({ store }) => {
  let failing = false;
  const meter = new Meter({
    ...store,
    write: (work) => (failing ? Promise.reject(new Error("disk full")) : store.write(work)),
  });
  const scopes = { projectId: "p", agentId: "a", requestId: "r", conversationId: "c" };
  const reserve = () =>
    meter.reserve(
      { model: "m", price: { input: 1, output: 1 }, inputTokens: 9, outputTokens: 9, scopes },
      AbortSignal.timeout(5000),
    );
  const hold = await reserve();
  failing = true;
  await expect(hold.settle({ tokens: uncached(3, 4), estimated: false })).rejects.toThrow("disk full");
  failing = false;
  await (await reserve()).settle(null);
  expect([await store.read.charge.findMany(), await store.read.reservation.count()]).toMatchObject([
    [{ costMicros: 7n }],
    0,
  ]);
});
