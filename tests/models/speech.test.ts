import { randomBytes } from "node:crypto";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Meter } from "../../src/meter/meter.ts";
import { beginRequest } from "../../src/meter/requests.ts";
import { boundLength } from "../../src/models/audio-length.ts";
import { hasSpeechModel, transcribe } from "../../src/models/speech.ts";
import { Traffic } from "../../src/models/traffic.ts";
import { Vault } from "../../src/store/vault.ts";
import { test as base, silentLog } from "../support/fixtures.ts";
import { freePort } from "../support/hub-process.ts";
import { forever, refuses } from "../support/model/replies.ts";

const path = "/api/models/speech";
/** At the thinnest speech this is 100 seconds. */
const recording = randomBytes(75_000);
const noTokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

const test = base.extend({
  /** A speech model at 100 micro-dollars a second, and a ten-second recording to give it. */
  speech: async ({ hub, model, dataDir }, use) => {
    const { store, api } = hub;
    const file = join(dataDir, "memo");
    writeFileSync(file, recording);
    const { requestId } = await store.write((tx) => beginRequest(tx, "someone"));
    const scopes = { projectId: "p", agentId: "a", conversationId: "c", requestId };
    const ctx = {
      store,
      vault: await Vault.open(dataDir, store.read),
      traffic: new Traffic(),
      meter: new Meter(store),
      log: silentLog,
    };
    await use({
      file,
      async choose(kind = "openai", more = {}) {
        const { id } = await api.post("/api/providers", { ...model.provider(kind), ...more });
        await api.put(path, { providerId: id, model: "listener", usdPerMinute: 0.006 });
      },
      hear: ({ signal = new AbortController().signal, lane = "chat", firstMs = 30_000, ...audio } = {}) =>
        transcribe(
          { ...ctx, modelTiming: { firstMs, betweenMs: firstMs, backOffMs: 1 } },
          { path: file, mediaType: "audio/mpeg", seconds: 10, ...audio },
          { scopes, lane, signal },
        ),
      /** Each charge as [seconds, micro-dollars, estimated], having checked that nothing is still held. */
      async charges(from = store) {
        expect(await from.read.reservation.count()).toBe(0);
        const rows = await from.read.charge.findMany({ where: { unit: "seconds" }, orderBy: { id: "asc" } });
        return rows.map(({ input, costMicros, estimated }) => [input, Number(costMicros), estimated]);
      },
    });
  },
});

const heard = (model, count = 1) => expect.poll(() => model.recordings.length, { timeout: 20_000 }).toBe(count);

test("an admin chooses a speech model; its price comes from the catalogue or must be given", async ({ hub, model }) => {
  const { api, store } = hub;
  const add = async (kind, more = {}) => (await api.post("/api/providers", { ...model.provider(kind), ...more })).id;
  const [providerId, anthropic, google] = [await add("openai"), await add("anthropic"), await add("google")];
  const local = await add("openai-compatible", { preset: "llama.cpp" });
  const refusalOf = async (body, as = api) => (await as.call("PUT", path, body)).body.error.code;

  expect(await refusalOf({ providerId, model: "gpt-4o-transcribe" })).toBe("no_price");
  expect(await refusalOf({ providerId: anthropic, model: "any", usdPerMinute: 0 })).toBe("invalid");
  expect(await refusalOf({ providerId: google, model: "gemini-3.5-transcribe-live", usdPerMinute: 0 })).toBe("invalid");
  expect(await refusalOf({ providerId: "nobody", model: "whisper-1" })).toBe("not_found");
  for (const wrong of [{ usdPerMinute: -1 }, { price: 1 }, { model: " " }])
    expect(await refusalOf({ providerId, model: "whisper-1", ...wrong })).toBe("invalid");
  const member = await hub.addPerson("member");
  expect(await refusalOf({ providerId, model: "whisper-1" }, member)).toBe("forbidden");
  expect((await member.call("DELETE", path)).status).toBe(403);
  expect([await api.get(path), await hasSpeechModel(store)]).toEqual([null, false]);

  expect((await api.put(path, { providerId: local, model: "voxtral" })).usdPerMinute).toBe(0);
  expect((await api.put(path, { providerId, model: "whisper-1", usdPerMinute: 0 })).usdPerMinute).toBe(0);
  await api.put(path, { providerId, model: "whisper-1" });
  expect(await api.get(path)).toEqual({ providerId, model: "whisper-1", usdPerMinute: 0.006 });
  expect(await hasSpeechModel(store)).toBe(true);
});

