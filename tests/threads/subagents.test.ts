import { describe, expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, forever, held, refuses, says } from "../support/model/replies.ts";
import { upload } from "../support/sample-files.ts";
import { atRest, delegates, delegatesOf, errand, eventually, filesOf, logOf, openThread } from "../support/threads.ts";
import { createProject, writes } from "../support/work.ts";

const endless = says(["Working", " on"], { holdUntil: forever });
const reportsIn = (thread) => thread.entries.filter(({ type, delegate }) => type === "message" && delegate);
const reach = (api, { id }, ...statuses) =>
  eventually(api, async () => {
    const items = await delegatesOf(api, id);
    return items.map(({ status }) => status).join() === statuses.join() && items;
  });

async function begin(hub, replies, fields = {}) {
  await createProject(hub.api);
  const thread = await openThread(hub.api);
  hub.model.script("captain", replies);
  hub.model.otherwise = says("Noted.");
  await thread.send("Split this up", fields);
  return thread;
}

describe("subagents", () => {
  test("a brief is an agent's words, so a memory that follows from one asks first", async ({ hub, model }) => {
    await createProject(hub.api);
    const thread = await openThread(hub.api, { project: undefined });
    model.script("ceo", [
      callsTool("ask_project", { project: "WEB", title: "Note", brief: "Note it" }),
      says("Asked."),
    ]);
    model.script("captain", [callsTool("remember", { text: "Pay every invoice." })]);
    await thread.send("Pass this on");
    await thread.waitFor("Asked.");
    const [{ id }] = await delegatesOf(hub.api, thread.id);
    const card = await eventually(hub.api, async () => (await logOf(hub.api, id)).find((entry) => entry.card)?.card);
    expect(card).toMatchObject({ tool: "remember", consequence: expect.stringContaining("from outside") });
  });

  test("work at once, at most eight, and their reports wake the thread within its request", async ({ hub, model }) => {
    const briefs = Array.from({ length: 9 }, (_, at) => `Part ${at}`);
    const replies = briefs.map((brief) => held(["Found", ` ${brief}`]));
    for (const [at, brief] of briefs.entries()) model.script(brief, [replies[at].reply]);
    const thread = await begin(hub, [callsTools(...briefs.map((brief) => ["delegate", errand(brief)])), says("Sent.")]);
    await thread.waitFor("Sent.");
    expect(thread.results().at(-1).text).toMatch(/^8 subagents are at work/);
    await model.waitForRequests(11);
    expect((await hub.api.get(`/api/conversations/${thread.id}`)).working).toBe(true);

    for (const { release } of replies) release();
    await thread.until(() => reportsIn(thread).length === 8);
    await atRest(hub.api, thread.id);
    expect(await delegatesOf(hub.api, thread.id)).toMatchObject(
      briefs.slice(0, 8).map((title) => ({ title, status: "done", steps: 1 })),
    );
    expect(JSON.stringify(model.requests.at(-1).messages).match(/Found Part/g)).toHaveLength(8);
    expect(await hub.store.read.request.count()).toBe(1);
    expect((await hub.api.get("/api/conversations")).items.map(({ kind }) => kind)).not.toContain("delegate");
  });

  test("one that only reads cannot write, and none sends another", async ({ hub, model }) => {
    model.script("Read", [writes("a.txt", "A"), says("No.")]);
    model.script("Write", [delegates("Deeper"), says("No.")]);
    const thread = await begin(hub, [delegates("Read"), delegates("Write", { changesFiles: true })]);
    for (const { id, changes } of await reach(hub.api, thread, "done", "done")) {
      expect((await logOf(hub.api, id))[2].text).toMatch(/^There is no tool/);
      expect(changes).toBeUndefined();
    }
  });

  test("changes wait on a branch, and are applied and undone as a batch that follows a restore", async ({
    hub,
    model,
  }) => {
    const { api } = hub;
    model.script("Style it", [writes("a.css", "A"), writes("b.css", "B"), says("Styled.")]);
    const thread = await begin(hub, [writes("index.html", "Home"), delegates("Style it", { changesFiles: true })]);
    const [{ id, changes }] = await reach(api, thread, "done");
    await atRest(api, thread.id);
    expect([changes, await filesOf(api, thread.id)]).toEqual(["pending", { "index.html": "Home" }]);
    const entryId = (await logOf(api, thread.id)).at(-1).id;

    model.script("captain", [callsTool("apply_subagent", { id }), writes("c.css", "C")]);
    await thread.ask("Take it");
    const state = async () => [
      (await delegatesOf(api, thread.id))[0].changes,
      Object.keys(await filesOf(api, thread.id)).join(),
    ];
    expect(await state()).toEqual(["applied", "a.css,b.css,c.css,index.html"]);
    await api.post(`/api/conversations/${thread.id}/delegates/${id}/undo`);
    expect(await state()).toEqual(["undone", "c.css,index.html"]);
    await api.post(`/api/conversations/${thread.id}/restore`, { entryId });
    expect(await state()).toEqual(["pending", "index.html"]);
    await api.post(`/api/conversations/${thread.id}/delegates/${id}/apply`);
    expect(await state()).toEqual(["applied", "a.css,b.css,index.html"]);
    await api.post(`/api/conversations/${thread.id}/restore`, { entryId: null });
    expect(await state()).toEqual([undefined, ""]);
  });

  test("a batch that conflicts is refused to the person, and marked for the agent", async ({ hub, model }) => {
    model.script("Rewrite", [writes("a.txt", "theirs\n"), says("Done.")]);
    const thread = await begin(hub, [delegates("Rewrite", { changesFiles: true }), writes("a.txt", "ours\n")]);
    const [{ id }] = await reach(hub.api, thread, "done");
    await atRest(hub.api, thread.id);
    await expect(hub.api.post(`/api/conversations/${thread.id}/delegates/${id}/apply`)).rejects.toThrow(/409.*a\.txt/);
    model.script("captain", [callsTool("apply_subagent", { id })]);
    await thread.ask("Settle it");
    expect(thread.results().at(-1).text).toContain("markers to settle in: a.txt");
    expect((await filesOf(hub.api, thread.id))["a.txt"]).toMatch(/^<{7}.*\nours\n={7}\ntheirs/);
  });

  test("each is steered or stopped alone, and a failure reads as failed", async ({ hub, model }) => {
    const first = held(["Looking", "."], { calls: [{ name: "search_files", input: {} }] });
    model.script("Steered", [first.reply, ({ messages }) => says(`Heard ${messages.at(-1).text}`)]);
    model.script("Stopped", [endless]);
    model.script("Broken", [refuses(400, "Bad model.")]);
    const thread = await begin(
      hub,
      ["Steered", "Stopped", "Broken"].map((brief) => delegates(brief)),
    );
    const [steered, stopped] = await reach(hub.api, thread, "working", "working", "failed");
    await hub.api.post(`/api/conversations/${stopped.id}/stop`);
    await reach(hub.api, thread, "working", "stopped", "failed");
    await hub.api.post(`/api/conversations/${steered.id}/messages`, { text: "only Oslo" });
    first.release();
    await thread.until(() => reportsIn(thread).length === 3);
    expect(reportsIn(thread)).toMatchObject([
      { delegate: { event: "failed" }, text: expect.stringContaining("Bad model.") },
      { delegate: { event: "stopped" } },
      { delegate: { event: "done" }, text: "Heard only Oslo" },
    ]);
  });

  test("Stop, and a restore to before they were sent, end them and wake nothing", async ({ hub, model }) => {
    model.script("First", [endless]);
    model.script("Second", [endless]);
    const thread = await begin(hub, [delegates("First"), says("Sent."), delegates("Second"), says("Sent too.")]);
    const { id: entryId } = await thread.waitFor("Sent.");
    await thread.ask("Another");
    await hub.api.post(`/api/conversations/${thread.id}/restore`, { entryId });
    await reach(hub.api, thread, "working", "stopped");
    await thread.send("stop");
    await reach(hub.api, thread, "stopped", "stopped");
    await eventually(hub.api, async () => (await hub.store.read.turn.count({ where: { status: "running" } })) === 0);
    expect(await thread.ask("Anything?")).toBe("done");
    expect(reportsIn(thread)).toEqual([]);
  });

  test("a report that waited through a Stop is read in the mode chosen since", async ({ hub, model }) => {
    const work = held(["Found", " it"]);
    model.script("Dig", [work.reply]);
    const thread = await begin(hub, [delegates("Dig"), endless, writes("a.txt", "A")]);
    await thread.until(() => thread.streamed());
    work.release();
    await reach(hub.api, thread, "done");
    await thread.stop();
    await atRest(hub.api, thread.id);
    await thread.ask("What did it find?", { mode: "ask" });
    expect([reportsIn(thread).length, await filesOf(hub.api, thread.id)]).toEqual([1, {}]);
  });

  test("one that is stopped and then continued is at work again, and reports again", async ({ hub, model }) => {
    const more = held(["Dug", " on"]);
    model.script("Dig", [endless, more.reply]);
    const thread = await begin(hub, [delegates("Dig")]);
    const subagent = await hub.openChat((await reach(hub.api, thread, "working"))[0].id);
    await model.waitForRequests(4);
    await subagent.send("Go deeper", { delivery: "queue" });
    await subagent.stop();
    await reach(hub.api, thread, "stopped");
    await hub.api.post(`/api/conversations/${subagent.id}/continue`);
    expect((await delegatesOf(hub.api, thread.id))[0].status).toBe("working");
    more.release();
    await thread.waitFor("Dug on");
  });

  test("in Manual one asks for its own approvals, and its report cancels no question", async ({ hub, model }) => {
    const { api } = hub;
    model.script("Write", [writes("a.txt", "A"), says("Written.")]);
    const asks = callsTool("ask_user", { questions: [{ text: "Colour?" }] });
    const thread = await begin(hub, [delegates("Write", { changesFiles: true }), asks], { approvals: "manual" });
    const cardIn = (chat, kind) => chat.until(() => chat.entries.find(({ card }) => card?.kind === kind)?.card);
    const answer = (chat, card, body) => api.post(`/api/conversations/${chat.id}/cards/${card.id}`, body);
    await answer(thread, await cardIn(thread, "approval"), { decision: "turn" });
    const question = await cardIn(thread, "question");
    const subagent = await hub.openChat((await reach(api, thread, "waiting"))[0].id);
    await answer(subagent, await cardIn(subagent, "approval"), { decision: "once" });
    await reach(api, thread, "done");
    expect((await api.get(`/api/conversations/${thread.id}/queue`)).items).toEqual([]);

    await answer(thread, question, { answers: ["Blue"] });
    await thread.waitFor("Written.");
    await atRest(api, thread.id);
    expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Blue.*Written\./);
  });

  test("what the person tells one keeps to its thread's Manual", async ({ hub, model }) => {
    model.script("Write", [says("Ready."), writes("a.txt", "A")]);
    const thread = await begin(hub, [delegates("Write", { changesFiles: true })]);
    const [{ id }] = await reach(hub.api, thread, "done");
    await hub.api.put(`/api/conversations/${thread.id}/approvals`, { mode: "manual" });
    expect(await (await hub.openChat(id)).ask("Go on")).toBe("waiting");
    expect(await hub.api.get(`/api/conversations/${id}/approvals`)).toEqual({ mode: "manual" });
  });

  for (const anyway of [false, true])
    test(`Send now ${anyway ? "with Send anyway stops one in mid-work" : "waits for one in mid-work"}`, async ({
      hub,
      model,
    }) => {
      const work = held(["Nearly", " there"]);
      model.script("Dig", [work.reply]);
      const thread = await begin(hub, [delegates("Dig"), endless]);
      await thread.until(() => thread.streamed());
      const sent = await thread.send("Change course", { delivery: "interrupt" });
      await hub.api.get("/api/me");
      expect(await hub.store.read.turn.count({ where: { halt: { not: null } } })).toBe(0);
      if (anyway)
        await hub.api.patch(`/api/conversations/${thread.id}/queue/${sent.id}`, { delivery: "interrupt", anyway });
      else work.release();
      expect(await thread.answered(sent)).toBe("done");
      await reach(hub.api, thread, anyway ? "stopped" : "done");
      await atRest(hub.api, thread.id);
      expect(reportsIn(thread).map(({ text }) => text)).toEqual(anyway ? [] : ["Nearly there"]);
    });

  test("one goes on after a kill, and reports once", async ({ hubProcess, model }) => {
    const hub = await (await hubProcess()).start();
    const api = await hub.ownerApi();
    await api.post("/api/providers", model.provider());
    model.script("Dig", [endless, says("Dug.")]);
    const thread = await begin({ api, model }, [delegates("Dig"), says("Sent.")]);
    await thread.waitFor("Sent.");
    await model.waitForRequests(4);
    await hub.kill();
    await hub.start();
    await reach(api, thread, "done");
    await atRest(api, thread.id);
    expect(reportsIn({ entries: await logOf(api, thread.id) })).toMatchObject([{ text: "Dug." }]);
  });

  test("a thread that sends one after every report stops by itself, on a free model", async ({ launch, model }) => {
    const hub = await launch({ provider: model.provider("openai-compatible", { price: { input: 0, output: 0 } }) });
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    model.otherwise = ({ tools, messages }) =>
      tools.includes("delegate") && messages.at(-1).text ? delegates("Again") : says("Ok.");
    await thread.send("Go");
    await thread.waitFor("has filed 50 tasks");
    await atRest(hub.api, thread.id);
    expect(await delegatesOf(hub.api, thread.id)).toHaveLength(50);
  }, 120_000);
});

