import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { connect, fakes, shownIn, textsIn } from "../bridges/connect.ts";
import { callsTool, held, refuses, says } from "../support/model/replies.ts";
import { logOf } from "../support/threads.ts";
import { runs } from "../support/work.ts";
import { idleFrames, screenshot, withError } from "./pictures.ts";
import { another, focusOf, hurried, roundsIn, setUp, test } from "./support.ts";

const screen = { kind: "screen" };

async function share(focus, more = {}) {
  const started = await focus.start(screen, more);
  await focus.show(await screenshot());
  return started;
}

test("a change gets one round, whose frame is in no file and no later prompt", async ({ at, model, dataDir }) => {
  const { thread, focus } = at;
  await share(focus);
  for (const frame of await idleFrames()) await focus.show(frame);
  await focus.looks();
  expect(model.requests).toEqual([]);

  model.script("captain", [callsTool("search_files", {}), says("The deploy failed."), says("It was the deploy.")]);
  const sent = await withError();
  await focus.show(sent);
  await thread.waitFor("The deploy failed.");
  await focus.reaches({ status: "watching", rounds: 1 });
  await thread.ask("What was that?");
  expect(model.requests.map(({ images }) => images.length)).toEqual([1, 1, 0]);
  expect(model.requests[0].heard).toContain("The person asked: Tell me what went wrong");
  expect((await focus.get()).costMicros).toBeGreaterThan(0);

  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
  const kept = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))));
  expect(kept.includes("The deploy failed.")).toBe(true);
  for (const image of [sent, model.requests[0].images[0]]) {
    const part = image.subarray(3000, 3090);
    expect([part, part.toString("base64"), "/9j/", "JFIF"].filter((trace) => kept.includes(trace))).toEqual([]);
  }
});

test("what changes during a round is gathered into the next, which may stay quiet", async ({ at, model }) => {
  const { api, thread, focus } = at;
  const first = held(["Look", "ing."]);
  model.script("captain", [first.reply, callsTool("stay_quiet")]);
  await share(focus);
  await focus.show(await withError());
  await model.waitForRequests(1);
  for (const said of ["retrying", "retrying once more", "done"]) await focus.show(await withError(said));
  expect(await focus.get()).toMatchObject({ status: "working", rounds: 1 });
  first.release();

  await focus.reaches({ status: "watching", rounds: 2 });
  await focus.looks();
  expect(model.requests.map(({ images }) => images.length)).toEqual([1, 1]);
  expect(thread.replies()).toEqual([["complete", "Looking."]]);
  expect(await api.get(`/api/conversations/${thread.id}`)).toMatchObject({
    unread: 1,
    title: "Tell me what went wrong",
  });
});

test("the mode is locked until End focus, through a restore, and a fork is free", async ({ at, model }) => {
  const { api, thread, focus } = at;
  const path = `/api/conversations/${thread.id}`;
  await share(focus, { allowExecution: true });
  await api.post(`${path}/restore`, { entryId: null });
  for (const [method, to, body] of [
    ["PATCH", path, { mode: "agent" }],
    ["POST", `${path}/messages`, { text: "Go", mode: "agent" }],
    ["POST", focus.path, { source: screen, instruction: "Again" }],
  ])
    expect((await api.call(method, to, body)).status).toBe(409);
  const fork = await api.post(`${path}/fork`, { entryId: null });
  expect(fork.choice).toEqual({ mode: "focus" });
  expect((await api.call("GET", focusOf(api, fork.id).path)).status).toBe(404);

  model.script("captain", [held(["Half", " way"]).reply, says("No.")]);
  await focus.show(await withError());
  await model.waitForRequests(1);
  await api.delete(focus.path);
  await thread.waitFor("Focus has ended, after 1 round");
  await thread.until(() => thread.of("turn").some(({ turn }) => turn.status === "interrupted"));
  expect((await focus.show(await screenshot())).status).toBe(404);
  // A message cannot give itself what only Start focus gives.
  await expect(thread.send("Run it", { focus: "executes" })).rejects.toThrow("400");
  await thread.ask("Run it");
  expect(model.requests.at(-1).tools).not.toContain("run_command");
  expect((await api.patch(path, { mode: "agent" })).choice).toEqual({ mode: "agent" });
});

