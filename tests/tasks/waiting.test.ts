import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import {
  blocks,
  comment,
  createProject,
  fileTask,
  finishes,
  rejects,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";

const works = () => says(["Working", "…"], { holdUntil: forever });
const noteOf = async (api, key) => (await api.get(`/api/tasks/${key}`)).note;

test("a parent says which subtask holds it up, and so do those behind it", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.otherwise = finishes();
  await fileTask(hub.api, "Whole", { status: "backlog" });
  await fileTask(hub.api, "Part", { parent: "WEB-1", status: "backlog" });
  await fileTask(hub.api, "Next", { dependsOn: ["WEB-1"] });
  await hub.api.post("/api/tasks/WEB-1/start");
  await taskReaches(hub.api, "WEB-1", "subtasks");
  for (const key of ["WEB-1", "WEB-3"])
    expect(await noteOf(hub.api, key)).toBe("It is held up by WEB-2, which is in the backlog.");
  await hub.api.post("/api/tasks/WEB-2/start");
  await taskReaches(hub.api, "WEB-3", "done");
});

test("work that is sent back says so if what it waited for has been cancelled meanwhile", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  await resultsOfRun(hub, []);
  const verdict = held(["Not", " yet."], rejects("No."));
  hub.model.script("WEB-2", [finishes()]);
  hub.model.script("review WEB-2", [verdict.reply]);
  hub.model.otherwise = works();
  await fileTask(hub.api, "Next", { dependsOn: ["WEB-1"] });
  await hub.model.waitForRequests(4);
  for (const action of ["reopen", "cancel"]) await hub.api.post(`/api/tasks/WEB-1/${action}`);
  verdict.release();
  expect((await taskReaches(hub.api, "WEB-2", "todo", "blocked")).note).toContain("WEB-1, which was cancelled");
});

test.for(["resume", "comment"])(
  "a task that had begun waits for a dependency added later, and then has its work (%s)",
  async (way, { hub }) => {
    await createProject(hub.api);
    hub.model.script("WEB-1", [
      writes("a", "mine\n"),
      blocks("I need b."),
      runs("cat a b"),
      ({ results }) => finishes(results[0]),
    ]);
    hub.model.script("WEB-2", [writes("b", "theirs\n"), finishes()]);
    await fileTask(hub.api);
    await fileTask(hub.api, "Make b", { status: "backlog" });
    await taskReaches(hub.api, "WEB-1", "blocked");
    await hub.api.patch("/api/tasks/WEB-1", { addDependencies: ["WEB-2"] });
    await (way === "resume" ? hub.api.post("/api/tasks/WEB-1/resume") : comment(hub.api, "WEB-1", "It is coming."));
    expect((await hub.api.get("/api/tasks/WEB-1")).status).toBe("todo");
    await hub.api.post("/api/tasks/WEB-2/start");
    expect((await taskReaches(hub.api, "WEB-1", "done")).note).toBe("mine\ntheirs\n[Exit code 0]");
  },
);

test.for(["resume", "comment"])(
  "subtasks that were stopped with their parent go on with it (%s)",
  async (way, { hub }) => {
    await createProject(hub.api);
    hub.model.script("WEB-1", [callsTool("create_task", { title: "Part" }), works()]);
    hub.model.script("WEB-2", [works()]);
    hub.model.otherwise = finishes();
    await fileTask(hub.api);
    await hub.model.waitForRequests(3);
    await hub.api.post("/api/tasks/WEB-1/stop");
    await (way === "resume" ? hub.api.post("/api/tasks/WEB-1/resume") : comment(hub.api, "WEB-1", "Go on."));
    expect((await hub.api.get("/api/tasks/WEB-2")).status).not.toBe("paused");
    await taskReaches(hub.api, "WEB-1", "done");
  },
);

test("Stop reaches the subtasks of a subtask that is blocked", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.script("WEB-1", [callsTool("create_task", { title: "Part" }), finishes()]);
  hub.model.script("WEB-2", [callsTool("create_task", { title: "Bit" }), blocks("Which?")]);
  hub.model.otherwise = works();
  await fileTask(hub.api);
  await hub.model.waitForRequests(5);
  await taskReaches(hub.api, "WEB-2", "blocked");
  await hub.api.post("/api/tasks/WEB-1/stop");
  expect((await hub.api.get("/api/tasks")).items.map(({ status }) => status)).toEqual(["paused", "blocked", "paused"]);
  await hub.api.post("/api/tasks/WEB-1/resume");
  await taskReaches(hub.api, "WEB-3", "running");
});

test("an agent that is gone or disabled is given no new run", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  hub.model.otherwise = finishes();
  await fileTask(hub.api, "Now", { assignee: "designer" });
  await fileTask(hub.api, "Later", { assignee: "engineer", status: "backlog" });
  await taskReaches(hub.api, "WEB-1", "done");
  await hub.api.call("DELETE", "/api/projects/WEB/agents/designer");
  await hub.api.patch("/api/projects/WEB/agents/engineer", { enabled: false });
  await hub.api.post("/api/tasks/WEB-1/reopen");
  await hub.api.post("/api/tasks/WEB-2/start");
  expect((await taskReaches(hub.api, "WEB-1", "done")).assignee).toBe("captain");
  expect((await taskReaches(hub.api, "WEB-2", "blocked", "done")).note).toMatch(/@engineer is disabled/);
});

test.for([
  ["10,000 tasks behind one", 10_000, 0],
  ["a chain of 1,000", 1000, 1],
])("%s hear of it in a few statements", { timeout: 120_000 }, async ([, count, isChain], { hub }) => {
  await createProject(hub.api);
  hub.model.otherwise = works();
  await fileTask(hub.api);
  await hub.model.waitForRequests(1);
  await hub.store.write(async ({ db }) => {
    const copied =
      '"projectId", "title", "description", "assigneeId", "author", "actorId", "requestId", "hop", "updatedAt"';
    await db.$executeRawUnsafe(`
      WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n <= ${count})
      INSERT INTO "Task" ("id", "key", "number", "status", ${copied})
      SELECT 'task' || (100000 + n), 'WEB-' || n, n, 'todo', ${copied} FROM numbers, (SELECT * FROM "Task" LIMIT 1)`);
    await db.$executeRawUnsafe(`
      INSERT INTO "Dependency" ("dependantId", "prerequisiteId") SELECT t."id", a."id" FROM "Task" t CROSS JOIN "Task" a
      WHERE t."number" > 1 AND a."key" = 'WEB-' || ${isChain ? '(t."number" - 1)' : 1}`);
  });

  const last = `WEB-${count + 1}`;
  for (const [action, note] of [
    ["stop", /WEB-1, which is paused/],
    ["cancel", /WEB-1, which was cancelled|WEB-2, which is blocked/],
    ["reopen", /^null$/],
  ]) {
    const before = process.cpuUsage();
    await hub.api.post(`/api/tasks/WEB-1/${action}`);
    expect(process.cpuUsage(before).user / 1000, `milliseconds to ${action}`).toBeLessThan(3000);
    expect(String(await noteOf(hub.api, last))).toMatch(note);
  }
});
