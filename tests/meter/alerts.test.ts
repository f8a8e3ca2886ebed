import { expect } from "vitest";
import { shownIn, textsIn } from "../bridges/connect.ts";
import { testIn } from "../bridges/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, taskReaches } from "../support/work.ts";
import { inFull, thirtyCents } from "./support.ts";

const test = testIn("telegram").extend({
  hub: async ({ launch, model }, use) => use(await launch({ provider: thirtyCents(model) })),
});

test("the owner hears once at 80% and once at the ceiling, on the web and in their chat app", async ({
  hub,
  app,
  ana,
  dm,
  model,
}) => {
  model.script("ceo", [says("Hello.", { usage: { input: 1, output: 0 } })]);
  app.say(dm, ana, "hi");
  await shownIn(app, dm, "Hello.");
  await createProject(hub.api);
  await hub.api.put("/api/budgets/projects/WEB", { monthlyUsd: 1 });
  const level = async () => (await hub.api.get("/api/budgets")).items.at(-1).level;
  expect(await level()).toBe("fine");

  model.script("captain", Array(3).fill(callsTool("block_task", { reason: "Wait." }, inFull)));
  for (const wanted of ["fine", "fine", "near"]) {
    await taskReaches(hub.api, (await fileTask(hub.api)).key, "blocked");
    expect(await level()).toBe(wanted);
  }
  await shownIn(app, dm, "80%");
  for (const { key } of await Promise.all([1, 2, 3].map(() => fileTask(hub.api))))
    await taskReaches(hub.api, key, "paused");
  await shownIn(app, dm, "no room");

  expect(await level()).toBe("spent");
  expect(textsIn(app, dm).slice(1)).toEqual([
    "WEB's monthly budget has passed 80%: $0.90 of $1.00 is spent.",
    expect.stringContaining("then press Resume all"),
  ]);
  const { items } = await hub.api.get("/api/conversations/ceo/entries");
  expect(items.map(({ text }) => text)).toEqual([expect.stringMatching(/^WEB's monthly budget has no room/)]);
  await hub.api.put("/api/budgets/projects/WEB", { monthlyUsd: 5 });
  expect(await level()).toBe("fine");
});

test("Resume all keeps a channel's work under the channel's budget", async ({ hub: { api }, app, ana, model }) => {
  await createProject(api);
  model.script("ceo", [says("Hello.", { usage: { input: 1, output: 0 } })]);
  const team = app.channel("launch", ana);
  app.say(team, ana, "welcome", { mention: true });
  await shownIn(app, team, "Hello.");
  const [{ id }] = (await api.get("/api/channels")).items;
  await api.patch(`/api/channels/${id}`, { projects: ["WEB"] });
  await api.put(`/api/budgets/channels/${id}`, { monthlyUsd: 0.4 });
  model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Paint" }, inFull)]);
  model.otherwise = callsTool("finish_task", { summary: "Done." }, inFull);
  app.say(team, ana, "paint it", { mention: true });
  await shownIn(app, team, "WEB-1");
  await taskReaches(api, "WEB-1", "paused");

  expect(await api.post("/api/tasks/resume-all")).toEqual({ resumed: ["WEB-1"] });
  expect((await taskReaches(api, "WEB-1", "paused", "done")).status).toBe("paused");
  await api.put(`/api/budgets/channels/${id}`, { monthlyUsd: 5 });
  await api.post("/api/tasks/resume-all");
  expect((await taskReaches(api, "WEB-1", "paused", "done")).status).toBe("done");
});
