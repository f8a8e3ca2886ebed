import { expect, vi } from "vitest";
import { test } from "../support/fixtures.ts";
import { freePort } from "../support/hub-process.ts";
import { says } from "../support/model/replies.ts";

const connectionTo = (model, kind, more = {}) => ({ ...model.provider(kind), models: undefined, ...more });
const kinds = ["anthropic", "openai", "google", "openai-compatible"];

test.for([
  ["anthropic", ["claude-opus-4-5", "claude-sonnet-4-5", "claude-sonnet-5", "claude-sonnet-5-5"], "claude-sonnet-5-5"],
  ["openai", ["text-embedding-3-small", "gpt-5", "gpt-6.1-sol", "gpt-6-sol", "gpt-5-mini"], "gpt-6.1-sol"],
  ["google", ["gemini-2.5-pro", "gemini-3.5-flash", "gemini-3.8-flash"], "gemini-3.8-flash"],
])(
  "testing a key for %s lists its chat models, priced from the catalogue, the recommended one first",
  async ([kind, ids, best], { hub, model }) => {
    model.models = ids;
    const { models } = await hub.api.post("/api/providers/test", connectionTo(model, kind));
    expect(models[0].id).toBe(best);
    expect(models.map(({ id }) => id).sort()).toEqual(ids.filter((id) => !id.includes("embedding")).sort());
    for (const { price, contextWindow } of models)
      expect(Math.min(price.input, price.output, contextWindow - 100_000)).toBeGreaterThan(0);
  },
);

test("a price with tiers keeps them, and a long prompt is charged wholly at the higher one", async ({
  launch,
  model,
}) => {
  const hub = await launch({ provider: model.provider("google", { id: "gemini-2.5-pro", price: undefined }) });
  const [{ price }] = (await hub.api.get("/api/providers")).items[0].models;
  expect(price).toMatchObject({ input: 1.25, output: 10, tiers: [{ aboveTokens: 200_000, input: 2.5, output: 15 }] });

  model.script("ceo", [says("Long.", { usage: { input: 200_001, output: 100 } })]);
  await (await hub.openChat()).ask("hi");
  expect((await hub.api.get("/api/usage")).costMicros).toBe(Math.ceil(200_001 * 2.5 + 100 * 15));
});

test.for(kinds)("a wrong key for %s is named as such, and is not stored", async (kind, { launch, model }) => {
  const hub = await launch({ provider: null });
  const { status, body } = await hub.api.call(
    "POST",
    "/api/providers",
    connectionTo(model, kind, { apiKey: "sk-wrong" }),
  );
  expect([status, body.error.message]).toEqual([502, expect.stringContaining("did not accept the API key")]);
  expect((await hub.api.get("/api/providers")).items).toEqual([]);
});

test("each mistake in a connection gets its own remedy", async ({ hub, model }) => {
  const problem = async (more) =>
    (await hub.api.call("POST", "/api/providers/test", connectionTo(model, "openai-compatible", more))).body.error
      ?.message;
  expect(await problem({ baseUrl: `http://127.0.0.1:${await freePort()}/v1` })).toContain("Could not reach");
  expect(await problem({ baseUrl: model.url })).toContain("ends in /v1");
  expect(await problem({ baseUrl: `${hub.url}/v1` })).toContain("not as a model server does");
  expect(await problem({ baseUrl: undefined })).toContain("Give the server's address");
  expect(await problem({ baseUrl: "file:///v1" })).toContain("baseUrl");
  expect(await problem({ apiKey: "sk-two\nlines" })).toContain("Copy it again");
  expect(await problem({ apiKey: ` ${model.key}\n`, baseUrl: `${model.url}/v1/` })).toBeUndefined();
});

