import fc from "fast-check";
import { expect, vi } from "vitest";
import { addDays, dayIn, nextStartOf, startOf } from "../../src/meter/calendar.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, taskReaches } from "../support/work.ts";
import { inFull, streamWith, thirtyCents } from "./support.ts";

async function team(launch, model) {
  const hub = await launch({ provider: thirtyCents(model) });
  await createProject(hub.api, "WEB", "software");
  model.otherwise = says("Yes.", inFull);
  return hub;
}

test("chat counts against its agent and that agent's project, and the CEO's against HQ", async ({ launch, model }) => {
  const hub = await team(launch, model);
  await hub.api.put("/api/budgets/projects/WEB", { weeklyUsd: 1 });
  await hub.api.put("/api/budgets/projects/WEB/agents/qa", { dailyUsd: 0.3 });
  await hub.api.put("/api/budgets/projects/HQ", { monthlyUsd: 0.3 });
  const [ceo, qa, engineer] = [await hub.openChat(), await streamWith(hub, "qa"), await streamWith(hub, "engineer")];
  const answers = [];
  for (const chat of [ceo, qa, qa, engineer, engineer, engineer, ceo]) answers.push(await chat.ask("hi"));

  expect(answers).toEqual(["done", "done", "failed", "done", "done", "failed", "failed"]);
  expect(
    [qa, engineer, ceo].map((chat) => chat.entries.findLast(({ notice }) => notice?.code === "budget_spent").text),
  ).toEqual([
    expect.stringMatching(/^WEB\/qa's daily budget has no room.*\$0.30 of \$0.30/),
    expect.stringMatching(/^WEB's weekly budget has no room.*\$0.90 of \$1.00/),
    expect.stringMatching(/^HQ's monthly budget/),
  ]);
  expect(await hub.api.put("/api/budgets/projects/WEB", { weeklyUsd: null })).toEqual({});
  expect(await engineer.ask("hi")).toBe("done");
});

test("a token budget holds on a free model, and shrinks the output limit to what is left", async ({
  launch,
  model,
}) => {
  const hub = await launch({ provider: model.provider("openai-compatible", { price: { input: 0, output: 0 } }) });
  await createProject(hub.api);
  await hub.api.put("/api/budgets/projects/WEB", { dailyTokens: 60_000, dailyUsd: 5 });
  model.otherwise = ({ maxOutputTokens, inputTokens }) =>
    callsTool("list_tasks", {}, { usage: { input: inputTokens, output: maxOutputTokens } });
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "paused")).note).toMatch(
    /WEB's daily token budget.* of 60,000 tokens are used/,
  );
  const { input, output } = (await hub.api.get("/api/usage")).tokens;
  expect(input + output).toBeLessThanOrEqual(60_000);
  expect(model.requests.at(-1).maxOutputTokens).toBeLessThan(16_000);
});

test("a day's and a week's budgets start afresh at midnight in the org's time zone", async ({
  launch,
  model,
  onTestFinished,
}) => {
  // A Sunday, 23:30 in Tokyo.
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-03-07T14:30:00Z") });
  onTestFinished(() => vi.useRealTimers());
  const hub = await team(launch, model);
  await hub.api.patch("/api/org", { timeZone: "Asia/Tokyo" });
  await hub.api.put("/api/budgets/org", { dailyUsd: 0.3, weeklyUsd: 0.6 });
  const chat = await hub.openChat();
  const askAt = (time) => vi.setSystemTime(new Date(time)) && chat.ask("hi");

  const times = ["07T14:30", "07T14:59", "07T15:00", "08T14:59", "08T15:00", "09T15:00", "14T15:00"];
  const answers = [];
  for (const time of times) answers.push(await askAt(`2027-03-${time}:00Z`));
  expect(answers).toEqual(["done", "failed", "done", "failed", "done", "failed", "done"]);
  expect(chat.notices().at(-1)).toMatch(/weekly budget.*afresh on 2027-03-15/);
});

test("periods follow one another with no gap, in any zone", () => {
  const date = fc.date({ min: new Date("2020-01-01"), max: new Date("2040-01-01"), noInvalidDate: true });
  const zone = fc.constantFrom("UTC", "Europe/Berlin", "Asia/Kathmandu", "Pacific/Kiritimati", "America/St_Johns");
  fc.assert(
    fc.property(date, zone, fc.constantFrom("day", "week", "month"), (at, timeZone, period) => {
      const day = dayIn(timeZone, at);
      const [start, next] = [startOf(period, day), nextStartOf(period, day)];
      expect([start <= day, day < next, startOf(period, addDays(next, -1))]).toEqual([true, true, start]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a bad limit or zone is refused by field, only an admin sets one, and a member sees only their projects'", async ({
  hub,
}) => {
  await createProject(hub.api);
  await createProject(hub.api, "OPS");
  for (const body of [
    { dailyUsd: -1 },
    { weeklyUsd: "5" },
    { dailyTokens: 1.5 },
    { monthlyTokens: 1e20 },
    { yearlyUsd: 1 },
  ])
    await expect(hub.api.put("/api/budgets/projects/WEB", body)).rejects.toThrow(
      new RegExp(`400.*${Object.keys(body)}`),
    );
  await expect(hub.api.put("/api/budgets/org", { monthlyUsd: null })).rejects.toThrow(/400.*monthlyUsd/);
  await expect(hub.api.patch("/api/org", { timeZone: "Mars/Olympus" })).rejects.toThrow(/400.*timeZone/);
  await expect(hub.api.put("/api/budgets/projects/WEB/agents/baker", {})).rejects.toThrow("404");

  for (const key of ["WEB", "OPS"]) await hub.api.put(`/api/budgets/projects/${key}`, { dailyUsd: 1 });
  const member = await hub.addPerson("member", ["WEB"]);
  await expect(member.put("/api/budgets/projects/WEB", { dailyUsd: 9 })).rejects.toThrow("403");
  await expect(member.patch("/api/org", { paused: true })).rejects.toThrow("403");
  expect((await member.get("/api/budgets")).items.map(({ name }) => name)).toEqual([
    "The monthly budget",
    "WEB's daily budget",
  ]);
});
