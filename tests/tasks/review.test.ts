import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import {
  approves,
  comment,
  createProject,
  fileTask,
  finishes,
  historyOf,
  openRun,
  readFile,
  rejects,
  resultsOfRun,
  runs,
  setPolicy,
  taskReaches,
  taskWhen,
  writes,
} from "../support/work.ts";

async function teamWith(hub, policy = {}) {
  await createProject(hub.api, "WEB", "software");
  await setPolicy(hub.api, policy);
  return () => fileTask(hub.api, "Write the menu", { assignee: "engineer" });
}
const give = (api, task, verdict, comment?) =>
  api.post(`/api/tasks/${task.key}/review`, { verdict, comment, commit: task.submitted });
const reviewers = (task) => task.runs.filter(({ role }) => role === "review").map(({ agent }) => agent);

test("a reviewer sees the work and can change none of it; a rejection goes back, and only the approved commit is merged", async ({
  hub,
}) => {
  const file = await teamWith(hub);
  const last = held(["Looks", " right."], approves());
  hub.model.script("engineer", [
    writes("menu", "Rye\n"),
    finishes("First."),
    writes("menu", "Rye 4.50\n"),
    finishes("Priced."),
  ]);
  hub.model.script("qa", [
    callsTool("read_diff"),
    rejects("It has no prices."),
    runs("echo mine > menu"),
    writes("menu", "x"),
    finishes(),
    last.reply,
  ]);
  await file();
  await hub.model.waitForRequests(10);
  expect(await hub.api.get("/api/tasks/WEB-1")).toMatchObject({ status: "review", stage: "agent_review" });
  await expect(readFile(hub.api, "menu")).rejects.toThrow("404");
  last.release();

  expect(await taskReaches(hub.api, "WEB-1", "done")).toMatchObject({ note: "Priced." });
  expect(await readFile(hub.api, "menu")).toBe("Rye 4.50\n");
  const qa = hub.model.requestsOf("qa");
  expect(qa[0].heard).toMatch(/@engineer has handed this in.*First\.\n\nFiles changed: menu \+1 -0/);
  expect(qa[1].results[0]).toContain("+Rye");
  expect(qa[2].heard).toContain("It has no prices.");
  expect([qa[4].results[0], qa[5].results[0]]).toEqual([
    expect.stringContaining("no tool write_file"),
    expect.stringContaining("no tool finish_task"),
  ]);
  expect(hub.model.requestsOf("engineer")[2].heard).toMatch(/From @qa.*It has no prices/s);
});

test("nobody reviews their own work: another agent does, and with none a person", async ({ hub }) => {
  await teamWith(hub);
  hub.model.otherwise = finishes();
  await fileTask(hub.api, "Test it", { assignee: "qa" });
  expect(reviewers(await taskReaches(hub.api, "WEB-1", "done"))).toEqual(["captain"]);

  for (const handle of ["engineer", "designer", "qa"])
    await hub.api.patch(`/api/projects/WEB/agents/${handle}`, { enabled: false });
  await fileTask(hub.api);
  await give(hub.api, await taskReaches(hub.api, "WEB-2", "person_review"), "approve");
  expect(reviewers(await taskReaches(hub.api, "WEB-2", "done"))).toEqual([]);
});

test("after three rounds the person is asked, and may overrule the reviewer", async ({ hub }) => {
  const file = await teamWith(hub);
  hub.model.script(
    "engineer",
    [1, 2, 3].flatMap((n) => [writes("menu", `${n}`), finishes()]),
  );
  hub.model.reviews = rejects("Still wrong.");
  await file();
  const task = await taskReaches(hub.api, "WEB-1", "blocked");
  expect(task).toMatchObject({ stage: "disputed", note: expect.stringMatching(/sent back 3 times.*Still wrong/s) });
  await give(hub.api, task, "approve");
  expect(reviewers(await taskReaches(hub.api, "WEB-1", "done"))).toHaveLength(3);
  expect(await readFile(hub.api, "menu")).toBe("3");
});

