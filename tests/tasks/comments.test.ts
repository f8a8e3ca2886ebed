import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import { sampleKey } from "../support/rooms.ts";
import {
  blocks,
  comment,
  createProject,
  fileTask,
  finishes,
  historyOf,
  readFile,
  runs,
  taskReaches,
  taskWhen,
  writes,
} from "../support/work.ts";

const works = () => says(["Working", "…"], { holdUntil: forever });
const hasSaid = (api, key, words) =>
  taskWhen(api, key, async () => (await historyOf(api, key)).some(({ text }) => text.includes(words)));

test("a comment steers a running task, once however often it is sent, and keeps no key", async ({ hub }) => {
  await createProject(hub.api);
  const pause = held(["All", " done."], finishes());
  hub.model.script("captain", [pause.reply, finishes("Blue.")]);
  await fileTask(hub.api);
  await hub.model.waitForRequests(1);
  for (const _ of [1, 2]) await comment(hub.api, "WEB-1", `Make it blue, with ${sampleKey}`, { clientId: "one" });
  await expect(comment(await hub.addPerson("viewer", ["WEB"]), "WEB-1", "No")).rejects.toThrow("403");
  await expect(comment(await hub.addPerson("member"), "WEB-1", "No")).rejects.toThrow("404");
  pause.release();

  expect((await taskReaches(hub.api, "WEB-1", "done")).note).toBe("Blue.");
  const history = await historyOf(hub.api, "WEB-1");
  expect(history.filter(({ kind }) => kind === "comment")).toHaveLength(1);
  expect(hub.model.requests[1].heard).toContain("Make it blue");
  expect(JSON.stringify([history, hub.model.requests[1].raw])).not.toContain(sampleKey);
});

test("a comment on a task that has not started waits for it, and its files are the project's from then on", async ({
  hub,
}) => {
  await createProject(hub.api);
  await fileTask(hub.api, "Later", { status: "backlog" });
  const body = new FormData();
  body.append("file", new Blob(["Rye, 4.50"]), "prices.txt");
  const file = await (
    await fetch(`${hub.api.url}/api/files`, { method: "POST", headers: hub.api.headers, body })
  ).json();
  await comment(hub.api, "WEB-1", "Use these", { attachments: [file.id] });
  expect(await (await hub.addPerson("viewer", ["WEB"])).get(`/api/files/${file.id}`)).toBe("Rye, 4.50");

  hub.model.script("captain", [
    ({ heard }) => callsTool("read_file", { path: /\/var\S+prices\.txt/.exec(heard)[0] }),
    ({ results }) => finishes(results[0]),
  ]);
  await hub.api.post("/api/tasks/WEB-1/start");
  expect((await taskReaches(hub.api, "WEB-1", "done")).note).toBe("Rye, 4.50");
});

test("a mention brings that agent in to look at the work, and its answer reaches the author", async ({ hub }) => {
  await createProject(hub.api, "WEB", "software");
  const pause = held(["All", " done."], finishes());
  hub.model.script("engineer", [writes("sign", "red"), pause.reply, finishes()]);
  hub.model.script("designer", [
    runs("cat sign; echo mine > sign"),
    ({ results }) => says(`I see ${results[0].slice(0, 3)}. Too loud.`),
  ]);
  await fileTask(hub.api, "Paint", { assignee: "engineer" });
  await hub.model.waitForRequests(2);
  await comment(hub.api, "WEB-1", "@designer what do you think? Not `@qa`.");
  await hasSaid(hub.api, "WEB-1", "I see red. Too loud.");
  pause.release();

  const task = await taskReaches(hub.api, "WEB-1", "done");
  expect(task.runs.map(({ agent, role }) => `${agent} ${role}`)).toEqual([
    "engineer work",
    "designer consult",
    "qa review",
  ]);
  expect(hub.model.requestsOf("engineer")[2].heard).toMatch(/From @designer.*Too loud/s);
  expect(await readFile(hub.api, "sign")).toBe("red");
});

test("agents that mention each other are woken up to the hop limit, never by themselves, and a person starts a new count", async ({
  hub,
}) => {
  await createProject(hub.api, "WEB", "software");
  hub.model.otherwise = says("Over to @engineer and @designer.");
  await fileTask(hub.api, "Later", { status: "backlog" });
  const refusals = async () =>
    (await historyOf(hub.api, "WEB-1")).filter(({ text }) => text.startsWith("Nobody was woken")).length;
  for (const round of [1, 2]) {
    await comment(hub.api, "WEB-1", "@engineer thoughts?");
    await taskWhen(hub.api, "WEB-1", async () => (await refusals()) === round);
    expect(hub.model.requests).toHaveLength(7 * round);
  }
  expect(hub.model.requests.slice(0, 3).map(({ agent }) => agent)).toEqual(["engineer", "designer", "engineer"]);
});

test.for(["retry", "reassign", "reopen"])(
  "%s gives a new run the files of the last one, on the same branch",
  async (way, { hub }) => {
    await createProject(hub.api, "WEB", "software");
    hub.model.script("WEB-1", [
      writes("a", "kept"),
      way === "retry" ? blocks("Lost.") : works(),
      runs("cat a"),
      ({ results }) => finishes(results[0]),
    ]);
    await fileTask(hub.api);
    await hub.model.waitForRequests(2);
    if (way === "retry") await taskReaches(hub.api, "WEB-1", "blocked");
    if (way === "reopen") await hub.api.post("/api/tasks/WEB-1/cancel");
    await (way === "reassign"
      ? hub.api.patch("/api/tasks/WEB-1", { assignee: "engineer" })
      : hub.api.post(`/api/tasks/WEB-1/${way}`));

    const task = await taskReaches(hub.api, "WEB-1", "done");
    expect(task.note).toBe("kept\n[Exit code 0]");
    expect(task.runs.map(({ agent }) => agent)).toEqual(["captain", way === "reassign" ? "engineer" : "captain", "qa"]);
    expect(hub.model.requests[2].messages).toHaveLength(1);
    expect(await readFile(hub.api, "a", "task/WEB-1")).toBe("kept");
  },
);

test("a new description reaches the agent at work, and of two edits from one text the second is refused", async ({
  hub,
}) => {
  await createProject(hub.api);
  const pause = held(["All", " done."], finishes());
  hub.model.script("captain", [pause.reply, finishes()]);
  await fileTask(hub.api, "Paint", { description: "Red." });
  await hub.model.waitForRequests(1);
  const edit = (description, was = { description: "Red." }) => hub.api.patch("/api/tasks/WEB-1", { description, was });
  await edit("Blue.");
  await expect(edit("Green.")).rejects.toThrow(/409.*description of WEB-1 was changed meanwhile/);
  await expect(edit("Green.", {})).rejects.toThrow(/400.*was\.description/);
  pause.release();

  expect((await taskReaches(hub.api, "WEB-1", "done")).description).toBe("Blue.");
  expect(hub.model.requests[1].heard).toContain("It now reads:\n\nBlue.");
  expect((await historyOf(hub.api, "WEB-1"))[0]).toMatchObject({ before: "Red.", author: { kind: "person" } });
});
