import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, held, refuses, says } from "../support/model/replies.ts";
import { lastSent, offer, partsOf } from "../support/models.ts";
import { openThread } from "../support/threads.ts";

const families = {
  anthropic: [
    "claude-haiku-4-5",
    "claude-opus-4-5",
    "claude-sonnet-4-6",
    "claude-opus-4-8",
    "claude-opus-5",
    "claude-haiku-5-5",
    "claude-opus-5-5",
    "claude-fable-5-1",
  ],
  openai: ["o3", "gpt-5-mini", "gpt-5.1", "gpt-5.4", "gpt-5.6", "gpt-6-sol", "gpt-6.1-sol"],
  google: ["gemini-2.5-pro", "gemini-2.5-flash-lite", "gemini-3-pro-preview", "gemini-3.5-flash", "gemini-4-neon"],
  "openai-compatible": ["gpt-oss:20b"],
};

const thinkingIn = ({ thinking, output_config, reasoning, reasoning_effort, generationConfig }) =>
  JSON.stringify([thinking, output_config, reasoning, reasoning_effort, generationConfig?.thinkingConfig]);

const scaleFor = async (api, ref) => (await api.get("/api/models")).items.find(({ model }) => model === ref);

test.for(Object.keys(families))(
  "%s takes every level that the picker offers, and each asks for something different",
  { timeout: 60_000 },
  async (kind, { hub, model }) => {
    model.otherwise = says("Yes.", { thinking: "Hm." });
    const thread = await openThread(hub.api, { mode: "light" });
    for (const ref of await offer(hub, kind, ...families[kind])) {
      const { levels } = (await scaleFor(hub.api, ref)).scale;
      const asked = new Set();
      for (const effort of levels) {
        expect(await thread.ask("Well?", { model: ref, effort })).toBe("done");
        asked.add(thinkingIn(lastSent(model)));
      }
      expect([ref, asked.size]).toEqual([ref, levels.length]);
    }
    expect(thread.notices()).toEqual([]);
  },
);

test("an effort reaches each provider in its own words", async ({ hub, model }) => {
  model.otherwise = says("Yes.");
  const thread = await openThread(hub.api, {});
  const gemini = (thinkingConfig) => ({ generationConfig: { thinkingConfig } });
  for (const [kind, given, effort, wanted] of [
    ["anthropic", "claude-opus-5", "low", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }],
    ["anthropic", "claude-opus-5", "off", { thinking: { type: "disabled" } }],
    ["anthropic", "claude-opus-5-5", undefined, { output_config: { effort: "medium" } }],
    ["anthropic", "claude-haiku-4-5", "high", { max_tokens: 16_000, thinking: { budget_tokens: 12_000 } }],
    ["openai", "gpt-6-sol", "off", { reasoning: { effort: "none" } }],
    ["openai", { id: "gpt-6-sol", maxOutputTokens: 128_000 }, "max", { max_output_tokens: 64_000 }],
    ["openai", { id: "tuned", efforts: ["low", "high"] }, "high", { reasoning: { effort: "high", summary: "auto" } }],
    ["google", "gemini-3.5-flash", "minimal", gemini({ thinkingLevel: "minimal", includeThoughts: true })],
    ["google", "gemini-2.5-flash", "off", gemini({ thinkingBudget: 0 })],
    [
      "openai-compatible",
      { id: "qwen", efforts: ["off", "high"], defaultEffort: "high" },
      "off",
      { reasoning_effort: "none" },
    ],
  ]) {
    const [ref] = await offer(hub, kind, given);
    await thread.ask("Well?", { model: ref, effort });
    expect(lastSent(model)).toMatchObject(wanted);
  }
});

test("a model that does not reason has no levels, is sent none, and refuses one", async ({ hub, model }) => {
  model.otherwise = says("Yes.");
  const [plain, muted, gpt] = await offer(hub, "openai", "gpt-4.1", { id: "o3", efforts: [] }, "gpt-6.1-sol");
  expect([(await scaleFor(hub.api, plain)).scale, (await scaleFor(hub.api, muted)).scale]).toEqual([
    undefined,
    undefined,
  ]);
  const thread = await openThread(hub.api, {});
  await expect(thread.send("Hi", { model: plain, effort: "low" })).rejects.toThrow(/400.*gpt-4.1 has no effort/);
  await expect(thread.send("Hi", { model: gpt, effort: "off" })).rejects.toThrow(/400.*takes an effort of low, medium/);
  await thread.ask("Hi", { model: plain });
  expect(lastSent(model).reasoning).toBeUndefined();
  expect(thread.texts("message")).toEqual(["Hi", "Yes."]);
});

