import { expect, onTestFinished } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { outagePausesMs } from "../../src/tasks/outages.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, refuses, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, historyOf, rejects, runs, taskReaches, writes } from "../support/work.ts";

function narrowWindow(to) {
  const before = { ...limits.window };
  Object.assign(limits.window, to);
  onTestFinished(() => Object.assign(limits.window, before));
}

test("a window that has used its steps waits for the person, even across a restart, and Resume opens a fresh one", async ({
  launch,
  model,
}) => {
  narrowWindow({ steps: 4 });
  const first = await launch();
  await createProject(first.api);
  model.script("captain", [writes("a", "1"), writes("a", "2"), says(["Working", "…"], { holdUntil: forever })]);
  model.otherwise = () => writes("a", `${model.requests.length}`);
  await fileTask(first.api);
  await model.waitForRequests(3);
  const hub = await launch();
  expect((await taskReaches(hub.api, "WEB-1", "paused")).note).toContain("its window of 4 steps");
  expect(model.requests).toHaveLength(5);

  model.script("captain", [writes("a", "x"), writes("a", "y"), writes("a", "z"), finishes()]);
  await hub.api.post("/api/tasks/WEB-1/resume");
  await taskReaches(hub.api, "WEB-1", "done");
});

/** Each model call takes more than a whole window, by the hub's own clock. */
function takesHours(model, reply) {
  const now = performance.now.bind(performance);
  let ahead = 0;
  performance.now = () => now() + ahead;
  onTestFinished(() => delete performance.now);
  model.otherwise = () => {
    ahead += limits.window.ms + 1;
    return reply(model.requests.length);
  };
}

test("a window that ran out of time with progress renews itself three times", async ({ hub }) => {
  await createProject(hub.api);
  takesHours(hub.model, (n) => writes("a", `${n}`));
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "paused")).note).toContain("window of 2 hours and all 3 renewals");
  expect(hub.model.requests).toHaveLength(4);
});

test("a window with nothing new to show does not renew", async ({ hub }) => {
  await createProject(hub.api);
  takesHours(hub.model, () => callsTool("list_tasks"));
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "paused")).note).toContain("2 hours with nothing new");
  expect(hub.model.requests).toHaveLength(2);
});

test("the same failing call over and over blocks the task with its error, unless the files change between tries", async ({
  hub,
}) => {
  await createProject(hub.api);
  const fails = runs("cat missing");
  hub.model.script("WEB-1", [...[1, 2, 3, 4, 5, 6].flatMap((n) => [fails, writes("a", `${n}`)]), finishes()]);
  await fileTask(hub.api);
  await taskReaches(hub.api, "WEB-1", "done");

  hub.model.otherwise = fails;
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-2", "blocked")).note).toMatch(/failed 5 times.*cat missing.*No such file/s);
  expect(hub.model.requests).toHaveLength(13 + 5);
});

test("two turns in a row with nothing new end with the person", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  hub.model.script("captain", [writes("a", "1")]);
  hub.model.otherwise = finishes("It is fine as it is.");
  hub.model.reviews = rejects("No.");
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "blocked")).note).toMatch(
    /2 times in a row with nothing new.*fine as it is/,
  );
  expect(hub.model.requestsOf("qa")).toHaveLength(2);
});

test("a long outage is sat out with growing pauses, by author and reviewer alike, and only one that never ends blocks", async ({
  hub,
}) => {
  const usual = outagePausesMs.splice(0, 4, 10, 20, 30);
  onTestFinished(() => outagePausesMs.splice(0, 3, ...usual));
  const down = refuses(529, "Overloaded", { headers: { "retry-after": "0" } });
  await createProject(hub.api, "WEB", "software");
  hub.model.script("WEB-1", [writes("a", "1"), ...Array(13).fill(down), finishes()]);
  hub.model.script("review WEB-1", Array(6).fill(down));
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "done")).runs).toHaveLength(2);
  const pauses = (await historyOf(hub.api, "WEB-1")).filter(({ status }) => status === "paused");
  expect(pauses.map(({ text }) => text)).toEqual(Array(3).fill(expect.stringContaining("tries again by itself")));

  hub.model.otherwise = down;
  const before = hub.model.requests.length;
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-2", "blocked")).note).toContain("Overloaded");
  expect(hub.model.requests.length - before).toBe(4 * 6);
});
