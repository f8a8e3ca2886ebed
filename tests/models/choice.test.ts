import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, held, refuses, says } from "../support/model/replies.ts";
import { lastSent, offer, partsOf } from "../support/models.ts";
import { png, upload } from "../support/sample-files.ts";
import { atRest, delegates, logOf, openThread, saidIn } from "../support/threads.ts";
import { createProject } from "../support/work.ts";

const answerers = (model, agent = "ceo") => model.requestsOf(agent).map((request) => request.model);
const choiceIn = async (api, { id }) => (await api.get(`/api/conversations/${id}`)).choice;

test("history with calls and signed thinking is carried between every two providers", async ({ hub, model }) => {
  const refs = [
    ...(await offer(hub, "anthropic", "claude-sonnet-5-5")),
    ...(await offer(hub, "openai", "gpt-6-sol")),
    ...(await offer(hub, "google", "gemini-3.5-flash")),
    ...(await offer(hub, "openai-compatible", "gpt-oss")),
  ];
  const thread = await openThread(hub.api, {});
  const order = [0, 1, 2, 3, 0, 2, 0, 3, 1, 3, 2, 1, 0];
  for (const [turn, at] of order.entries()) {
    model.script("ceo", [callsTool("read_org", {}, { thinking: `Thought of ${at}.` }), says(`Answer ${turn}.`)]);
    expect(await thread.ask(`Question ${turn}.`, { model: refs[at] })).toBe("done");

    const { messages, raw, model: name } = model.requestsOf("ceo").at(-1);
    expect(name).toBe(partsOf(refs[at]).model);
    expect(messages.flatMap(({ results }) => results)).toHaveLength(turn + 1);
    expect(raw.match(/(Question|Answer) \d+\./g)).toHaveLength(2 * turn + 1);
    const ownTurns = order.slice(0, turn + 1).filter((each) => each === at).length;
    expect(raw.match(/Thought of \d/g)).toEqual(Array(ownTurns).fill(`Thought of ${at}`));
    expect(messages.flatMap(({ signatures }) => signatures)).toHaveLength(at === 3 ? 0 : ownTurns);
  }
  expect(thread.notices()).toEqual([]);
});

test("a model holds from the next message, which waits for a turn of its own, and after a restart", async ({
  launch,
  model,
}) => {
  const hub = await launch();
  const [sol] = await offer(hub, "openai", "gpt-6-sol");
  const { reply, release } = held(["One", " moment."], callsTool("read_org"));
  model.script("ceo", [reply]);
  model.otherwise = says("Yes.");
  const thread = await openThread(hub.api, {});
  await thread.send("First");
  await thread.until(() => thread.streamed());
  const second = await thread.send("Second", { model: sol });
  release();
  await thread.answered(second);
  await (await (await launch()).openChat(thread.id)).ask("Third");
  expect(answerers(model)).toEqual(["scripted", "scripted", "gpt-6-sol", "gpt-6-sol"]);
});

test("Auto is the agent's own model, or in Light the small one, or the default, and says which", async ({
  hub,
  model,
}) => {
  const { api } = hub;
  await createProject(api);
  const [own, small] = await offer(hub, "openai", "gpt-6-sol", "gpt-6-luna");
  await api.put("/api/models/routing", { small: partsOf(small) });
  model.otherwise = says("Yes.");
  const thread = await openThread(api);
  const auto = async (mode) => {
    const said = await api.get(`/api/models/auto?project=WEB&mode=${mode}`);
    await thread.ask("Well?", { mode });
    expect(answerers(model, "captain").at(-1)).toBe(partsOf(said.model).model);
    return [partsOf(said.model).model, said.reason];
  };
  expect(await auto("agent")).toEqual(["scripted", "default"]);
  expect(await auto("light")).toEqual(["gpt-6-luna", "small"]);
  await api.patch("/api/projects/WEB/agents/captain", { model: own });
  expect(await auto("light")).toEqual(["gpt-6-sol", "agent"]);
  expect((await (await hub.addPerson("member")).call("GET", "/api/models/auto?project=WEB")).status).toBe(404);
});