test("turning it off, or removing its provider, leaves no speech model", async ({ hub, speech }) => {
  for (const removal of [() => path, ({ providerId }) => `/api/providers/${providerId}`]) {
    await speech.choose();
    await hub.api.delete(removal(await hub.api.get(path)));
    expect([await hub.api.get(path), await hasSpeechModel(hub.store)]).toEqual([null, false]);
    await expect(speech.hear()).rejects.toMatchObject({ code: "no_model" });
  }
});

test.for([
  ["openai", [13, 1300, false]],
  ["openai-compatible", [13, 1300, false]],
  ["google", [10, 1000, true]],
])(
  "%s is sent the recording, and the charge is in seconds, not tokens",
  async ([kind, charge], { hub, model, speech }) => {
    await speech.choose(kind);
    model.transcripts.push({ text: " Buy flour.\n", seconds: 12.2 });
    expect(await speech.hear()).toBe("Buy flour.");
    expect(model.recordings).toEqual([{ model: "listener", mediaType: "audio/mpeg", audio: recording }]);
    expect(await speech.charges()).toEqual([charge]);
    expect(await hub.api.get("/api/usage")).toMatchObject({ costMicros: charge[1], tokens: noTokens });
    expect(Number((await hub.store.read.request.findFirst()).spentMicros)).toBe(charge[1]);
  },
);

test.for(["openai", "google"])(
  "%s takes media types as browsers and sniffers spell them",
  async (kind, { model, speech }) => {
    await speech.choose(kind);
    for (const mediaType of ["audio/webm; codecs=opus", "audio/x-flac", "audio/vnd.wave", "audio/x-m4a", "audio/ogg"]) {
      model.transcripts.push("Yes.");
      expect(await speech.hear({ mediaType })).toBe("Yes.");
    }
  },
);

test("a file's size bounds the length that it states", () => {
  const bound = (seconds, bytes = 750_000, mediaType = "audio/mpeg") => boundLength({ bytes, mediaType, seconds });
  expect(bound(46.5)).toEqual({ worst: 1000, estimate: 47 });
  expect(bound(1)).toEqual({ worst: 1000, estimate: 19 });
  expect(bound(5, 750_000, "audio/wav")).toEqual({ worst: 1000, estimate: 5 });
  expect(bound(3000)).toEqual({ worst: 3000, estimate: 3000 });
  expect(bound(1e12, 1600)).toEqual({ worst: 100, estimate: 100 });
  for (const unknown of [0, -1, Number.NaN, Number.POSITIVE_INFINITY])
    expect(bound(unknown)).toEqual({ worst: 1000, estimate: 1000 });
});

test("the worst case must fit the budget, whatever length the file states", async ({ hub, model, speech }) => {
  await speech.choose();
  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.0099 });
  await expect(speech.hear({ seconds: 1 })).rejects.toMatchObject({ code: "budget_spent" });
  expect(model.recordings).toEqual([]);

  await hub.api.put("/api/budgets/org", { monthlyUsd: 0.025 });
  model.transcripts.push(...Array(5).fill({ text: "Long.", seconds: 100 }));
  const outcomes = await Promise.allSettled([1, 2, 3, 4, 5].map(() => speech.hear({ seconds: 1 })));
  expect(outcomes.map(({ value, reason }) => value ?? reason.code).sort()).toEqual([
    ...Array(2).fill("Long."),
    ...Array(3).fill("budget_spent"),
  ]);
  expect((await hub.api.get("/api/usage")).costMicros).toBe(20_000);
});

