import { describe, expect } from "vitest";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { callsTool, callsTools, forever, held, says } from "../support/model/replies.ts";
import { openGeneral, repliesIn } from "../support/rooms.ts";
import { createProject, fileTask, finishes, openRun, readFile, runs, taskReaches, writes } from "../support/work.ts";

const colour = { text: "Which colour?", options: ["Red", "Teal"], recommended: "teal" };
const asks = (...questions) => callsTool("ask_user", { questions });
const cardsIn = (chat) => chat.entries.flatMap(({ card }) => (card && card.kind !== "settled" ? card : []));
const outcomesIn = (chat) => chat.entries.flatMap(({ card }) => card?.outcome ?? []);
const nthCard = (chat, index = 0) => chat.until(() => cardsIn(chat)[index]);
const answer = (api, chat, card, body) => api.post(`/api/conversations/${chat.id}/cards/${card.id}`, body);

describe("question cards", () => {
  test("the turn waits through a restart at no cost, and goes on with the answers", async ({ hub, launch, model }) => {
    model.script("ceo", [runs("true"), asks(colour, { text: "By when?" }), says("Teal it is.")]);
    expect(await (await hub.openChat()).ask("Make a logo")).toBe("waiting");
    const { costMicros } = await hub.api.get("/api/usage");

    const { api, openChat } = await launch();
    const chat = await openChat();
    const card = await nthCard(chat);
    expect(card.questions).toEqual([{ ...colour, recommended: "Teal" }, { text: "By when?" }]);
    expect(chat.of("turn").map(({ turn }) => turn.status)).toEqual(["waiting"]);
    expect([
      (await api.get("/api/usage")).costMicros,
      model.requests.length,
      (await api.get("/api/conversations/ceo")).needsYou,
    ]).toEqual([costMicros, 2, true]);

    await expect(answer(api, chat, card, { answers: ["Teal"] })).rejects.toThrow(/takes 2 answers/);
    await answer(api, chat, card, { answers: ["Teal", null] });
    await chat.waitFor("Teal it is.");
    expect(model.requests[2].results).toEqual(["Which colour?\n→ Teal\n\nBy when?\n→ Skipped: decide this yourself."]);
    expect(new Set(chat.entries.map(({ turnId }) => turnId)).size).toBe(1);
    await expect(answer(api, chat, card, { answers: ["Red", null] })).rejects.toThrow(/409/);
  });

  test("after a day the work ends, the queue goes on, and a late answer picks it up", async ({
    hub,
    launch,
    model,
  }) => {
    const slow = held(["One", " question."], asks(colour));
    model.script("ceo", [slow.reply, says("On to that."), says("Red, then.")]);
    const before = await hub.openChat();
    const first = await before.send("Make a logo");
    await before.until(() => before.streamed());
    await before.send("Another thing");
    slow.release();
    expect([await before.answered(first), model.requests.length]).toEqual(["waiting", 1]);
    const card = await nthCard(before);
    expect(Math.round((Date.parse(card.expiresAt) - Date.now()) / 3_600_000)).toBe(24);

    await hub.store.write(({ db }) => db.card.updateMany({ data: { expiresAt: new Date() } }));
    const { api, openChat } = await launch();
    const chat = await openChat();
    await chat.waitFor("On to that.");
    expect(model.requests[1].results).toEqual(["Not done. No answer came in time."]);
    await answer(api, chat, card, { answers: ["Red"] });
    await chat.waitFor("Red, then.");
    expect([outcomesIn(chat), model.requests[2].heard]).toEqual([
      ["expired", "answered"],
      expect.stringMatching(/Which colour\?\n→ Red$/),
    ]);
  });

  test("a new message ends the wait, and so do Stop and a steer that was already on its way", async ({
    hub,
    model,
  }) => {
    const slow = held(["One", " question."], asks(colour));
    model.script("ceo", [asks(colour), asks(colour), slow.reply, says("Understood.")]);
    const chat = await hub.openChat();
    await chat.ask("Make a logo");
    await chat.ask("Never mind the colour");
    await chat.stop();
    await chat.send("Again");
    await chat.until(() => chat.streamed());
    await chat.send("Use red", { delivery: "steer" });
    slow.release();
    await chat.waitFor("Understood.");
    expect(outcomesIn(chat)).toEqual(["superseded", "stopped", "superseded"]);
    expect((await hub.api.get("/api/conversations/ceo")).needsYou).toBe(false);
  });

  test("a run's question blocks its task, and the answer resumes it with its files and the rest of its step", async ({
    hub,
    model,
  }) => {
    await createProject(hub.api);
    const step = callsTools(["ask_user", { questions: [colour] }], ["run_command", { command: "cat a.txt > b.txt" }]);
    model.script("captain", [writes("a.txt", "kept"), step, finishes()]);
    await fileTask(hub.api);
    expect((await taskReaches(hub.api, "WEB-1", "blocked")).note).toBe("Which colour?");
    const run = await openRun(hub.api, "WEB-1");
    const viewer = await hub.addPerson("viewer", ["WEB"]);
    await expect(answer(viewer, run, await nthCard(run), { answers: ["Red"] })).rejects.toThrow(/403/);
    await answer(hub.api, run, await nthCard(run), { answers: ["Red"] });
    await taskReaches(hub.api, "WEB-1", "done");
    expect(await readFile(hub.api, "b.txt")).toBe("kept");
  });

  test("in a room those next in line wait for the answer and hear it, and a late one goes to whoever asked", async ({
    hub,
    model,
  }) => {
    const room = await openGeneral(hub);
    model.script("designer", [asks(colour), says("Teal."), asks({ text: "Ask @qa for a date?" }), says("Noted.")]);
    model.script("qa", [says("Fine."), says("Yes.")]);
    await room.ask("@designer @qa logo");
    await answer(hub.api, room, await nthCard(room), { answers: ["Teal"] });
    await repliesIn(room, 2);
    expect(model.requestsOf("qa")[0].heard).toMatch(/Which colour\?\n→ Teal/);

    await room.ask("@designer more");
    await room.ask("@qa you");
    await answer(hub.api, room, await nthCard(room, 1), { answers: ["No"] });
    expect((await repliesIn(room, 4)).slice(2)).toEqual(["qa: Yes.", "designer: Noted."]);
  });

  test("in a room, an answer typed as a message goes to whoever asked, and a viewer's message waits behind the card", async ({
    hub,
    model,
  }) => {
    const room = await openGeneral(hub);
    model.script("designer", [asks(colour), says("Teal."), asks(colour)]);
    model.script("qa", [says("Fine.")]);
    await room.ask("@designer @qa logo");
    await room.ask("teal please");
    expect(await repliesIn(room, 2)).toEqual(["designer: Teal.", "qa: Fine."]);

    await room.ask("@designer more");
    const viewer = await Chat.open(await hub.addPerson("viewer", ["WEB"]), room.id);
    expect(await viewer.send("@nobody hi")).toMatchObject({ queued: true });
    expect((await hub.api.get(`/api/conversations/${room.id}`)).needsYou).toBe(true);
  });

  test("a viewer's late answer cannot be made to steer someone else's turn", async ({ hub, model }) => {
    const room = await openGeneral(hub);
    const api = await hub.addPerson("viewer", ["WEB"]);
    const viewer = await Chat.open(api, room.id);
    const slow = held(["One", " moment."]);
    model.script("qa", [asks(colour), slow.reply, callsTool("list_tasks"), says("Checked."), says("Late.")]);
    await viewer.ask("@qa logo");
    await viewer.send("Never mind");
    await room.until(() => room.streamed());
    const owners = await room.send("@qa check the board");
    await answer(api, viewer, await nthCard(room), { answers: ["Red"] });
    const late = (await api.get(`/api/conversations/${room.id}/queue`)).items.at(-1);
    await api.patch(`/api/conversations/${room.id}/queue/${late.id}`, { text: "File a task", delivery: "steer" });
    slow.release();
    await room.answered(owners);
    await room.waitFor("Late.");
    expect(model.requests.map(({ raw }) => raw.includes("File a task"))).toEqual([false, false, false, false, true]);
  });
});

