import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { appendEntries, notice } from "../../src/chat/entries.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, forever, held, refuses, says } from "../support/model/replies.ts";
import {
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";

const mainLog = (dataDir) => {
  const [repository] = readdirSync(join(dataDir, "repositories"));
  return execFileSync("git", ["-C", join(dataDir, "repositories", repository), "log", "--format=%an: %s", "main"], {
    encoding: "utf8",
  })
    .trim()
    .split("\n");
};

async function askFor(hub, replies) {
  await createProject(hub.api);
  hub.model.script("ceo", [
    callsTool("create_task", { project: "WEB", title: "Paint the shop", description: "All of it." }),
    says("Filed."),
  ]);
  hub.model.script("captain", replies);
  const chat = await hub.openChat();
  await chat.ask("Paint the shop");
  return chat;
}

test("a task starts by itself; each changing step is a checkpoint on its branch; finishing is one commit on main", async ({
  hub,
  dataDir,
}) => {
  await createProject(hub.api);
  const pause = held(["Nearly", " there."], finishes());
  hub.model.script("captain", [writes("a.txt", "one\n"), runs("ls"), runs("echo two >> a.txt"), pause.reply]);
  expect(await fileTask(hub.api)).toMatchObject({ key: "WEB-1", status: "todo", assignee: "captain" });
  const run = await openRun(hub.api, "WEB-1");
  await run.until(() => run.streamed());

  const commits = run.results().map(({ commit }) => commit);
  expect(commits).toEqual([expect.any(String), undefined, expect.any(String)]);
  expect([await readFile(hub.api, "a.txt", commits[0]), await readFile(hub.api, "a.txt", "task/WEB-1")]).toEqual([
    "one\n",
    "one\ntwo\n",
  ]);
  await expect(readFile(hub.api, "a.txt")).rejects.toThrow("404");
  const diff = {
    files: [
      { path: "a.txt", change: "added", added: 2, removed: 0, binary: false, patch: "@@ -0,0 +1,2 @@\n+one\n+two" },
    ],
    truncated: false,
  };
  expect(await hub.api.get("/api/tasks/WEB-1/diff")).toEqual(diff);

  pause.release();
  await taskReaches(hub.api, "WEB-1", "done");
  expect(await hub.api.get("/api/tasks/WEB-1/diff")).toEqual(diff);
  expect(mainLog(dataDir)).toEqual(["Captain: WEB-1: Build the home page", "Cadre: Start the project"]);
  await expect(run.send("One more thing")).rejects.toThrow(/409.*has ended/);
});

test("block_task asks in the conversation that filed it, and an answer resumes from the same files", async ({
  hub,
}) => {
  const chat = await askFor(hub, [
    writes("a.txt", "primer"),
    callsTool("block_task", { reason: "Which colour?" }),
    runs("cat a.txt"),
    finishes("Blue."),
  ]);
  expect((await chat.waitFor("blocked")).receipt).toMatchObject({ taskKey: "WEB-1", detail: "Which colour?" });
  const run = await openRun(hub.api, "WEB-1");
  await run.send("Blue");
  await chat.waitFor("completed");

  expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-1 blocked - needs you", "WEB-1 completed"]);
  expect(hub.model.requestsOf("captain")[0].heard).toContain("WEB-1: Paint the shop\n\nAll of it.");
  expect(hub.model.requestsOf("captain")[3].results).toEqual(["primer\n[Exit code 0]"]);

  hub.model.script("ceo", [says("Yes.")]);
  await chat.ask("Is it done?");
  expect(hub.model.requests.at(-1).raw).toContain("WEB-1 completed. Its agent reports");
});

test("a run that stops talking is nudged once and then blocked, never left running", async ({ hub }) => {
  const chat = await askFor(hub, [says("I might."), says("Or not.")]);
  expect((await chat.waitFor("blocked")).receipt.detail).toContain("Or not.");
  expect(hub.model.requestsOf("captain")[1].heard).toContain("finish_task");
});

test("a provider failure blocks the task with its cause, and it can be started again at once", async ({ hub }) => {
  const chat = await askFor(hub, [refuses(401, "No"), finishes()]);
  expect((await chat.waitFor("blocked")).receipt.detail).toContain("did not accept the API key");
  await (await openRun(hub.api, "WEB-1")).send("Carry on.");
  await chat.waitFor("completed");
});

test("Stop pauses a task, and a late write from its ended turn is refused", async ({ hub }) => {
  await askFor(hub, [says(["Working", "…"], { holdUntil: forever }), finishes()]);
  const run = await openRun(hub.api, "WEB-1");
  await run.until(() => run.streamed());
  await run.stop();
  await taskReaches(hub.api, "WEB-1", "paused");

  const late = hub.store.write((tx) =>
    appendEntries(tx, run.id, [notice("info", "late", "Late")], run.entries[0].turnId),
  );
  await expect(late).rejects.toThrow("That turn has ended");
  await run.send("Carry on.");
  await taskReaches(hub.api, "WEB-1", "done");
});

test("a task does not finish over an unread message or a failed call", async ({ hub }) => {
  const pause = held(["All", " done."], finishes());
  await askFor(hub, [
    pause.reply,
    callsTools(["edit_file", { path: "none", old: "a", new: "b" }], ["finish_task", { summary: "Edited." }]),
    finishes("Really."),
  ]);
  const run = await openRun(hub.api, "WEB-1");
  await run.until(() => run.streamed());
  await run.send("Make it blue");
  pause.release();

  expect((await taskReaches(hub.api, "WEB-1", "done")).note).toBe("Really.");
  const [, second, third] = hub.model.requestsOf("captain");
  expect(second).toMatchObject({ results: [expect.stringContaining("a new message")], heard: "Make it blue" });
  expect(third.results[1]).toContain("a call before this one failed");
});

test("tasks filed together get their own keys and branches, and all reach main", async ({ hub, dataDir }) => {
  await createProject(hub.api);
  hub.model.otherwise = ({ results, heard }) =>
    results.length > 0 ? finishes() : writes(/WEB-\d/.exec(heard)[0], "mine");
  const keys = (await Promise.all([1, 2, 3, 4].map(() => fileTask(hub.api)))).map(({ key }) => key).sort();
  for (const key of keys) await taskReaches(hub.api, key, "done");

  expect((await hub.api.get("/api/projects/WEB/tree")).items.map(({ name }) => name)).toEqual([
    "WEB-1",
    "WEB-2",
    "WEB-3",
    "WEB-4",
  ]);
  for (const key of keys)
    expect((await hub.api.get(`/api/tasks/${key}/diff`)).files.map(({ path }) => path)).toEqual([key]);
  expect(mainLog(dataDir)).toHaveLength(5);

  const page = await hub.api.get("/api/projects/WEB/tasks?limit=3");
  expect(
    (await hub.api.get(`/api/projects/WEB/tasks?limit=3&cursor=${page.next}`)).items.map(({ key }) => key),
  ).toEqual(["WEB-1"]);
});

test("a conflict goes back to its author with the markers, and cannot be finished with them in", async ({ hub }) => {
  await createProject(hub.api);
  const pause = held(["Nearly", " there."], finishes());
  hub.model.script("WEB-1", [
    writes("a.txt", "red\n"),
    pause.reply,
    finishes(),
    runs("cat a.txt"),
    writes("a.txt", "purple\n"),
    finishes(),
  ]);
  await fileTask(hub.api);
  const run = await openRun(hub.api, "WEB-1");
  await run.until(() => run.streamed());
  await resultsOfRun(hub, [writes("a.txt", "blue\n"), writes("b.txt", "kept")]);
  pause.release();
  await taskReaches(hub.api, "WEB-1", "done");

  const [, conflict, stillMarked, shown] = run.results().map(({ text }) => text);
  expect(conflict).toContain("Merge conflict in a.txt");
  expect(stillMarked).toContain("a.txt still has conflict markers");
  expect(shown).toMatch(/<<<<<<<.*\nred\n=======\nblue\n>>>>>>>/);
  expect([await readFile(hub.api, "a.txt"), await readFile(hub.api, "b.txt")]).toEqual(["purple\n", "kept"]);
});

test("a task waits for those it depends on, and starts from a main that has their work", async ({ hub }) => {
  await createProject(hub.api);
  const pause = held(["Nearly", " there."], finishes());
  hub.model.script("WEB-1", [writes("a.txt", "base"), pause.reply]);
  hub.model.script("WEB-2", [callsTool("read_file", { path: "a.txt" }), ({ results }) => finishes(results[0])]);
  await fileTask(hub.api);
  await fileTask(hub.api, "Build on it", { dependsOn: ["WEB-1"] });
  await hub.model.waitForRequests(2);
  expect(await hub.api.get("/api/tasks/WEB-2")).toMatchObject({ status: "todo", runs: [] });
  pause.release();
  expect((await taskReaches(hub.api, "WEB-2", "done")).note).toBe("base");
});

test("bad projects and tasks are refused with the way out", async ({ hub }) => {
  expect((await createProject(hub.api, "WEB", "software")).agents.map(({ handle }) => handle)).toEqual([
    "captain",
    "engineer",
    "designer",
    "qa",
  ]);
  await expect(createProject(hub.api, "web")).rejects.toThrow(/409.*WEB is taken/);
  await expect(createProject(hub.api, "../x")).rejects.toThrow(/400.*key: Use 2 to 10/);
  await expect(fileTask(hub.api, "Work", { assignee: "baker" })).rejects.toThrow(/400.*no @baker.*@captain, @engineer/);
  await expect(fileTask(hub.api, "Work", { dependsOn: ["WEB-9"] })).rejects.toThrow(/400.*no task WEB-9/);
  await expect(fileTask(hub.api, " ")).rejects.toThrow(/400.*title/);
  expect((await hub.api.get("/api/tasks")).items).toEqual([]);
});

test("files are served as inert text, and only by a plain ref and path", async ({ hub }) => {
  await createProject(hub.api);
  await resultsOfRun(hub, [writes("a b/[é]*.html", "<script>alert(1)</script>")]);
  const get = (path) => hub.api.call("GET", `/api/projects/${path}`);
  const { text, headers } = await get(`WEB/files/a%20b/${encodeURIComponent("[é]*.html")}`);
  expect([text, headers.get("content-type"), headers.get("x-content-type-options")]).toEqual([
    "<script>alert(1)</script>",
    "text/plain; charset=utf-8",
    "nosniff",
  ]);

  expect((await get("WEB/files/..%2Fconfig")).status).toBe(400);
  for (const path of [
    "NO/files/a",
    "WEB/files/a%20b",
    "WEB/files/a%20b/*.html",
    "WEB/files/a?ref=task/WEB-9",
    "WEB/tree?ref=main~1",
    "WEB/tree?ref=--all",
    "WEB/tree?ref=deadbeef",
  ]) {
    expect((await get(path)).status, path).toBe(404);
  }
});

test("a diff tells renames, deletions and binaries apart", async ({ hub }) => {
  await createProject(hub.api);
  await resultsOfRun(hub, [
    writes("old name.txt", "same\n"),
    writes("gone.txt", "diff --git a/x b/x\n"),
    writes("z.txt", "1\n"),
  ]);
  await resultsOfRun(hub, [
    runs("mv 'old name.txt' 'né.txt'; rm gone.txt; echo 2 > z.txt"),
    writes("image.png", "\0\0"),
  ]);
  expect((await hub.api.get("/api/tasks/WEB-2/diff")).files).toMatchObject([
    { path: "gone.txt", change: "deleted", removed: 1, patch: "@@ -1 +0,0 @@\n-diff --git a/x b/x" },
    { path: "image.png", binary: true, patch: null },
    { path: "né.txt", oldPath: "old name.txt", change: "renamed", patch: "" },
    { path: "z.txt", change: "modified", patch: "@@ -1 +1 @@\n-1\n+2" },
  ]);
});

test("a steer is read by a run though it was sent by someone else, and another message cut in", async ({ hub }) => {
  await askFor(hub, [says(["Working", "…"], { holdUntil: forever }), finishes("Too soon."), finishes("Read.")]);
  const run = await openRun(hub.api, "WEB-1");
  await run.until(() => run.streamed());
  await (await hub.addPerson("member", ["WEB"])).post(`/api/conversations/${run.id}/messages`, {
    text: "Make it blue",
  });
  await run.send("Hurry", { delivery: "interrupt" });
  expect((await taskReaches(hub.api, "WEB-1", "done")).note).toBe("Read.");
  expect(hub.model.requestsOf("captain")[2].heard).toBe("Make it blue");
});

test("a run that works after a nudge is nudged again, and rides out a short outage", async ({ hub }) => {
  const chat = await askFor(hub, [
    says("My plan."),
    writes("a", "1"),
    ...Array(4).fill(refuses(529, "Overloaded")),
    says("All written."),
    finishes(),
  ]);
  await chat.waitFor("completed");
  expect(chat.receipts()).toEqual(["Created WEB-1", "WEB-1 completed"]);
});

test("when a task that a run filed is blocked, the person who asked for the first one hears of it", async ({ hub }) => {
  hub.model.script("WEB-2", [callsTool("block_task", { reason: "Which sign?" })]);
  const chat = await askFor(hub, [
    callsTool("create_task", { title: "Paint the sign", dependsOn: ["WEB-1"] }),
    finishes(),
  ]);
  await chat.waitFor("blocked");
  expect(chat.receipts()).toEqual(["Created WEB-1", "Created WEB-2", "WEB-1 completed", "WEB-2 blocked - needs you"]);
});

test("a conflict that has no markers is described, and what it leaves behind cannot be merged", async ({ hub }) => {
  await createProject(hub.api);
  await resultsOfRun(hub, [writes("old.js", "1")]);
  const pause = held(["Nearly", " there."], finishes());
  hub.model.script("WEB-2", [
    runs("echo 2 > old.js; echo 1 > docs"),
    pause.reply,
    finishes(),
    runs("rm old.js docs~*"),
    finishes(),
  ]);
  await fileTask(hub.api);
  const run = await openRun(hub.api, "WEB-2");
  await run.until(() => run.streamed());
  await resultsOfRun(hub, [runs("rm old.js; mkdir docs; echo 1 > docs/a")]);
  pause.release();
  await run.waitFor("Handed in, with no change");

  expect(run.results()[1].text).toContain("old.js deleted in main and modified in your branch");
  expect(run.results()[2].text).toContain("must be renamed or deleted");
  expect((await hub.api.get("/api/projects/WEB/tree?ref=&path=")).items.map(({ name }) => name)).toEqual(["docs"]);
});

test("one huge file does not hide the changes to the others", async ({ hub }) => {
  await createProject(hub.api);
  await resultsOfRun(hub, [
    runs("seq 1 50000 | sed 's/$/,0123456789012345678901234567890123456789/' > part; cat part part > a.csv; rm part"),
    writes("b.txt", "1\n"),
  ]);
  expect((await hub.api.get("/api/tasks/WEB-1/diff")).files.map(({ added, patch }) => [added, patch])).toEqual([
    [100_000, null],
    [1, "@@ -0,0 +1 @@\n+1"],
  ]);
});