test("under both, a person's line comments wait for their verdict, and their approval is of one commit", async ({
  hub,
}) => {
  const file = await teamWith(hub, { review: "both" });
  hub.model.script("engineer", [writes("menu", "Rye\n"), finishes(), writes("menu", "Spelt\n"), finishes()]);
  await file();
  const first = await taskReaches(hub.api, "WEB-1", "person_review");
  await expect(give(hub.api, first, "request_changes")).rejects.toThrow(/400.*Say what should change/);
  await comment(hub.api, "WEB-1", "We sell spelt.", { line: { path: "menu", number: 1, text: "Rye" } });
  expect((await hub.api.get("/api/tasks/WEB-1")).stage).toBe("person_review");
  await expect(give(await hub.addPerson("viewer", ["WEB"]), first, "approve")).rejects.toThrow("403");
  await give(hub.api, first, "request_changes");

  const second = await taskWhen(
    hub.api,
    "WEB-1",
    (task) => task.stage === "person_review" && task.submitted !== first.submitted,
  );
  expect(hub.model.requestsOf("engineer")[2].heard).toContain("On menu, line 1:\n\n> Rye\n\nWe sell spelt.");
  await expect(give(hub.api, first, "approve")).rejects.toThrow(/409.*changed since you looked/);
  await expect(hub.api.patch("/api/tasks/WEB-1", { status: "done" })).rejects.toThrow(/409.*reviewed and merged/);
  await give(hub.api, second, "approve");
  expect(reviewers(await taskReaches(hub.api, "WEB-1", "done"))).toEqual(["qa", "qa"]);
  expect(await readFile(hub.api, "menu")).toBe("Spelt\n");
});

test("from chat, an agent can only offer the approval: the person's press gives it", async ({ hub }) => {
  await teamWith(hub, { review: "person" });
  hub.model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Write the menu" }), says("Filed.")]);
  hub.model.script("captain", [writes("menu", "Rye"), finishes("One loaf.")]);
  const chat = await hub.openChat();
  await chat.ask("A menu, please");
  expect((await chat.waitFor("WEB-1 is ready for your review")).receipt.detail).toBe("One loaf.");

  const { submitted: commit } = await hub.api.get("/api/tasks/WEB-1");
  hub.model.script("ceo", [callsTool("approve_task", { key: "WEB-1", commit }), says("Approved.")]);
  await chat.send("Fine by me");
  const { card } = await chat.waitFor("Approve WEB-1");
  expect((await hub.api.get("/api/tasks/WEB-1")).stage).toBe("person_review");
  await hub.api.post(`/api/conversations/ceo/cards/${card.id}`, { decision: "once" });
  await chat.waitFor("WEB-1 completed");
  await chat.waitFor("Approved.");
});

test("a comment during an agent's review takes the work back, so that the old commit cannot be merged", async ({
  hub,
}) => {
  const file = await teamWith(hub);
  const stale = held(["Looks", " right."], approves());
  hub.model.script("engineer", [writes("menu", "Rye"), finishes(), writes("menu", "Spelt"), finishes()]);
  hub.model.script("qa", [stale.reply]);
  await file();
  await hub.model.waitForRequests(3);
  await comment(hub.api, "WEB-1", "Wait: spelt.");
  stale.release();
  await taskReaches(hub.api, "WEB-1", "done");
  expect(await readFile(hub.api, "menu")).toBe("Spelt");
});

test("a review that is stopped, or whose reviewer falls silent, is held and goes on from there", async ({ hub }) => {
  const file = await teamWith(hub);
  hub.model.script("engineer", [writes("menu", "Rye"), finishes()]);
  hub.model.script("qa", [says(["Looking", "…"], { holdUntil: forever }), says("Hm."), says("Hm.")]);
  await file();
  await hub.model.waitForRequests(3);
  expect(await hub.api.post("/api/tasks/WEB-1/stop")).toMatchObject({ status: "paused", stage: "agent_review" });
  await hub.api.post("/api/tasks/WEB-1/resume");
  expect(reviewers(await taskReaches(hub.api, "WEB-1", "blocked"))).toEqual(["qa"]);
  await hub.api.post("/api/tasks/WEB-1/retry");
  expect(reviewers(await taskReaches(hub.api, "WEB-1", "done"))).toEqual(["qa", "qa"]);
});