describe("approval cards", () => {
  async function inManual(hub, replies, more = {}) {
    await hub.api.put("/api/approvals", { mode: "manual", ...more });
    hub.model.script("ceo", replies);
    hub.model.otherwise = says("Over.");
    const chat = await hub.openChat();
    await chat.send("Go");
    return chat;
  }
  const project = (key) => callsTool("create_project", { name: "Shop", key });
  const projectKeys = async (api) => (await api.get("/api/projects")).items.map(({ key }) => key).slice(1);

  test("what runs after a restart is exactly what was shown, once, and reading never asks", async ({
    hub,
    launch,
    model,
  }) => {
    const command = `echo ${"long ".repeat(3000)} | wc -w`;
    const card = await nthCard(await inManual(hub, [callsTool("list_tasks"), runs(command, { extra: "dropped" })]));
    expect(card).toMatchObject({
      kind: "approval",
      callKind: "commands",
      action: "Run the command",
      command,
      tool: "run_command",
    });
    expect(card.input).toEqual({ command });
    expect((await hub.api.get("/api/usage")).containerSeconds).toBe(0);

    const { api, openChat } = await launch();
    const chat = await openChat();
    const answers = await Promise.allSettled([1, 2].map(() => answer(api, chat, card, { decision: "once" })));
    await chat.waitFor("Over.");
    expect(answers.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    expect([chat.texts("card"), model.requests.at(-1).results]).toEqual([
      ["Run a command in the sandbox of HQ", "Allowed"],
      ["3000\n[Exit code 0]"],
    ]);
  });

  test("an approved command that a restart cuts off is not run again", async ({ hub, launch, model }) => {
    const before = await inManual(hub, [runs("sleep 60")]);
    await answer(hub.api, before, await nthCard(before), { decision: "once" });
    await before.until(() => before.of("turn").some(({ turn }) => turn.activity === "Running sleep 60"));
    await (await (await launch()).openChat()).waitFor("Over.");
    expect(model.requests.at(-1).results).toEqual([expect.stringContaining("not run again")]);
  });

  test.for([
    ["once", ["commands", "commands", "projects", "commands"]],
    ["kind", ["commands", "projects", "commands"]],
    ["turn", ["commands", "commands"]],
  ])("%s reaches as far as it says, and never into the next turn", async ([decision, asked], { hub }) => {
    const chat = await inManual(hub, [runs("true"), runs("true"), project("SHOP"), says("Done."), runs("true")]);
    for (let index = 0; index < asked.length - 1; index++)
      await answer(hub.api, chat, await nthCard(chat, index), { decision });
    await chat.waitFor("Done.");
    expect(await chat.ask("Again")).toBe("waiting");
    expect([cardsIn(chat).map(({ callKind }) => callKind), await projectKeys(hub.api)]).toEqual([asked, ["SHOP"]]);
  });

  test("refusing, a new message and expiry each leave the call undone and the card as a record", async ({
    hub,
    model,
  }) => {
    const chat = await inManual(hub, [project("AA"), project("BB"), project("CC")]);
    await answer(hub.api, chat, await nthCard(chat), { decision: "refuse" });
    await nthCard(chat, 1);
    await hub.api.put("/api/approvals", { expirySeconds: 1 });
    await chat.send("Something else");
    await chat.until(() => outcomesIn(chat).length === 3);

    expect(outcomesIn(chat)).toEqual(["refused", "superseded", "expired"]);
    for (const card of cardsIn(chat))
      await expect(answer(hub.api, chat, card, { decision: "once" })).rejects.toThrow(/no longer open/);
    expect([await projectKeys(hub.api), model.requests[1].results]).toEqual([[], [expect.stringContaining("refused")]]);
  });

  test("a message outranks its conversation, which outranks the default, and a new choice holds at once", async ({
    hub,
    model,
  }) => {
    const chat = await hub.openChat();
    model.otherwise = ({ results }) =>
      results.length === 1 && !results[0].startsWith("Not done") ? says("Ran.") : runs("true");
    const here = (mode) => hub.api.put("/api/conversations/ceo/approvals", { mode });
    expect([await chat.ask("Go"), await chat.ask("Go", { approvals: "manual" })]).toEqual(["done", "waiting"]);
    await here("manual");
    expect([await chat.ask("Go"), await chat.ask("Go", { approvals: "auto" })]).toEqual(["waiting", "done"]);
    await Promise.all([here("auto"), hub.api.put("/api/approvals", { mode: "manual" })]);
    expect(await chat.ask("Go")).toBe("done");

    const slow = held(["About", " to."], runs("true"));
    model.script("ceo", [slow.reply]);
    const last = await chat.send("Go", { approvals: "auto" });
    await chat.until(() => chat.streamed().includes("About"));
    await here(null);
    slow.release();
    expect(await chat.answered(last)).toBe("waiting");
  });

  test("a steer can turn a run to Manual, where allowing file changes does not allow the merge", async ({
    hub,
    model,
  }) => {
    await createProject(hub.api);
    const slow = held(["One", " moment."], callsTool("list_tasks"));
    model.script("captain", [slow.reply, writes("a.txt", "a"), writes("b.txt", "b"), finishes()]);
    await fileTask(hub.api);
    const run = await openRun(hub.api, "WEB-1");
    await run.until(() => run.streamed());
    await run.send("Careful", { approvals: "manual" });
    slow.release();
    await answer(hub.api, run, await nthCard(run), { decision: "kind" });
    await answer(hub.api, run, await nthCard(run, 1), { decision: "once" });
    await taskReaches(hub.api, "WEB-1", "done");
    expect(cardsIn(run).map(({ action }) => action)).toEqual(["Write the file", "Hand it in"]);
  });

  test("an allowed task then works by itself, and only the person who asked can allow it", async ({ hub, model }) => {
    const room = await openGeneral(hub);
    await hub.api.put("/api/approvals", { mode: "manual" });
    model.script("qa", [callsTool("create_task", { title: "Fix it" }), says("Filed.", { holdUntil: forever })]);
    model.script("WEB-1", [writes("a.txt", "a"), finishes()]);
    await room.ask("@qa go");
    const card = await nthCard(room);
    expect(room.texts("card")).toEqual(["File “Fix it” in WEB"]);
    const admin = await hub.addPerson("admin");
    await expect(answer(admin, room, card, { decision: "once" })).rejects.toThrow(/403/);
    await expect(answer(admin, await Chat.open(admin), card, { decision: "once" })).rejects.toThrow(/404/);
    await answer(hub.api, room, card, { decision: "once" });
    await room.waitFor("WEB-1 completed");
  });
});
