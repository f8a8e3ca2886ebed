import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, forever, held, says } from "../support/model/replies.ts";
import {
  blocks,
  comment,
  createProject,
  fileTask,
  finishes,
  readFile,
  runs,
  taskReaches,
  taskWhen,
  writes,
} from "../support/work.ts";

const subtask = (title, assignee, dependsOn?): [string, object] => ["create_task", { title, assignee, dependsOn }];
const works = () => says(["Working", "…"], { holdUntil: forever });

async function askFor(hub, assignee?) {
  await createProject(hub.api, "WEB", "software");
  hub.model.script("ceo", [
    callsTool("create_task", { project: "WEB", title: "Open the shop", assignee }),
    says("Filed."),
  ]);
  const chat = await hub.openChat();
  await chat.ask("Open the shop");
  return chat;
}

test.for([
  ["by finishing", finishes("Planned.")],
  ["by falling silent", says("I will wait for the team.")],
])(
  "a Captain that splits a goal waits %s, wakes once with all the work, and the person gets one receipt",
  async ([, waits], { hub }) => {
    const [left, right] = [
      held(["Nearly", "."], finishes("Page done.")),
      held(["Nearly", "."], finishes("Logo done.")),
    ];
    hub.model.script("WEB-1", [
      writes("plan", "mine\n"),
      callsTools(
        subtask("Page", "engineer"),
        subtask("Logo", "designer"),
        subtask("Join", "engineer", ["WEB-2", "WEB-3"]),
      ),
      waits,
      runs("cat plan joined"),
      finishes("The shop is open."),
    ]);
    hub.model.script("WEB-2", [writes("page", "page\n"), left.reply]);
    hub.model.script("WEB-3", [writes("logo", "logo\n"), right.reply]);
    hub.model.script("WEB-4", [runs("cat page logo > joined"), finishes()]);
    const chat = await askFor(hub);

    await hub.model.waitForRequests(9);
    const parent = await taskReaches(hub.api, "WEB-1", "subtasks");
    expect(parent.children.map(({ status }) => status)).toEqual(["running", "running", "todo"]);
    expect(await hub.store.read.turn.count({ where: { status: "running", conversationId: parent.runId } })).toBe(0);
    left.release();
    right.release();
    await chat.waitFor("WEB-1 completed");

    expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-1 completed"]);
    const captain = hub.model.requestsOf("captain");
    expect(captain).toHaveLength(5);
    expect(captain[3].heard).toContain("WEB-3 [done] Logo: Logo done.");
    expect(captain[4].results[0]).toBe("mine\npage\nlogo\n[Exit code 0]");
    const done = await hub.api.get("/api/tasks/WEB-1");
    expect(done.origin).toEqual({ conversationId: chat.id, title: "CEO" });
    const ceoMicros = hub.model
      .requestsOf("ceo")
      .reduce((sum, { usage }) => sum + 3 * usage.input + 15 * usage.output, 0);
    expect(done.totalCostMicros).toBe((await hub.api.get("/api/usage")).costMicros - ceoMicros);
    expect((await (await hub.addPerson("admin")).get("/api/tasks/WEB-1")).origin).toBe(null);
  },
);

test("a small job is handed on whole, and a small follow-up goes straight to its last author", async ({ hub }) => {
  hub.model.script("captain", [callsTool("update_task", { key: "WEB-1", assignee: "designer" })]);
  hub.model.script("designer", [
    writes("sign", "red"),
    finishes("Painted."),
    runs("cat sign"),
    writes("sign", "blue"),
    finishes("Blue now."),
  ]);
  const chat = await askFor(hub);
  await chat.waitFor("WEB-1 completed");
  hub.model.script("ceo", [callsTool("message_task", { key: "WEB-1", text: "Make it blue" }), says("Passed on.")]);
  await chat.ask("Blue, please");
  await taskWhen(hub.api, "WEB-1", ({ note }) => note === "Blue now.");

  expect((await hub.api.get("/api/tasks")).items).toHaveLength(1);
  expect(hub.model.requestsOf("captain")).toHaveLength(1);
  expect(hub.model.requestsOf("designer")[2].heard).toMatch(/Painted\..*Make it blue/s);
  expect(await readFile(hub.api, "sign")).toBe("blue");
});

test("agents that hand a task back and forth are stopped by the hop limit", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  hub.model.otherwise = ({ agent, results }) =>
    results.length > 0
      ? blocks(results[0])
      : callsTool("update_task", { key: "WEB-1", assignee: agent === "captain" ? "qa" : "captain" });
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-1", "blocked")).note).toContain("6 times, which is the limit");
});