test("work that passes alone is checked again with what reached main during its review", async ({ hub }) => {
  const file = await teamWith(hub, {
    review: "person",
    check: "if [ -f a ] && [ -f b ]; then echo a clashes with b; exit 1; fi",
  });
  hub.model.script("WEB-1", [writes("a", "1"), finishes()]);
  hub.model.script("WEB-2", [writes("b", "1"), finishes(), runs("mv b c"), finishes()]);
  await file();
  await file();
  const [one, two] = [
    await taskReaches(hub.api, "WEB-1", "person_review"),
    await taskReaches(hub.api, "WEB-2", "person_review"),
  ];
  await give(hub.api, one, "approve");
  await taskReaches(hub.api, "WEB-1", "done");
  await give(hub.api, two, "approve");
  const mended = await taskWhen(
    hub.api,
    "WEB-2",
    (task) => task.stage === "person_review" && task.submitted !== two.submitted,
  );
  await expect(readFile(hub.api, "b")).rejects.toThrow("404");
  expect(hub.model.requests.at(-2).heard).toContain("a clashes with b");
  await give(hub.api, mended, "approve");
  await taskReaches(hub.api, "WEB-2", "done");

  const checks = async (key) => (await historyOf(hub.api, key)).flatMap(({ check }) => check?.passed ?? []);
  expect([await checks("WEB-1"), await checks("WEB-2")]).toEqual([[true], [true, false, true]]);
});

test("a check that keeps failing ends with the person, who cannot overrule it", async ({ hub }) => {
  const file = await teamWith(hub, { check: "false" });
  hub.model.script(
    "engineer",
    [1, 2, 3].flatMap((n) => [writes("menu", `${n}`), finishes()]),
  );
  await file();
  const task = await taskReaches(hub.api, "WEB-1", "blocked");
  expect(reviewers(task)).toEqual([]);
  await expect(give(hub.api, task, "approve")).rejects.toThrow(/409.*not waiting/);
});

test("a conflict that arises during review goes back with the markers, and what settles it is reviewed anew", async ({
  hub,
}) => {
  const file = await teamWith(hub);
  const slow = held(["Looks", " right."], approves());
  hub.model.script("WEB-1", [
    writes("menu", "Rye\n"),
    finishes(),
    runs("cat menu"),
    writes("menu", "Rye\nSpelt\n"),
    finishes(),
  ]);
  hub.model.script("review WEB-1", [slow.reply]);
  await file();
  await hub.model.waitForRequests(3);
  await resultsOfRun(hub, [writes("menu", "Spelt\n")]);
  slow.release();

  expect(reviewers(await taskReaches(hub.api, "WEB-1", "done"))).toEqual(["qa", "qa"]);
  const [, , told, shown] = hub.model.requestsOf("engineer");
  expect(told.heard).toContain("Merge conflict in menu");
  expect(shown.results[0]).toMatch(/<<<<<<<.*\nRye\n=======\nSpelt\n>>>>>>>/);
});

test("one click reverts a merged task with no model call, and keeps later work", async ({ hub }) => {
  await teamWith(hub);
  await resultsOfRun(hub, [writes("a", "1")]);
  await resultsOfRun(hub, [writes("a", "2"), writes("b", "1")]);
  await resultsOfRun(hub, [writes("c", "1")]);
  const calls = hub.model.requests.length;
  expect(await hub.api.post("/api/tasks/WEB-2/revert")).toMatchObject({
    key: "WEB-4",
    title: "Revert WEB-2: Build the home page",
  });
  await expect(hub.api.post("/api/tasks/WEB-2/revert")).rejects.toThrow("409");
  await taskReaches(hub.api, "WEB-4", "done");
  expect((await hub.api.get("/api/projects/WEB/tree")).items.map(({ name }) => name)).toEqual(["a", "c"]);
  expect([await readFile(hub.api, "a"), hub.model.requests.length]).toEqual(["1", calls]);
});