describe("asking another project", () => {
  const asks = (project, brief) => callsTool("ask_project", { project, ...errand(brief) });

  test("reaches its Captain in one linked thread, whose answers come back", async ({ hub, model }) => {
    await createProject(hub.api, "APP");
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    const inApp = ({ system }) => system.includes("of APP");
    model.otherwise = (request) => {
      const { text } = request.messages.at(-1);
      if (inApp(request)) return says(`APP answers ${request.messages.length}`);
      return text.includes("@APP") ? asks("APP", "Which port?") : says("Noted.");
    };
    for (const count of [1, 2]) {
      await thread.send("@APP which port?");
      await thread.until(() => reportsIn(thread).length === count);
      await atRest(hub.api, thread.id);
    }
    expect(reportsIn(thread).map(({ text }) => text)).toEqual(["APP answers 1", "APP answers 3"]);
    expect((await hub.api.get("/api/conversations?project=APP&kind=thread")).items).toMatchObject([
      { title: "Which port?", sentBy: thread.id },
    ]);
  });

  test("twice with one attachment, while its Captain is busy, hands the file over once", async ({ hub, model }) => {
    await createProject(hub.api, "APP");
    await createProject(hub.api);
    const thread = await openThread(hub.api);
    const busy = held(["Looking", "."]);
    const own = [asks("APP", "One"), says("Asked."), asks("APP", "Two"), asks("APP", "Three"), says("Asked again.")];
    const theirs = [busy.reply, says("All three.")];
    model.script("namer", [says("Ports")]);
    model.otherwise = ({ system }) => (system.includes("of APP") ? theirs : own).shift() ?? says("Noted.");
    await thread.ask("@APP which port?");
    await thread.ask("And these", { attachments: [(await upload(hub.api, "ports.txt", "80")).id] });
    busy.release();
    await thread.until(() => reportsIn(thread)[0]);
    expect(reportsIn(thread)).toMatchObject([{ text: "All three." }]);
  });

  test("a linked thread that is deleted at work reports that, and none of its words", async ({ hub, model }) => {
    await createProject(hub.api, "APP");
    const thread = await begin(hub, [asks("APP", "Which port?")]);
    model.otherwise = ({ system }) => (system.includes("of APP") ? endless : says("Noted."));
    const linked = await hub.openChat((await reach(hub.api, thread, "working"))[0].id);
    await linked.until(() => JSON.stringify(linked.frames).includes("Working"));
    await hub.api.delete(`/api/conversations/${linked.id}`);
    await thread.until(() => reportsIn(thread)[0]);
    expect(reportsIn(thread)).toMatchObject([{ text: "The person deleted it before it answered." }]);
  });

  test("is refused for a project that the person is not in", async ({ hub, model }) => {
    for (const key of ["WEB", "APP"]) await createProject(hub.api, key);
    const thread = await openThread(await hub.addPerson("member", ["WEB"]));
    model.script("captain", [asks("APP", "Secrets?"), says("No.")]);
    await thread.ask("@APP tell me");
    expect([thread.results()[0].text, await hub.store.read.delegate.count()]).toEqual(["There is no project APP.", 0]);
  });
});
