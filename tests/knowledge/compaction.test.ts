import fc from "fast-check";
import { expect } from "vitest";
import { foldable, foldingPrompt } from "../../src/agent/folding.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, forever, held, refuses, says } from "../support/model/replies.ts";
import { upload } from "../support/sample-files.ts";
import { createProject, fileTask, finishes, openRun, runs, taskReaches } from "../support/work.ts";

const padded = (text) => `${text} ${"word ".repeat(500)}`;
const summariesIn = (chat) => chat.entries.filter(({ type }) => type === "summary");
const contextOf = (api) => api.get("/api/conversations/ceo/context");

async function inSmallWindow({ launch, model }) {
  model.window = 12_000;
  model.otherwise = says("Noted.");
  const hub = await launch();
  return { hub, chat: await hub.openChat() };
}

test("near the window older exchanges are folded in the background, on the meter, and can still be searched", async ({
  launch,
  model,
}) => {
  const { hub, chat } = await inSmallWindow({ launch, model });
  const scribe = held(["They chose a café.", "<remember>Opens in May</remember>"]);
  model.script("scribe", [scribe.reply]);
  await chat.ask(padded("The café is called Größenwahn."));
  for (let part = 1; !(await contextOf(hub.api)).compacting; part++) await chat.ask(padded(`Part ${part}.`));
  const full = await contextOf(hub.api);
  expect(full.usedTokens / full.limitTokens).toBeGreaterThan(0.75);
  expect(await chat.ask("Not held up")).toBe("done");

  model.summarises = says("They chose a café.");
  scribe.release();
  await chat.until(() => summariesIn(chat)[0]);
  model.script("ceo", [callsTool("search_history", { query: "CAFE größenwahn" })]);
  await chat.ask("What was it called?");
  const [before, after] = model.requests.slice(-2);
  expect(before.messages[0].text).toMatch(/Opens in May.*They chose a café/s);
  expect([
    before.raw.includes("Größenwahn"),
    before.raw.includes("left out"),
    before.raw.includes("Not held up"),
  ]).toEqual([false, false, true]);
  expect(after.results[0]).toMatch(/^#1 .* Owner: The café is called Größenwahn/);

  await chat.until(async () => !(await contextOf(hub.api)).compacting);
  expect((await contextOf(hub.api)).usedTokens).toBeLessThan(full.usedTokens);
  expect((await hub.openChat()).texts("message")).toEqual(chat.texts("message"));
  const billed = [...model.requests, ...model.summaries].reduce((sum, { usage }) => sum + usage.input, 0);
  expect((await hub.api.get("/api/usage")).tokens.input).toBe(billed);

  const { openChat } = await launch();
  await (await openChat()).ask("After a restart");
  expect(model.requests.at(-1).messages[0].text).toMatch(/Opens in May.*They chose a café(?!.*Größenwahn)/s);
});

test.for([
  ["is refused", refuses(400, "No")],
  ["is empty", says(" <remember>Lost</remember>")],
  ["is cut off", says("Half a", { cutShort: true })],
])(
  "a summary that %s is not recorded, the earlier one stays, and people are told once",
  async ([, failure], { launch, model }) => {
    const { hub, chat } = await inSmallWindow({ launch, model });
    model.script("scribe", [says("The first summary.")]);
    model.summarises = failure;
    for (let part = 0; part < 16; part++) expect(await chat.ask(padded(`Part ${part}.`))).toBe("done");
    await expect(hub.api.post("/api/conversations/ceo/compact")).rejects.toThrow(/502/);

    expect(chat.texts("summary")).toEqual(["The first summary."]);
    expect(chat.notices()).toEqual([expect.stringMatching(/could not be compacted. Nothing is lost/)]);
    expect(model.requests.at(-1).messages[0].text).toMatch(/The first summary.*left out/s);
    expect((await hub.api.get("/api/conversations/ceo/memories")).items).toEqual([]);

    const failed = model.summaries.length;
    // Of ten crowded steps, only some tried again.
    expect(failed).toBeLessThanOrEqual(6);
    model.summarises = says("Mended.");
    await hub.api.post("/api/conversations/ceo/compact");
    const folded = [model.summaries[0], ...model.summaries.slice(failed)].flatMap(({ heard }) =>
      heard.match(/Part \d+/g),
    );
    expect(folded).toEqual(Array.from({ length: 15 }, (_, part) => `Part ${part}`));
  },
);

test("an overflow error compacts and retries", async ({ launch, model }) => {
  const hub = await launch({ provider: model.provider("openai-compatible", { maxOutputTokens: 1000 }) });
  model.otherwise = says("Noted.");
  const chat = await hub.openChat();
  for (let part = 0; part < 20; part++) await chat.ask(padded(`Part ${part}.`));
  model.window = 12_000;
  expect(await chat.ask("And now?")).toBe("done");

  expect(model.rejections.splice(0)).toHaveLength(1);
  const { raw } = model.requests.at(-1);
  expect([raw.includes("Earlier, they talked."), raw.includes("left out")]).toEqual([true, false]);
  const seen = new Set([...model.summaries.map(({ heard }) => heard), raw].join().match(/Part \d+/g));
  expect(seen.size).toBe(20);
});

test("Compact now keeps the last exchange, and says when there is nothing to do", async ({ hub, model }) => {
  model.otherwise = says("Noted.");
  const chat = await hub.openChat();
  await chat.ask("First");
  await expect(hub.api.post("/api/conversations/ceo/compact")).rejects.toThrow(/409.*nothing to compact/);
  await chat.ask("Second");
  await hub.api.post("/api/conversations/ceo/compact");
  await chat.ask("Third");
  expect(model.requests.at(-1).raw.match(/First|Second\b|Third|they talked/g)).toEqual([
    "they talked",
    "Second",
    "Third",
  ]);
});

test("a restart in mid-compaction loses nothing, and a summary edited meanwhile is not overwritten", async ({
  hub,
  launch,
  model,
}) => {
  model.otherwise = says("Noted.");
  const slow = held(["Stale", " summary."]);
  model.script("scribe", [says(["Never", " done"], { holdUntil: forever }), says("One."), slow.reply, says("Fresh.")]);
  const before = await hub.openChat();
  for (const text of ["First", "Second"]) await before.ask(text);
  hub.api.call("POST", "/api/conversations/ceo/compact").catch(() => {});
  await expect.poll(() => model.summaries.length).toBe(1);

  const { api, openChat } = await launch();
  const chat = await openChat();
  await api.post("/api/conversations/ceo/compact");
  await chat.ask("Third");
  const compacting = api.post("/api/conversations/ceo/compact");
  await expect.poll(() => model.summaries.length).toBe(3);
  await api.put("/api/conversations/ceo/summary", { text: "Mine." });
  slow.release();
  await compacting;
  await chat.waitFor("Fresh.");
  expect([chat.texts("summary"), model.summaries[3].heard]).toEqual([
    ["One.", "Mine.", "Fresh."],
    expect.stringMatching(/Mine\..*Second/s),
  ]);
});

test("a long run is compacted between its steps, after a failure too, keeps its brief, and saves no memory", async ({
  launch,
  model,
}) => {
  const { hub } = await inSmallWindow({ launch, model });
  await createProject(hub.api);
  model.script("scribe", [says(" ")]);
  model.summarises = says("Counted a lot. <remember>Not for a run</remember>");
  model.script("captain", [...Array(14).fill(runs("seq 700")), finishes()]);
  await fileTask(hub.api, "Count", { description: "THE BRIEF" });
  await taskReaches(hub.api, "WEB-1", "done");

  expect(model.requests.at(-1).messages[0].text).toMatch(/Counted a lot.*THE BRIEF/s);
  expect([summariesIn(await openRun(hub.api, "WEB-1")).length > 0, await hub.store.read.memory.count()]).toEqual([
    true,
    0,
  ]);
});

test("a file larger than the window reaches the summary as it is read, and adds nothing to memory", async ({
  launch,
  model,
}) => {
  const { hub, chat } = await inSmallWindow({ launch, model });
  const lines = Array.from({ length: 1500 }, (_, index) => `Clause ${index} binds the parties in this way.`);
  const { id } = await upload(hub.api, "contract.txt", lines.join("\n"));
  model.summarises = says("Read so far. <remember>Planted</remember>");
  model.otherwise = ({ results: [page] }) => {
    const fromLine = page ? Number(/fromLine (\d+)/.exec(page)?.[1]) : 1;
    const [{ path }] = chat.entries[0].attachments;
    return fromLine ? callsTool("read_file", { path, fromLine }, { paceMs: 10 }) : says("Summed up.");
  };
  await chat.ask("Summarise", { attachments: [id] });

  const seen = [...model.summaries, model.requests.at(-1)].map(({ raw }) => raw).join();
  expect([lines.filter((line) => !seen.includes(line)), await hub.store.read.memory.count()]).toEqual([[], 0]);
});

test("a backlog larger than any prompt is folded whole once summaries work again", async ({ hub, model }) => {
  model.otherwise = says("Noted.");
  model.summarises = refuses(400, "No");
  const chat = await hub.openChat();
  for (let part = 0; part < 10; part++) await chat.ask(`Part ${part}. ${"word ".repeat(40_000)}`);
  await expect(hub.api.post("/api/conversations/ceo/compact")).rejects.toThrow(/502/);
  model.summaries.length = 0;
  model.summarises = says("Mended.");
  await hub.api.post("/api/conversations/ceo/compact");
  expect(model.summaries.flatMap(({ heard }) => heard.match(/Part \d/g))).toEqual(
    Array.from({ length: 9 }, (_, part) => `Part ${part}`),
  );
});

test("a brief too long for the window is clipped, and the agent is told where the rest is", async ({
  launch,
  model,
}) => {
  const { hub } = await inSmallWindow({ launch, model });
  await createProject(hub.api);
  model.script("captain", [finishes()]);
  await fileTask(hub.api, "Count", { description: `START ${"word ".repeat(8000)} END` });
  await taskReaches(hub.api, "WEB-1", "done");
  expect(model.requests[0].heard).toMatch(/search_history finds them.*START.*bytes left out.*END/s);
});

test("an entry too long for one result is read back in parts", async ({ launch, model }) => {
  const { chat } = await inSmallWindow({ launch, model });
  const text = Array.from({ length: 1800 }, (_, index) => index).join(" ");
  await chat.ask(text);
  model.otherwise = ({ results: [page] }) => {
    const part = page ? Number(/and part (\d+)/.exec(page)?.[1]) : 1;
    return part ? callsTool("search_history", { from: 1, part }) : says("Read.");
  };
  await chat.ask("Read it back");
  expect(
    chat
      .results()
      .map((result) => result.text.replace(/\n\[Go on.*\]$/, ""))
      .join(""),
  ).toContain(text);
});

test("no fold parts a call from its result, and every request fits and makes progress", () => {
  const part = fc.record({ calls: fc.nat(3), isPerson: fc.boolean(), chars: fc.nat(9000), receipt: fc.boolean() });
  fc.assert(
    fc.property(fc.array(part, { maxLength: 25 }), fc.nat(20_000), (parts, keepBytes) => {
      const entries = [];
      const add = (fields, chars = 10) =>
        entries.push({ seq: entries.length + 1, author: { name: "A" }, text: '"'.repeat(chars), chars, ...fields });
      for (const { calls, isPerson, chars, receipt } of parts) {
        add({ type: "message", ...(!isPerson && { status: "complete", step: {} }) }, chars);
        if (receipt) add({ type: "receipt", receipt: {} });
        for (const phase of isPerson ? [] : ["call", "result"])
          for (let call = 0; call < calls; call++) add({ type: "tool", tool: { phase } }, chars);
      }
      for (let left = foldable({ entries }, keepBytes, 10_000); left.length > 0; ) {
        const { covers, bytes } = foldingPrompt({
          entries: left,
          memories: [],
          isWork: () => true,
          maxBytes: 12_000,
          roomBytes: 10_000,
        });
        expect([entries[covers].type, bytes <= 12_000, covers >= left[0].seq]).toEqual(["message", true, true]);
        left = left.filter(({ seq }) => seq > covers);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