test("a share that ends or is lost holds the focus, and a stale tab is refused", async ({ at, launch }) => {
  const { api, thread, focus } = at;
  const { id } = await share(focus);
  await api.delete(`${focus.path}/frame?id=${id}`);
  await thread.waitFor("Focus is on hold. The screen is no longer being shared.");
  expect((await focus.show()).status).toBe(409);
  const resumed = await api.post(`${focus.path}/resume`);
  expect((await focus.show(undefined, `?id=${id}`)).status).toBe(409);
  expect(await focus.show(undefined, `?id=${resumed.id}`)).toEqual({ status: 200, wantsFrame: true });

  const restarted = await launch({ focusTiming: { ...hurried, shareLostMs: 50 } });
  await focusOf(restarted.api, thread.id).reaches({ status: "held", note: expect.stringContaining("tab was closed") });
});

test("bad frames, blind models and other people are refused", async ({ at, model }) => {
  const { hub, api, thread, focus } = at;
  await share(focus);
  const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
  for (const bad of [svg, (await screenshot()).subarray(0, 2000)])
    expect(await focus.show(bad)).toMatchObject({ status: 400, error: { message: expect.stringContaining("PNG") } });
  expect((await focus.show(svg, "", "text/plain")).status).toBe(400);
  expect((await focusOf(await hub.addPerson("admin"), thread.id).show(await withError())).status).toBe(404);

  const viewer = await another(await hub.addPerson("viewer", ["WEB"]));
  await expect(viewer.focus.start(screen, { allowExecution: true })).rejects.toThrow("A viewer cannot");
  await expect(viewer.focus.start({ kind: "log", path: "a" })).rejects.toThrow("A viewer cannot");
  await expect(viewer.focus.start(screen, { app: "telegram" })).rejects.toThrow("cannot reach you in Telegram");

  const blind = await api.post("/api/providers", model.provider());
  const other = await another(api);
  await api.patch(`/api/conversations/${other.thread.id}`, { model: `${blind.id}/scripted` });
  await expect(other.focus.start(screen)).rejects.toThrow("takes no images");
  expect(await logOf(api, other.thread.id)).toEqual([]);
  expect(model.requests).toEqual([]);
});

test("all rounds share one request's budget, and Resume begins another", async ({ at, model }) => {
  const { api, thread, focus } = at;
  await api.put("/api/budgets/org", { perRequestUsd: 0.5 });
  model.script("captain", [says("Costly.", { usage: { input: 165_000, output: 10 } }), says("Again.")]);
  await share(focus);
  await focus.show(await withError());
  await thread.waitFor("Costly.");
  await focus.show(await withError("it failed again, and for another reason"));
  await focus.reaches({ status: "held", note: expect.stringContaining("budget for one request") });
  expect(model.requests).toHaveLength(1);

  await api.post(`${focus.path}/resume`);
  for (const frame of [screenshot(), withError()]) await focus.show(await frame);
  await thread.waitFor("Again.");
  expect((await focus.get()).costMicros).toBeGreaterThan(495_000);
});

test("a provider that fails three rounds in a row holds the focus", async ({ at, model }) => {
  const { thread, focus } = at;
  model.otherwise = refuses(503, "Overloaded");
  await share(focus);
  for (const [index, said] of ["one", "and then two", "and after that a third"].entries()) {
    await focus.show(await withError(said));
    await focus.reaches({ rounds: index + 1, status: index < 2 ? "watching" : "held" });
  }
  expect(roundsIn(thread)).toHaveLength(3);
});

test("results and approvals go to a chat app, and quiet rounds do not", async ({ launch, model, onTestFinished }) => {
  const { api, focus } = await setUp(launch, model);
  const app = await fakes.telegram();
  app.limitsRate = false;
  onTestFinished(() => app.stop());
  const person = await connect(api, app);
  const dm = app.dm(person);
  model.script("ceo", [says("Hello.")]);
  app.say(dm, person, "Hi");
  await shownIn(app, dm, "Hello.");

  model.script("captain", [callsTool("stay_quiet"), runs("rm -rf cache"), says("I cleared the cache.")]);
  await share(focus, { app: "telegram", allowExecution: true });
  await focus.show(await withError("only a warning"));
  await focus.reaches({ rounds: 1, status: "watching" });
  await focus.show(await withError());
  await app.press(await shownIn(app, dm, "rm -rf cache", "Run the command"), person, "Run the command");
  await shownIn(app, dm, "I cleared the cache.");
  expect(textsIn(app, dm)).toHaveLength(4);
});