test("a project remembers a person's last model for their new threads there, and only there", async ({ hub }) => {
  const { api } = hub;
  await createProject(api);
  const [sol] = await offer(hub, "openai", "gpt-6-sol");
  const [earlier, thread] = [await openThread(api), await openThread(api)];
  await api.patch(`/api/conversations/${thread.id}`, { model: sol, effort: "low" });
  expect(await choiceIn(api, await openThread(api))).toEqual({ mode: "agent", model: sol, effort: "low" });
  expect(await choiceIn(api, earlier)).toEqual({ mode: "agent" });
  expect(await choiceIn(api, await openThread(api, {}))).toEqual({ mode: "agent" });
  const ben = await hub.addPerson("member", ["WEB"]);
  expect(await choiceIn(ben, await openThread(ben))).toEqual({ mode: "agent" });
  await api.patch(`/api/conversations/${thread.id}`, { model: null });
  expect(await choiceIn(api, await openThread(api))).toEqual({ mode: "agent" });
});

test("a subagent answers with its thread's model and effort", async ({ hub, model }) => {
  await createProject(hub.api);
  const [sol] = await offer(hub, "openai", "gpt-6-sol");
  model.script("captain", [delegates("Count the files")]);
  model.otherwise = says("Done.");
  const thread = await openThread(hub.api);
  await thread.ask("Go", { model: sol, effort: "high" });
  await atRest(hub.api, thread.id);
  const { raw } = model.requests.find(({ system }) => system.includes("You are a subagent"));
  expect(JSON.parse(raw)).toMatchObject({ model: "gpt-6-sol", reasoning: { effort: "high" } });
});

test("a model that is unknown, unpriced or removed is refused by name, and no other answers", async ({
  hub,
  model,
}) => {
  const { api } = hub;
  const [sol, unpriced] = await offer(hub, "openai", "gpt-6-sol", { id: "mystery", price: undefined });
  const [spare] = await offer(hub, "google", "gemini-3.5-flash");
  await api.put("/api/models/routing", { fallbacks: [partsOf(spare)] });
  await expect(openThread(api, { model: "nobody/gpt-99" })).rejects.toThrow(/409.*gpt-99 is not in Settings/);
  await expect(openThread(api, { model: unpriced })).rejects.toThrow(/mystery has no price/);
  await expect((await hub.openChat()).send("Hi", { model: sol })).rejects.toThrow(/400.*Only a thread/);
  expect((await api.get("/api/conversations?kind=thread")).items).toEqual([]);

  const { reply, release } = held(["One", " moment."]);
  model.script("ceo", [reply, says("Back.")]);
  const thread = await openThread(api, { model: sol });
  await thread.send("First");
  await thread.until(() => thread.streamed());
  const waiting = await thread.send("Second", { delivery: "queue" });
  await api.delete(`/api/providers/${partsOf(sol).providerId}`);
  release();
  expect(await thread.answered(waiting)).toBe("failed");
  expect(thread.notices()).toEqual([expect.stringContaining("gpt-6-sol is not in Settings → Models")]);
  await expect(thread.send("Third")).rejects.toThrow(/409.*gpt-6-sol is not in Settings/);

  await thread.ask("Third", { model: null });
  expect(answerers(model)).toEqual(["gpt-6-sol", "scripted"]);
  expect(model.requestsOf("ceo").at(-1).heard).toMatch(/Second[\s\S]*Third/);
});

test("a fallback stands in for the chosen model at its own effort, for that turn only", async ({ hub, model }) => {
  const [claude] = await offer(hub, "anthropic", "claude-opus-5");
  const [sol] = await offer(hub, "openai", "gpt-6-sol");
  await hub.api.put("/api/models/routing", { fallbacks: [partsOf(sol)] });
  model.script("ceo", [refuses(402, "No credit"), says("Standing in."), says("Back.")]);
  const thread = await openThread(hub.api, { model: claude, effort: "max" });
  await thread.ask("First");
  expect(thread.notices()).toEqual([expect.stringContaining("gpt-6-sol is answering in place of claude-opus-5")]);
  expect(lastSent(model).reasoning.effort).toBe("medium");
  await thread.ask("Second");
  expect(lastSent(model)).toMatchObject({ model: "claude-opus-5", output_config: { effort: "max" } });
});

