import { expect } from "vitest";
import { Traffic } from "../../src/models/traffic.ts";
import { test as base } from "../support/fixtures.ts";
import { callsTool, held, refuses, says } from "../support/model/replies.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { createProject, fileTask, finishes, openRun, taskReaches } from "../support/work.ts";

const test = base.extend({
  /** A second provider, in another dialect and at another price. */
  spare: async ({ hub, model }, use) => {
    const spare = await ScriptedModel.start();
    spare.models = ["claude-spare"];
    const [first] = (await hub.api.get("/api/providers")).items;
    const { id } = await hub.api.post(
      "/api/providers",
      spare.provider("anthropic", { price: { input: 1, output: 2 } }),
    );
    await hub.api.put("/api/models/default", { providerId: first.id, model: model.models[0] });
    await use(Object.assign(spare, { choice: { providerId: id, model: "claude-spare" } }));
    await spare.stop();
    expect(spare.rejections).toEqual([]);
  },
});

const route = (hub, routing) => hub.api.put("/api/models/routing", routing);

test.for([
  ["keeps failing", [refuses(500, "Down"), refuses(500, "Down")]],
  ["is out of quota", [refuses(429, "insufficient_quota")]],
  ["asks for a long wait", [refuses(429, "Slow down", { headers: { "retry-after": "3600" } })]],
  ["breaks off twice", Array(2).fill(says(["Half", " way"], { breaks: "cleanly" }))],
])(
  "when a model %s the turn goes on with the next, metered at its price, and the next turn tries the first again",
  async ([, failures], { hub, model, spare }) => {
    await route(hub, { fallbacks: [spare.choice] });
    model.script("ceo", [callsTool("read_org"), ...failures, says("Back.")]);
    const usage = { input: 100, output: 10 };
    spare.script("ceo", [callsTool("list_tasks", {}, { usage }), says("From the spare.", { usage })]);
    const chat = await hub.openChat();
    expect([await chat.ask("hi"), await chat.ask("again")]).toEqual(["done", "done"]);

    expect(
      chat
        .replies()
        .filter(([status]) => status === "complete")
        .map(([, text]) => text),
    ).toEqual(["From the spare.", "Back."]);
    expect(chat.notices()).toEqual([expect.stringMatching(/^claude-spare is answering in place of scripted\. \S/)]);
    expect(spare.requests[0].results[0]).toContain("Projects:");
    expect((await hub.api.get("/api/usage/report")).models).toContainEqual(
      expect.objectContaining({ key: "claude-spare", costMicros: 240 }),
    );
  },
);

test("a model that is offline is passed over, a bad request is not, and the end of the chain is an error in place", async ({
  hub,
  model,
  spare,
}) => {
  await route(hub, { fallbacks: [spare.choice] });
  const chat = await hub.openChat();
  model.script("ceo", [refuses(400, "Malformed")]);
  expect([await chat.ask("hi"), spare.requests.length]).toEqual(["failed", 0]);

  await model.stop();
  spare.script("ceo", [says("Here."), refuses(401, "No")]);
  expect([await chat.ask("hi"), await chat.ask("hi")]).toEqual(["done", "failed"]);
  expect(chat.notices().at(-1)).toContain("Could not reach");
});

test("only an admin sets the chain, from priced models that exist, and a removed one drops out", async ({
  hub,
  spare,
}) => {
  await expect((await hub.addPerson("member")).put("/api/models/routing", { fallbacks: [] })).rejects.toThrow("403");
  await expect(route(hub, { fallbacks: [{ ...spare.choice, model: "none" }] })).rejects.toThrow(/400.*no model none/);
  await route(hub, { fallbacks: [spare.choice], small: spare.choice });
  await hub.api.delete(`/api/providers/${spare.choice.providerId}`);
  expect(await hub.api.get("/api/models/routing")).toEqual({ fallbacks: [], small: null });
});

test("compaction uses the model for small jobs, and the agent's own if that fails", async ({ hub, model, spare }) => {
  await route(hub, { small: spare.choice });
  model.otherwise = says("Noted.");
  const chat = await hub.openChat();
  const compact = async () => {
    for (const _ of [1, 2]) await chat.ask("Remember this");
    await hub.api.post("/api/conversations/ceo/compact");
    return [spare.summaries.length, model.summaries.length];
  };
  expect(await compact()).toEqual([1, 0]);
  spare.summarises = refuses(401, "No");
  expect(await compact()).toEqual([2, 1]);
});