test("an effort is remembered for each person and model, and the default clears it", async ({ hub, model }) => {
  model.otherwise = says("Yes.");
  const [sol, luna] = await offer(hub, "openai", "gpt-6-sol", "gpt-6-luna");
  const used = async (thread, more) => {
    await thread.ask("Well?", more);
    return lastSent(model).reasoning.effort;
  };
  const first = await openThread(hub.api, { model: sol, effort: "high" });
  expect([await used(first), await used(first, { model: luna }), await used(first, { model: sol })]).toEqual([
    "high",
    "medium",
    "high",
  ]);
  expect(await used(await openThread(await hub.addPerson("member"), { model: sol }))).toBe("medium");

  await hub.api.put("/api/models/default", partsOf(sol));
  const onAuto = await openThread(hub.api, { model: null });
  expect([await used(onAuto), (await scaleFor(hub.api, sol)).effort]).toEqual(["high", "high"]);
  expect([await used(onAuto, { effort: "medium" }), (await scaleFor(hub.api, sol)).effort]).toEqual([
    "medium",
    undefined,
  ]);
  expect(await used(first)).toBe("medium");
});

test("a thinking budget stays inside what the meter could reserve, and gives way when that is little", async ({
  hub,
  model,
}) => {
  const [haiku] = await offer(hub, "anthropic", { id: "claude-haiku-4-5", price: { input: 0, output: 100 } });
  // The model writes all that it is allowed to.
  model.otherwise = ({ maxOutputTokens }) => says("Yes.", { usage: { input: 10, output: maxOutputTokens } });
  const thread = await openThread(hub.api, { model: haiku, effort: "high" });
  await hub.api.patch(`/api/conversations/${thread.id}`, { title: "Named" });

  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.4 });
  await thread.ask("Think hard");
  expect(lastSent(model)).toMatchObject({ max_tokens: 4000, thinking: { budget_tokens: 3000 } });
  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.52 });
  await thread.ask("Again");
  expect([lastSent(model).max_tokens, lastSent(model).thinking]).toEqual([1200, undefined]);
  expect((await hub.api.get("/api/usage")).costMicros).toBe(520_000);
});

test("an effort that the provider refuses is dropped, with a notice", async ({ hub, model }) => {
  const [qwen] = await offer(hub, "openai-compatible", { id: "qwen", efforts: ["low", "medium"] });
  model.script("ceo", [refuses(400, "Unrecognized request argument supplied: reasoning_effort"), says("Yes.")]);
  const thread = await openThread(hub.api, { model: qwen, effort: "low" });
  expect(await thread.ask("Well?")).toBe("done");
  expect(lastSent(model).reasoning_effort).toBeUndefined();
  expect(thread.notices()).toEqual([expect.stringContaining("qwen is answering without the effort that you chose")]);
});

test("thinking streams before the reply has ended, and stays with each step", async ({ hub, model }) => {
  const [claude] = await offer(hub, "anthropic", "claude-haiku-4-5");
  const { reply, release } = held(["It is", " so."], { thinking: "Weighing it." });
  model.script("ceo", [callsTool("read_org", {}, { thinking: "Look first." }), reply]);
  const thread = await openThread(hub.api, { model: claude, effort: "low" });
  const sent = await thread.send("Well?");
  await thread.until(() => thread.streamed("thinking") === "Look first.Weighing it.");
  release();
  await thread.answered(sent);
  expect(thread.entries.flatMap(({ reasoning }) => reasoning ?? [])).toEqual(["Look first.", "Weighing it."]);
});

test("OpenRouter's list says which levels its models take", async ({ hub, model }) => {
  model.models = ["a/optional", "a/always", "a/plain"];
  const pricing = { prompt: "0.000001", completion: "0.000002" };
  const listing = (reasoning) => ({ pricing, reasoning });
  model.listings.set(
    "a/optional",
    listing({ mandatory: false, default_enabled: false, supported_efforts: ["high", "low"] }),
  );
  model.listings.set(
    "a/always",
    listing({ mandatory: true, default_effort: "high", supported_efforts: ["max", "high"] }),
  );
  model.listings.set("a/plain", listing(undefined));
  await hub.api.post("/api/providers", { ...model.provider(), preset: "openrouter", models: undefined });
  const { items } = await hub.api.get("/api/models");
  expect(Object.fromEntries(items.map(({ name, scale }) => [name, scale]))).toEqual({
    "a/optional": { levels: ["off", "low", "high"], usual: "off" },
    "a/always": { levels: ["high", "max"], usual: "high" },
  });
});
