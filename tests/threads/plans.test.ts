import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { filesOf, openThread } from "../support/threads.ts";
import { createProject, finishes, taskReaches, writes } from "../support/work.ts";

const plan = {
  title: "Add a menu",
  summary: "A page that lists the breads.",
  steps: [{ title: "Write the page", detail: "One list." }, { title: "Link to it" }],
  assumptions: ["Prices are in euros"],
};
const lists = (...statuses) =>
  callsTool("update_todos", {
    todos: plan.steps.map(({ title }, at) => ({
      text: title,
      ...(statuses[at].status ? statuses[at] : { status: statuses[at] }),
    })),
  });

async function planned(hub) {
  await createProject(hub.api);
  const thread = await openThread(hub.api, { project: "WEB", mode: "plan" });
  hub.model.script("captain", [callsTool("present_plan", plan)]);
  expect(await thread.ask("Plan a menu")).toBe("done");
  const shown = thread.entries.at(-1);
  return { thread, shown, decide: (body) => hub.api.post(`/api/conversations/${thread.id}/plans/${shown.seq}`, body) };
}

test("a plan ends the turn, and is implemented once, in Agent mode, as a tracked list", async ({ hub, model }) => {
  const { thread, shown, decide } = await planned(hub);
  expect(shown).toMatchObject({
    plan,
    text: expect.stringMatching(/1\. Write the page: One list\..*- Prices are in euros/s),
  });
  model.script("captain", [
    writes("menu.html", "Rye"),
    lists("done", "open"),
    says("Half."),
    lists("done", "done"),
    says("All done."),
  ]);
  await Promise.all([decide({ action: "implement" }), decide({ action: "implement" })]);
  await thread.waitFor("All done.");
  expect(thread.entries.filter(({ planOutcome }) => planOutcome)).toMatchObject([
    { choice: { mode: "agent" }, todos: [{ text: "Write the page", status: "open" }, { text: "Link to it" }] },
  ]);
  expect(thread.notices()).toEqual([expect.stringContaining("open items")]);
  expect(await filesOf(hub.api, thread.id)).toEqual({ "menu.html": "Rye" });
  expect(JSON.stringify(model.requests.at(-1).messages)).not.toContain("cut off");
});

test("the agent implements the plan as it was edited", async ({ hub, model }) => {
  const { thread, decide } = await planned(hub);
  model.otherwise = says("On it.");
  await decide({ action: "implement", plan: { ...plan, steps: [{ title: "Print it instead" }] } });
  await thread.waitFor("On it.");
  expect(model.requestsOf("captain")[1].messages.at(-1).text).toContain("1. Print it instead");
});

test("filed, its steps are tasks that run in order and report to the thread", async ({ hub, model }) => {
  const { thread, decide } = await planned(hub);
  model.otherwise = finishes();
  await decide({ action: "file" });
  await decide({ action: "file" });
  const last = await taskReaches(hub.api, "WEB-2", "done");
  expect(last).toMatchObject({
    title: "Link to it",
    dependsOn: ["WEB-1"],
    description: expect.stringContaining("euros"),
  });
  await thread.waitFor("WEB-2 completed");
  expect([await hub.store.read.task.count(), thread.notices()]).toEqual([2, ["The plan was filed as WEB-1, WEB-2."]]);
});

test("dismissed, it stays in place and nothing runs", async ({ hub, model }) => {
  const { thread, shown, decide } = await planned(hub);
  await decide({ action: "dismiss" });
  expect((await thread.waitFor("dismissed")).planOutcome).toEqual({ seq: shown.seq, action: "dismiss" });
  expect(model.requestsOf("captain")).toHaveLength(1);
  await expect(hub.api.post(`/api/conversations/${thread.id}/plans/1`, { action: "file" })).rejects.toThrow(
    "no plan there",
  );
});

test("Deep takes no item as done without its check, and does not stop with one open", async ({ hub, model }) => {
  await createProject(hub.api);
  const thread = await openThread(hub.api, { project: "WEB", mode: "deep" });
  const checked = { status: "done", note: "Opened it." };
  model.script("captain", [
    lists("done", "open"),
    lists(checked, "open"),
    says("Tired."),
    lists(checked, checked),
    says("Summary."),
  ]);
  await thread.ask("A long job");
  expect(thread.results().map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Check “Write the page”/),
    "1 of 2 done.",
    "2 of 2 done.",
  ]);
  expect(thread.replies().at(-1)).toEqual(["complete", "Summary."]);
});