test("a revert that conflicts with later work goes to the last author, with the markers", async ({ hub }) => {
  await createProject(hub.api);
  for (const text of ["1\n", "2\n", "3\n"]) await resultsOfRun(hub, [writes("a", text)]);
  hub.model.script("WEB-4", [runs("cat a"), writes("a", "settled"), finishes()]);
  await hub.api.post("/api/tasks/WEB-2/revert");
  await taskReaches(hub.api, "WEB-4", "done");
  expect((await openRun(hub.api, "WEB-4")).results()[0].text).toMatch(/<<<<<<<.*\n1\n=======\n3\n/);
  expect(await readFile(hub.api, "a")).toBe("settled");
});

test("a check that fails on untouched main stops tasks before they spend, until it is mended or a person says go", async ({
  hub,
}) => {
  await createProject(hub.api);
  await resultsOfRun(hub, [writes("a", "1")]);
  const calls = hub.model.requests.length;
  await setPolicy(hub.api, { check: "cat missing" });
  for (const key of ["WEB-2", "WEB-3"]) {
    await fileTask(hub.api);
    expect(await taskReaches(hub.api, key, "blocked")).toMatchObject({
      stage: "trial",
      runs: [],
      note: expect.stringContaining("No such file"),
    });
  }
  expect([hub.model.requests.length, (await hub.api.get("/api/projects/WEB/policy")).trial.passed]).toEqual([
    calls,
    false,
  ]);

  hub.model.script("WEB-2", [writes("missing", "found"), finishes()]);
  await hub.api.post("/api/tasks/WEB-2/resume");
  await taskReaches(hub.api, "WEB-2", "done");
  await setPolicy(hub.api, { check: "cat gone" });
  await hub.api.post("/api/tasks/WEB-3/resume");
  expect((await taskReaches(hub.api, "WEB-3", "blocked")).note).toContain("gone");
});

test("the set-up command prepares a sandbox once, adds nothing to the work, and its failure is the person's to mend", async ({
  hub,
}) => {
  await createProject(hub.api);
  await setPolicy(hub.api, { setup: "mkdir -p node_modules; echo ran >> node_modules/log; echo stray > lock" });
  for (const name of ["a", "b"]) {
    const [seen] = await resultsOfRun(hub, [runs(`cat node_modules/log; echo 1 > ${name}`)]);
    expect(seen.text).toMatch(/^ran\n\[Exit code 0\]/);
  }
  expect((await hub.api.get("/api/projects/WEB/tree")).items.map(({ name }) => name)).toEqual(["a", "b"]);

  await setPolicy(hub.api, { setup: "echo no network; exit 3" });
  hub.model.script("captain", [runs("ls")]);
  await fileTask(hub.api);
  expect((await taskReaches(hub.api, "WEB-3", "blocked")).note).toMatch(
    /set-up command failed.*no network\n\[Exit code 3\]/s,
  );
});

test("only an admin changes a policy, and a stricter one holds for work already handed in", async ({ hub }) => {
  const file = await teamWith(hub);
  await expect(setPolicy(await hub.addPerson("member", ["WEB"]), { review: "none" })).rejects.toThrow("403");
  await expect(setPolicy(hub.api, { reviewer: "baker" })).rejects.toThrow(/400.*no @baker/);
  const slow = held(["Looks", " right."], approves());
  hub.model.script("engineer", [writes("menu", "Rye"), finishes()]);
  hub.model.script("qa", [slow.reply]);
  await file();
  await hub.model.waitForRequests(3);
  await setPolicy(hub.api, { review: "both" });
  slow.release();
  expect((await taskReaches(hub.api, "WEB-1", "person_review")).commit).toBe(null);
});