const waitsForProvider = (chat) =>
  chat.until(() => chat.of("turn").some(({ turn }) => turn.activity?.startsWith("Waiting for 127")));

test("while a provider has asked for a long wait, turns fall back without sitting it out", async ({
  hub,
  model,
  spare,
}) => {
  await route(hub, { fallbacks: [spare.choice] });
  model.script("ceo", [refuses(429, "Slow down", { headers: { "retry-after": "55" } })]);
  spare.otherwise = says("From the spare.");
  const chat = await hub.openChat();
  expect([await chat.ask("hi"), await chat.ask("again")]).toEqual(["done", "done"]);
  expect([model.requests.length, spare.requests.length]).toEqual([1, 2]);
});

test("a call that is already in line falls back when its provider closes", async () => {
  const traffic = new Traffic();
  const passage = {
    provider: { id: "a", callsAtOnce: 1 },
    lane: "run",
    signal: new AbortController().signal,
    onWait() {},
  };
  const impatience = { longestHoldMs: 5000, failure: () => new Error("Closed") };
  const pass = (more) =>
    traffic.pass(
      { ...passage, ...more },
      async () => 55_000,
      (holdMs) => holdMs,
    );
  await expect(Promise.all([pass({}), pass({ impatience })])).rejects.toThrow("Closed");
});

test("a fallback that has been removed does not cut a model's tries short", async ({ hub, model, spare }) => {
  await route(hub, { fallbacks: [spare.choice] });
  await hub.api.delete(`/api/providers/${spare.choice.providerId}`);
  model.script("ceo", [refuses(500, "Down"), refuses(500, "Down"), says("Back.")]);
  expect(await (await hub.openChat()).ask("hi")).toBe("done");
});

test("one caller's rate limit holds back all the others, and chat goes first afterwards", async ({ hub, model }) => {
  await createProject(hub.api);
  const times = [];
  const timed = (reply) => () => times.push(performance.now()) && reply;
  model.script("WEB-1", [timed(refuses(429, "Slow down", { headers: { "retry-after": "3" } }))]);
  model.otherwise = (request) => timed(request.agent === "ceo" ? says("Hello.") : finishes())();
  const chat = await hub.openChat();
  await fileTask(hub.api);
  const first = await openRun(hub.api, "WEB-1");
  await first.until(() => first.of("turn").some(({ turn }) => turn.activity?.includes("Trying again")));
  await fileTask(hub.api);
  await waitsForProvider(await openRun(hub.api, "WEB-2"));
  await chat.ask("hi");
  for (const key of ["WEB-1", "WEB-2"]) await taskReaches(hub.api, key, "done");

  expect(model.requests.map(({ agent }) => agent)).toEqual(["captain", "ceo", "captain", "captain"]);
  expect(times[1] - times[0]).toBeGreaterThan(2900);
});

test("a local preset takes one call at a time, holds no budget meanwhile, and is waited for longer", async ({
  launch,
  model,
}) => {
  const hub = await launch({
    provider: { ...model.provider(), preset: "llama.cpp", label: "127 local" },
    timing: { betweenMs: 1500 },
  });
  await createProject(hub.api);
  const slow = held(["Nearly", " there."], finishes());
  model.script("WEB-1", [slow.reply]);
  model.script("ceo", [says("Hello.")]);
  await fileTask(hub.api);
  await model.waitForRequests(1);
  const chat = await hub.openChat();
  const [stopped] = [await chat.send("Never mind"), await waitsForProvider(chat)];
  expect(await hub.store.read.reservation.count()).toBe(1);
  await chat.stop();
  await chat.answered(stopped);

  const message = await chat.send("hi");
  // Longer than any other provider may be silent.
  setTimeout(slow.release, 2000);
  await chat.answered(message);
  await taskReaches(hub.api, "WEB-1", "done");
  expect(model.requests.map(({ agent }) => agent)).toEqual(["captain", "ceo"]);
  const [{ id, callsAtOnce }] = (await hub.api.get("/api/providers")).items;
  expect([callsAtOnce, (await hub.api.patch(`/api/providers/${id}`, { callsAtOnce: 4 })).callsAtOnce]).toEqual([1, 4]);
});