test("after a switch to a smaller window the reply, the gauge and compaction all fit it, and the log stays whole", async ({
  hub,
  model,
}) => {
  const { api } = hub;
  const [tiny] = await offer(hub, "openai-compatible", { id: "tiny", contextWindow: 8000 });
  model.windows.set("tiny", 8000);
  model.otherwise = says("Noted.");
  const thread = await openThread(api, {});
  const gauge = async () => (await api.get(`/api/conversations/${thread.id}/context`)).limitTokens;
  const pages = [1, 2, 3, 4, 5, 6].map((page) => `Page ${page}. ${"Rye and wheat. ".repeat(500)}`.trim());
  for (const page of pages) await thread.ask(page);
  expect(await gauge()).toBeGreaterThan(100_000);

  await api.patch(`/api/conversations/${thread.id}`, { model: tiny });
  expect(await gauge()).toBeLessThan(8000);
  expect(await thread.ask("And now?")).toBe("done");
  await thread.until(() => thread.texts("summary")[0]);
  expect([...new Set(model.summaries.map((request) => request.model))]).toEqual(["tiny"]);
  expect(await saidIn(api, thread.id)).toEqual(expect.arrayContaining(pages));

  const long = `A long one. ${"Oats. ".repeat(5000)}End of it.`;
  expect(await thread.ask(long)).toBe("failed");
  expect(thread.notices().at(-1)).toContain("more than this model can read at once");
  await thread.ask("Try that again", { model: null });
  expect(model.requestsOf("ceo").at(-1).raw).toContain(long);
});

test("a model without vision is sent no image and says so, and the next that can see is shown them all", async ({
  hub,
  model,
}) => {
  const [seeing, blind] = await offer(hub, "openai", "gpt-6-sol", { id: "sightless", vision: false });
  model.blind.add("sightless");
  model.otherwise = says("Yes.");
  const thread = await openThread(hub.api, { model: seeing });
  const picture = async (name) => [(await upload(hub.api, name, await png())).id];
  await thread.ask("Look", { attachments: await picture("one.png") });
  expect(await thread.ask("And this", { model: blind, attachments: await picture("two.png") })).toBe("done");
  expect(thread.notices()).toEqual([expect.stringContaining("two.png could not be read: sightless takes no images")]);
  await thread.ask("Now look", { model: seeing });
  expect(model.requestsOf("ceo").map(({ images }) => images.length)).toEqual([1, 0, 2]);
  expect((await logOf(hub.api, thread.id)).filter(({ attachments }) => attachments)).toHaveLength(2);
});

test("the approved list has prices and input kinds, and each person keeps a shortlist of it", async ({ hub }) => {
  const many = await offer(hub, "openai-compatible", "a", { id: "b", vision: true }, "c", "d", "e", "f", {
    id: "unpriced",
    price: undefined,
  });
  await hub.api.put("/api/models/routing", { fallbacks: [partsOf(many[4])] });
  const viewer = await hub.addPerson("viewer");
  const listed = async (api) =>
    (await api.get("/api/models")).items.flatMap(({ name, listed }) => (listed ? name : []));
  const { items } = await viewer.get("/api/models");
  expect(items.map(({ name }) => name).join(" ")).toBe("scripted a b c d e f");
  expect(items[2]).toMatchObject({ model: many[1], price: { input: 3, output: 15 }, inputs: ["text", "image"] });
  expect(items[1].inputs).toEqual(["text"]);

  await viewer.put("/api/models/shortlist", { models: [many[1], many[2]] });
  await expect(viewer.put("/api/models/shortlist", { models: [many[6]] })).rejects.toThrow("unpriced has no price");
  expect([await listed(viewer), await listed(hub.api)]).toEqual([
    ["b", "c"],
    ["scripted", "a", "e"],
  ]);
  await viewer.put("/api/models/shortlist", { models: null });
  expect(await listed(viewer)).toEqual(["scripted", "a", "e"]);
});
