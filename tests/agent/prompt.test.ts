import fc from "fast-check";
import { expect, test } from "vitest";
import { buildPrompt } from "../../src/agent/prompt.ts";
import { checkHistory, joinNeighbours, message } from "../support/model/wire.ts";

const text = fc.oneof(
  fc.constantFrom("", " ", "hi", "😀".repeat(900)),
  fc.nat(6000).map((length) => '"x'.repeat(length)),
);
const call = fc.record({
  providerId: fc.constantFrom("call_0", "call_1", "bad id!", ""),
  name: fc.constantFrom("read_file", "no.such"),
  input: fc.option(fc.record({ text })),
  result: fc.option(text),
});
const event = fc.oneof(
  fc.record({ kind: fc.constantFrom("person", "partial", "receipt", "notice"), text }),
  fc.record({
    kind: fc.constant("step"),
    origin: fc.constantFrom("a", "b"),
    thinks: fc.boolean(),
    text,
    calls: fc.array(call, { maxLength: 4 }),
    lag: fc.nat(2),
    meanwhile: fc.boolean(),
  }),
);

/** A log as any mix of stops, crashes, receipts and changes of model might leave it. */
function toLog(events) {
  const log = [];
  const add = (fields) =>
    log.push({ seq: log.length + 1, type: "message", author: { kind: "person" }, text: "", ...fields });
  const receipt = (detail) => add({ type: "receipt", text: "WEB-1 completed", receipt: { kind: "completed", detail } });
  for (const { kind, text, ...step } of events) {
    if (kind === "person") add({ text: `${text}.` });
    if (kind === "partial") add({ text: `${text}.`, status: "interrupted" });
    if (kind === "receipt") receipt(text);
    if (kind === "notice") add({ type: "notice", text, notice: { level: "info" } });
    if (kind !== "step") continue;
    const calls = step.calls.map((each, index) => ({ ...each, type: "call", id: `${log.length}-${index}` }));
    const thinking = step.thinks
      ? [{ type: "reasoning", text: "", metadata: { provider: { signature: step.origin } } }]
      : [];
    add({
      status: "complete",
      step: {
        origin: step.origin,
        seen: log.length - step.lag,
        facts: { Now: String(log.length) },
        parts: [...thinking, { type: "text", text }, ...calls],
      },
    });
    if (step.meanwhile) receipt("Done.");
    for (const { id, result } of calls)
      if (result !== null) add({ type: "tool", text: result, tool: { phase: "result", id, outcome: "error" } });
  }
  return log;
}

const build = (history, maxBytes, isPinned = () => false) =>
  buildPrompt({
    system: "Be good.",
    toolset: { specs: [], bytes: 2 },
    history,
    memories: [],
    reader: { handle: undefined, inRoom: false, seesImages: true },
    isPinned,
    origin: "a",
    facts: { Now: "now" },
    maxBytes,
  });

function asProviderSees({ role, content }) {
  const of = (type) => content.filter((part) => part.type === type);
  return message(role === "assistant" ? role : "user", {
    text: of("text")
      .map((part) => part.text)
      .join(""),
    calls: of("tool-call").map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
    results: of("tool-result").map(({ toolCallId, output }) => ({ id: toolCallId, text: output.value })),
    signatures: of("reasoning").map(({ providerOptions }) => providerOptions.provider.signature),
  });
}

test("any prefix of any log gives a valid prompt that fits, with its pinned message and no foreign signature", () => {
  fc.assert(
    fc.property(
      fc.array(event, { maxLength: 20 }),
      fc.nat(),
      fc.integer({ min: 3000, max: 60_000 }),
      (events, cut, maxBytes) => {
        const log = toLog([{ kind: "person", text: "The brief" }, ...events]);
        const prompt = build(log.slice(0, 1 + (cut % log.length)), maxBytes, ({ seq }) => seq === 1);
        const messages = joinNeighbours(prompt.messages.map(asProviderSees));

        checkHistory({ messages, tools: [] });
        expect(JSON.stringify(messages)).toContain("The brief");
        expect(messages.flatMap(({ signatures }) => signatures)).not.toContain("b");
        expect(Buffer.byteLength(JSON.stringify(prompt.messages))).toBeLessThanOrEqual(prompt.bytes);
        expect(prompt.bytes).toBeLessThanOrEqual(maxBytes);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});

test("once the window is full, the start of the prompt moves seldom", () => {
  const exchange = (index) => [
    { kind: "person", text: `Question ${index} ${"x".repeat(200)}` },
    { kind: "step", origin: "a", text: "An answer.", calls: [], lag: 0 },
  ];
  const log = toLog(Array.from({ length: 300 }, (_, index) => exchange(index)).flat());
  const starts = Array.from(
    { length: 100 },
    (_, turn) => build(log.slice(0, 401 + 2 * turn), 30_000).messages[0].content[0].text,
  );
  expect(starts[0]).toContain("left out");
  expect(new Set(starts).size).toBeLessThanOrEqual(10);
});

test("a receipt that came while the model was replying is placed after that reply", () => {
  const log = toLog([
    { kind: "person", text: "hi" },
    { kind: "receipt", text: "Done." },
    { kind: "step", origin: "a", text: "Hello.", calls: [], lag: 1 },
    { kind: "person", text: "Next" },
  ]);
  expect(build(log, 10_000).messages.map(({ content }) => content[0].text.includes("WEB-1"))).toEqual([
    false,
    false,
    true,
  ]);
});

test("the last step is kept however much has arrived since", () => {
  const calls = [{ providerId: "a", name: "create_task", input: {}, result: "Filed WEB-4" }];
  const receipts = Array(8).fill({ kind: "receipt", text: "x".repeat(4000) });
  const log = toLog([
    { kind: "person", text: "File it" },
    { kind: "step", origin: "a", text: "", calls, lag: 0 },
    ...receipts,
  ]);
  expect(JSON.stringify(build(log, 8000, ({ seq }) => seq === 1).messages)).toContain("Filed WEB-4");
});