test("those behind a blocked or cancelled task say so, and go on when it does", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.script("WEB-1", [blocks("Which colour?")]);
  hub.model.otherwise = finishes();
  await fileTask(hub.api);
  for (const key of ["WEB-1", "WEB-2"]) await fileTask(hub.api, "Next", { dependsOn: [key] });
  await taskReaches(hub.api, "WEB-1", "blocked");
  const notes = async () =>
    (await hub.api.get("/api/tasks")).items.slice(0, 2).map(({ status, note }) => `${status}: ${note}`);
  expect(await notes()).toEqual(Array(2).fill("todo: It is held up by WEB-1, which is blocked."));

  await hub.api.post("/api/tasks/WEB-1/cancel");
  expect(await notes()).toEqual([
    "todo: It is held up by WEB-2, which is blocked.",
    "blocked: It waits for WEB-1, which was cancelled. Reopen that, or resume this without it.",
  ]);
  await hub.api.post("/api/tasks/WEB-1/reopen");
  await taskReaches(hub.api, "WEB-3", "done");
  expect((await hub.api.get("/api/tasks/WEB-1")).status).toBe("done");
});

test("a task behind a cancelled one can be resumed without it", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.otherwise = finishes();
  await fileTask(hub.api, "Later", { status: "backlog" });
  expect((await fileTask(hub.api, "Next", { dependsOn: ["WEB-1"] })).note).toContain("WEB-1, which is in the backlog");
  await hub.api.post("/api/tasks/WEB-1/cancel");
  await hub.api.post("/api/tasks/WEB-2/resume");
  expect((await taskReaches(hub.api, "WEB-2", "done")).dependsOn).toEqual([]);
});

test("a circle of waiting is refused by name, through subtasks too, and nothing of the change is kept", async ({
  hub,
}) => {
  await createProject(hub.api);
  await fileTask(hub.api, "One", { status: "backlog" });
  await fileTask(hub.api, "Two", { dependsOn: ["WEB-1"] });
  await fileTask(hub.api, "Three", { dependsOn: ["WEB-2"] });
  const waitFor = (key) => hub.api.patch("/api/tasks/WEB-1", { priority: "high", addDependencies: [key] });
  await expect(waitFor("WEB-3")).rejects.toThrow(/400.*WEB-1 waits for WEB-3 waits for WEB-2 waits for WEB-1/);
  await expect(waitFor("WEB-1")).rejects.toThrow(/400.*circle/);
  await expect(fileTask(hub.api, "Part", { parent: "WEB-1", dependsOn: ["WEB-2"] })).rejects.toThrow(/400.*circle/);
  expect(await hub.api.get("/api/tasks/WEB-1")).toMatchObject({ priority: "normal", dependsOn: [], children: [] });
});

test("Stop, Resume and Cancel on a parent reach its subtasks, and a blocked subtask reaches the person", async ({
  hub,
}) => {
  hub.model.script("WEB-1", [
    callsTools(subtask("Page", "engineer"), subtask("Logo", "designer", ["WEB-2"])),
    finishes(),
  ]);
  hub.model.script("WEB-2", [works(), blocks("Which font?")]);
  const chat = await askFor(hub);
  await taskReaches(hub.api, "WEB-1", "subtasks");
  await hub.model.waitForRequests(5);
  const statuses = async () => (await hub.api.get("/api/tasks")).items.map(({ status }) => status);
  await hub.api.post("/api/tasks/WEB-1/stop");
  expect(await statuses()).toEqual(["paused", "paused", "paused"]);
  await hub.api.post("/api/tasks/WEB-1/resume");
  await chat.waitFor("WEB-2 blocked");
  expect(await statuses()).toEqual(["todo", "blocked", "running"]);
  await hub.api.post("/api/tasks/WEB-1/cancel");
  expect(await statuses()).toEqual(["cancelled", "cancelled", "cancelled"]);
  expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-2 blocked - needs you"]);
});

test("a run has no say over other tasks, and cannot take one off hold", async ({ hub }) => {
  await createProject(hub.api);
  hub.model.script("WEB-1", [blocks("Which colour?")]);
  await fileTask(hub.api);
  await taskReaches(hub.api, "WEB-1", "blocked");
  hub.model.script("WEB-2", [
    callsTool("update_task", { key: "WEB-1", action: "resume" }),
    callsTool("message_task", { key: "WEB-1", text: "Go on" }),
    finishes(),
  ]);
  await fileTask(hub.api);
  await taskReaches(hub.api, "WEB-2", "done");
  expect(hub.model.requests[2].results[0]).toContain("From a run you can only");
  expect((await hub.api.get("/api/tasks/WEB-1")).status).toBe("blocked");

  hub.model.script("WEB-1", [finishes()]);
  await comment(hub.api, "WEB-1", "Blue");
  await taskReaches(hub.api, "WEB-1", "done");
  expect(hub.model.requests.at(-1).heard).toMatch(/Blue.*Go on/s);
});