test("a save changes only what was sent: the key stays, a mask is refused, and it never follows a new address", async ({
  hub,
  model,
}) => {
  const [{ id }] = (await hub.api.get("/api/providers")).items;
  const change = (fields) => hub.api.call("PATCH", `/api/providers/${id}`, fields);
  expect((await change({ label: "Mine" })).body).toMatchObject({
    label: "Mine",
    hasKey: true,
    defaultModel: "scripted",
  });
  for (const apiKey of ["sk-****b36", "••••••••"]) expect((await change({ apiKey })).status).toBe(400);
  expect((await change({ baseUrl: "http://127.0.0.1:1/v1" })).body.error.message).toContain("Enter the key again");

  model.script("ceo", [says("Hello.")]);
  expect(await (await hub.openChat()).ask("hi")).toBe("done");
});

test("a model with no known price is refused until it has one, and zero is a price", async ({ launch, model }) => {
  const hub = await launch({ provider: model.provider("openai-compatible", { price: undefined }) });
  const chat = await hub.openChat();
  expect(await chat.ask("hi")).toBe("failed");
  expect([chat.notices()[0], model.requests]).toEqual([expect.stringContaining("has no known price"), []]);

  const [{ id, models }] = (await hub.api.get("/api/providers")).items;
  await hub.api.patch(`/api/providers/${id}`, { models: [{ ...models[0], price: { input: 0, output: 0 } }] });
  model.script("ceo", [says("Hello.")]);
  expect(await chat.ask("And now?")).toBe("done");
});

test("with no model, the message is kept and answered once there is one", async ({ launch, model }) => {
  const hub = await launch({ provider: null });
  const chat = await hub.openChat();
  await chat.ask("First");
  expect(chat.notices()).toEqual([expect.stringContaining("No model is set up")]);

  await hub.api.post("/api/providers", model.provider());
  model.script("ceo", [says("Hello.")]);
  await chat.ask("Second");
  expect(model.requests[0].heard).toMatch(/First\s+Second$/);
});

test("removing the provider in use forgets its key and falls back to another", async ({ hub, model }) => {
  const second = await hub.api.post("/api/providers", model.provider("anthropic", { id: "other" }));
  expect((await hub.api.get("/api/providers")).items.map(({ defaultModel }) => defaultModel)).toEqual([
    undefined,
    "other",
  ]);
  await hub.api.delete(`/api/providers/${second.id}`);
  expect((await hub.api.get("/api/providers")).items.map(({ defaultModel }) => defaultModel)).toEqual(["scripted"]);
  expect(await hub.store.read.secret.count()).toBe(1);
});

test("a provider without a key is never sent the host's own", async ({ launch, model, onTestFinished }) => {
  vi.stubEnv("OPENAI_API_KEY", "sk-of-the-host");
  onTestFinished(() => vi.unstubAllEnvs());
  model.key = null;
  model.script("ceo", [says("Hello.")]);
  await (await (await launch({ provider: model.provider("openai") })).openChat()).ask("hi");
  expect(JSON.stringify(model.requests[0].headers)).not.toContain("sk-of-the-host");
});

test.for(["ollama", "llama.cpp"])(
  "%s is free by default, and prompts are sized to the window that it really has",
  async (preset, { launch, model }) => {
    model.window = 8192;
    const hub = await launch({
      provider: { ...model.provider("openai-compatible", { contextWindow: 128_000, price: undefined }), preset },
    });
    model.otherwise = says("Noted.");
    const chat = await hub.openChat();
    for (let turn = 0; turn < 6; turn++) expect(await chat.ask(`Part ${turn}: ${"words ".repeat(1200)}`)).toBe("done");

    expect(model.requests.at(-1).raw).not.toContain("Part 0");
    const { costMicros, tokens } = await hub.api.get("/api/usage");
    // Summaries add to the six replies' tokens.
    expect([costMicros, tokens.output >= 12]).toEqual([0, true]);
  },
);

test("set-up warns of Ollama's small window and says how to raise it", async ({ hub, model }) => {
  model.window = 4096;
  model.loaded.add("scripted");
  const { models } = await hub.api.post(
    "/api/providers/test",
    connectionTo(model, "openai-compatible", { preset: "ollama" }),
  );
  expect(models).toMatchObject([{ contextWindow: 4096, note: expect.stringContaining("OLLAMA_CONTEXT_LENGTH") }]);
});