test("a recording that is too large, empty or missing is refused before any call", async ({ model, speech }) => {
  await speech.choose("google");
  truncateSync(speech.file, 14_000_001);
  await expect(speech.hear()).rejects.toThrow("is 14.1 MB, and Google takes at most 14 MB");
  await speech.choose("openai");
  // Sparse, and larger than Node can read whole.
  truncateSync(speech.file, 2 ** 32);
  await expect(speech.hear()).rejects.toMatchObject({ code: "too_large" });
  truncateSync(speech.file, 0);
  await expect(speech.hear()).rejects.toMatchObject({ code: "invalid" });
  await expect(speech.hear({ path: `${speech.file}.gone` })).rejects.toMatchObject({ code: "not_found" });
  expect([model.recordings, await speech.charges()]).toEqual([[], []]);
});

test.for([
  ["openai", 25_000_000],
  ["google", 14_000_000],
])("the largest recording allowed fits in a request to %s", async ([kind, bytes], { model, speech }) => {
  await speech.choose(kind);
  truncateSync(speech.file, bytes);
  model.transcripts.push("It fits.");
  expect(await speech.hear()).toBe("It fits.");
});

test("a refusal costs nothing, a cut connection is charged an estimate, and both are tried again", async ({
  model,
  speech,
}) => {
  await speech.choose();
  model.transcripts.push(refuses(503, "Busy"), { breaks: "by-reset" }, { text: "At last.", seconds: 9 });
  expect(await speech.hear()).toBe("At last.");
  expect(await speech.charges()).toEqual([
    [10, 1000, true],
    [9, 900, false],
  ]);
});

test("failures are sorted and tried as for any model, and cost nothing when no work was done", async ({
  model,
  speech,
}) => {
  await speech.choose();
  const elsewhere = { headers: { location: `${model.url}/v1/audio/transcriptions` } };
  for (const [reply, lane, tries, code, message] of [
    [refuses(503, "Busy"), "chat", 3, "provider_failed", /having trouble/],
    [refuses(503, "Busy"), "run", 6, "provider_failed", /having trouble/],
    [refuses(429, "insufficient_quota"), "chat", 1, "provider_failed", /out of credit/],
    [refuses(400, `Bad audio for ${model.key}`), "chat", 1, "provider_failed", /Bad audio for \[hidden key\]/],
    [refuses(307, "Moved", elsewhere), "chat", 1, "provider_failed", /status 307/],
    [refuses(413, "Too big"), "chat", 1, "too_large", /Split or compress/],
  ]) {
    model.recordings.length = 0;
    model.transcripts.push(...Array(tries).fill(reply));
    await expect(speech.hear({ lane })).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect(model.recordings).toHaveLength(tries);
  }
  await speech.choose("google", { apiKey: "wrong" });
  await expect(speech.hear()).rejects.toThrow("did not accept the API key");
  await speech.choose("openai", { baseUrl: `http://127.0.0.1:${await freePort()}/v1` });
  await expect(speech.hear()).rejects.toThrow("Could not reach");
  expect(await speech.charges()).toEqual([]);
});

test("a call that is stopped or stalls is charged an estimate, and one stopped beforehand nothing", async ({
  model,
  speech,
}) => {
  await speech.choose();
  await expect(speech.hear({ signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
  expect(await speech.charges()).toEqual([]);

  model.transcripts.push(...Array(4).fill({ holdUntil: forever }));
  const stop = new AbortController();
  const call = speech.hear({ signal: stop.signal });
  await heard(model);
  stop.abort();
  await expect(call).rejects.toMatchObject({ name: "AbortError" });
  await expect(speech.hear({ firstMs: 50 })).rejects.toThrow("stalled");
  expect(await speech.charges()).toEqual(Array(4).fill([10, 1000, true]));
});

test("a call that a restart abandons is charged its whole reservation", async ({ launch, model, speech }) => {
  await speech.choose();
  model.transcripts.push({ holdUntil: forever });
  // Its store is closed under it, as in a crash, and it ends when the model server does.
  speech.hear().catch(() => {});
  await heard(model);

  const { store, api } = await launch();
  expect(await speech.charges(store)).toEqual([[100, 10_000, true]]);
  expect(await api.get("/api/usage")).toMatchObject({ estimatedMicros: 10_000, tokens: noTokens });
});
