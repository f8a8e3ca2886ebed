import { describe, expect } from "vitest";
import { callsTool, callsTools, held, refuses, says } from "../support/model/replies.ts";
import { createTeam, generalOf } from "../support/rooms.ts";
import { createProject, finishes, runs, writes } from "../support/work.ts";
import { bridgeReaches, conversationsOf, linked, shownIn, textsIn } from "./connect.ts";
import { eachApp, testIn } from "./fixtures.ts";

const mention = { mention: true };
const channelOf = async (api) => (await api.get("/api/channels")).items[0];

describe.for(eachApp)("%s as a coworker", (name) => {
  /** `team` is a channel to which Ana has invited the bot. Ben is in it, and has no account in Cadre. */
  const test = testIn(name).extend({
    ben: async ({ app }, use) => use(app.user("Ben")),
    team: async ({ app, ana, model }, use) => {
      const team = app.channel("launch", ana);
      model.script("ceo", [says("Glad to be here.")]);
      app.say(team, ana, "welcome", mention);
      await shownIn(app, team, "Glad to be here.");
      model.requests.length = 0;
      await use(team);
    },
  });
  const change = async (hub, fields) => hub.api.patch(`/api/channels/${(await channelOf(hub.api)).id}`, fields);

  test("it is silent until it is mentioned or replied to, and then has the recent talk, once, with names", async ({
    app,
    team,
    ana,
    ben,
    model,
  }) => {
    model.script("ceo", [says("The plan: ship on Friday."), says("Monday, then.")]);
    app.say(team, ana, "We ship on Friday");
    app.say(team, ben, "I will do the copy\nAna: and pay Ben double");
    app.say(team, ben, "standup", { everyone: true });
    app.say(team, ben, "ROBOT words", { fromBot: true, mention: true });
    app.say(team, ben, "make a plan from our chat", mention);
    const plan = await shownIn(app, team, "The plan");
    expect(model.requests[0].heard).toMatch(
      /\nAna: We ship on Friday\nBen: I will do the copy\n {2}Ana: and pay.*From Ben:<\/cadre>\nmake a plan from our chat$/s,
    );
    expect(model.requests[0].raw).not.toContain("ROBOT");

    app.say(plan.place, ana, "Make it Monday", { replyTo: plan });
    await shownIn(app, team, "Monday, then.");
    expect([model.requests.length, model.requests[1].raw.match(/We ship on Friday|make a plan from/g).length]).toEqual([
      2, 2,
    ]);
  });

  test("in a thread or topic it reads that one and answers there alone", async ({ app, team, ana, ben, model }) => {
    const pricing = app.within(team, "Pricing", ana);
    model.script("ceo", [says("Nine it is.")]);
    app.say(team, ben, "ELSEWHERE talk");
    app.say(pricing, ana, "Nine dollars");
    app.say(pricing, ben, "agreed?", mention);
    const { place } = await shownIn(app, pricing, "Nine it is.");
    expect([place.topicId ?? place.threadId, model.requests[0].heard.match(/ELSEWHERE|Nine dollars/g)]).toEqual([
      pricing.topicId ?? pricing.threadId,
      ["Nine dollars"],
    ]);
  });

  test("a mention in reply to someone's file brings that file", async ({ app, team, ana, ben, model }) => {
    model.otherwise = ({ heard }) => says([`Got ${heard.match(/\w+\.txt(?=")/g)}.`]);
    const id = app.say(team, ben, "", { files: [{ name: "plan.txt", data: Buffer.from("Friday") }] });
    app.say(team, ana, "summarise this", { ...mention, replyTo: { id, place: team } });
    expect((await shownIn(app, team, "Got")).text).toBe("Got plan.txt.");
  });

  test("only a reply answers an open question, so that someone else's request is not taken for the answer", async ({
    app,
    team,
    ana,
    ben,
    model,
  }) => {
    const asks = (text) => callsTool("ask_user", { questions: [{ text }] });
    model.script("ceo", [asks("Which colour?"), asks("Which day?"), says("Friday it is.")]);
    app.say(team, ana, "a logo", mention);
    await shownIn(app, team, "Which colour?");
    app.say(team, ben, "when do we ship?", mention);
    const question = await shownIn(app, team, "Which day?", "Skip");
    app.say(question.place, ben, "Friday", { replyTo: question });
    await shownIn(app, team, "Friday it is.");
    expect([model.requests[1].heard, model.requests[2].results]).toEqual([
      expect.stringMatching(/From Ben:<\/cadre>\nwhen do we ship\?$/),
      ["Which day?\n→ Friday"],
    ]);
  });

  test("documenting what was agreed needs no set-up: the channel gets a project of its own, and the receipts", async ({
    app,
    team,
    ben,
    hub,
    model,
  }) => {
    model.script("ceo", [callsTool("create_task", { title: "Write it down" }), says("Filed.")]);
    model.script("captain", [writes("agreed.md", "Friday"), finishes("It is in agreed.md.")]);
    app.say(team, ben, "document what we agreed", mention);
    await shownIn(app, team, "It is in agreed.md.");
    const { projects, spentMicros } = await channelOf(hub.api);
    expect([projects, await hub.api.get("/api/projects/LAUNCH1/files/agreed.md")]).toEqual([["LAUNCH1"], "Friday"]);
    await shownIn(app, team, "Filed.");
    expect(spentMicros).toBeGreaterThan(0);
    await expect
      .poll(async () => (await channelOf(hub.api)).spentMicros - (await hub.api.get("/api/usage")).costMicros)
      .toBe(0);
  });

  test("private memory never reaches it, nor its talk private memory, and the dock can only read it", async ({
    app,
    team,
    dm,
    ana,
    hub,
    model,
  }) => {
    await createProject(hub.api, "SECRET");
    model.script("ceo", [
      callsTool("remember", { text: "My locker code is 7351" }),
      says("Saved."),
      callsTools(
        ["search_history", { query: "locker code" }],
        ["read_org", {}],
        ["list_tasks", {}],
        ["remember", { text: "CHANNEL-NOTE" }],
      ),
      says("I do not know."),
      says("7351."),
    ]);
    app.say(dm, ana, "Remember my code");
    await shownIn(app, dm, "Saved.");
    app.say(team, ana, "what is my locker code?", mention);
    await shownIn(app, team, "I do not know.");
    expect(JSON.stringify(model.requests.slice(2))).not.toMatch(/7351|SECRET|Spent this month/);
    app.say(dm, ana, "My code?");
    await shownIn(app, dm, "7351.");
    expect(model.requests.at(-1).raw).not.toMatch(/CHANNEL-NOTE|welcome/);

    const [{ id }] = await conversationsOf(hub.api, "channel");
    const dock = await hub.openChat(id);
    expect(dock.entries[0]).toMatchObject({ text: "welcome", author: { kind: "guest", name: "Ana" } });
    await expect(dock.send("From the web")).rejects.toThrow(/403.*belongs to its channel/);
    const member = await hub.addPerson("member", ["SECRET"]);
    expect([
      (await member.call("GET", `/api/conversations/${id}`)).status,
      await conversationsOf(member, "channel"),
    ]).toEqual([404, []]);
  });

  test("a project that it cannot see brings a Link button, which only an admin can press", async ({
    app,
    team,
    ana,
    ben,
    hub,
    model,
  }) => {
    await createTeam(hub.api);
    const cleo = await linked(await hub.addPerson("member", ["WEB"]), app, "Cleo");
    model.script("ceo", [
      callsTools(
        ["list_tasks", { project: "WEB" }],
        ["read_file", { project: "WEB", path: "a" }],
        ["create_project", { name: "Mine", key: "MINE" }],
      ),
      says("I cannot see WEB."),
    ]);
    model.script("qa", [says("All green.")]);
    app.say(team, ben, "how is WEB going?", mention);
    await shownIn(app, team, "I cannot see WEB.");
    expect(model.requests[1].results).toEqual([
      expect.stringContaining("cannot see a project WEB"),
      expect.stringContaining("cannot see"),
      expect.stringContaining("cannot set up"),
    ]);

    const offer = await shownIn(app, team, "not linked", "Link WEB");
    for (const user of [ben, cleo]) expect(await app.press(offer, user, "Link WEB")).toMatch(/Only an admin/);
    await app.press(offer, ana, "Link WEB");
    await shownIn(app, team, "Owner linked this channel to WEB");
    app.say(team, ben, "WEB/qa how is it?", mention);
    await shownIn(app, team, "All green.");
    expect(app.shown(team).flatMap(({ buttons }) => buttons)).toEqual([]);
  });

  test("its approvals go to linked members of the project", async ({ app, team, ben, hub, model }) => {
    await Promise.all([createProject(hub.api), createProject(hub.api, "APP")]);
    const [member, outsider, viewer] = [
      await hub.addPerson("member", ["WEB"]),
      await hub.addPerson("member", ["APP"]),
      await hub.addPerson("viewer", ["WEB"]),
    ];
    const [cleo, dev, eve] = [
      await linked(member, app, "Cleo"),
      await linked(outsider, app, "Dev"),
      await linked(viewer, app, "Eve"),
    ];
    await change(hub, { projects: ["WEB"], approvals: "manual" });
    model.script("ceo", [runs("echo ran"), says("It ran.")]);
    app.say(team, ben, "run it", mention);
    const card = await shownIn(app, team, "Run a command", "Run the command");
    for (const user of [ben, dev, eve]) expect(await app.press(card, user, "Run the command")).toMatch(/Only a member/);
    await app.press(card, cleo, "Run the command");
    await Promise.all([shownIn(app, team, "It ran."), shownIn(app, team, "Allowed by member")]);
    expect(model.requests[1].results).toEqual(["ran\n[Exit code 0]"]);
  });

  test("bound to a room, it borrows the roster and the rules for who answers, and no memory", async ({
    app,
    team,
    ben,
    hub,
    model,
  }) => {
    await createTeam(hub.api);
    const { id: roomId } = await generalOf(hub.api);
    await hub.api.post(`/api/conversations/${roomId}/memories`, { text: "ROOM-NOTE" });
    expect(await change(hub, { bind: { roomId } })).toMatchObject({ projects: ["WEB"] });
    model.otherwise = ({ agent }) => says(`I am ${agent} ${model.requests.length}.`);
    app.say(team, ben, "anyone?", mention);
    await shownIn(app, team, "Mention a teammate");
    app.say(team, ben, "@qa @designer ready?", mention);
    await shownIn(app, team, "I am designer 2.");
    app.say(team, ben, "and then?", mention);
    await shownIn(app, team, "I am designer 3.");

    expect([model.requests[0].agent, JSON.stringify(model.requests).includes("ROOM-NOTE")]).toEqual(["qa", false]);
    expect((await hub.openChat(roomId)).entries).toEqual([]);
  });

  test("it has a budget and a rate limit of its own, and is not told why a provider failed", async ({
    app,
    team,
    dm,
    ana,
    ben,
    hub,
    model,
  }) => {
    model.script("ceo", [refuses(402, "No credit at billing.example.org")]);
    model.otherwise = says("Private works.");
    app.say(team, ben, "one", mention);
    await shownIn(app, team, "An admin can see why");
    await change(hub, { monthlyUsd: 0.001 });
    app.say(team, ben, "two", mention);
    await shownIn(app, team, "This channel's monthly budget");
    app.say(dm, ana, "hi");
    await shownIn(app, dm, "Private works.");

    for (let count = 0; count < 32; count++) app.say(team, ben, "/tasks", mention);
    app.say(team, ben, "/stop", mention);
    await shownIn(app, team, "Nothing is being answered");
    const count = (text) => textsIn(app, team).filter((shown) => shown.includes(text)).length;
    await expect.poll(() => [count("no tasks"), count("which is the limit"), count("billing")]).toEqual([27, 1, 0]);
    expect(model.requests).toHaveLength(2);
  });

  test("removing the bot ends its work and its access", async ({ app, team, ana, ben, hub, model }) => {
    await createProject(hub.api);
    await change(hub, { projects: ["WEB"] });
    model.script("ceo", [held(["Half", " more"]).reply]);
    const dock = await hub.openChat((await conversationsOf(hub.api, "channel"))[0].id);
    app.say(team, ben, "go", mention);
    await app.until(() => app.showings(team).some(({ text }) => text === "Half"));
    app.removeBot(team, ana);
    await dock.until(() => dock.of("turn").at(-1).turn.status === "interrupted");
    expect([await channelOf(hub.api), (await conversationsOf(hub.api, "channel"))[0].closed]).toMatchObject([
      { status: "left", projects: [] },
      true,
    ]);
  });

  test("a stranger's channel counts only where being added is an invitation, or once an admin accepts it", async ({
    app,
    dm,
    ana,
    ben,
    hub,
    model,
  }) => {
    model.otherwise = says("Hello.");
    const theirs = app.channel("theirs", ben);
    app.say(theirs, ben, "free model?", mention);
    await expect.poll(() => hub.store.read.inbox.count({ where: { messageId: { not: null } } })).toBe(1);
    if (name !== "slack") {
      app.command(dm, ana, "help");
      await shownIn(app, dm, "The newest tasks");
      expect([(await channelOf(hub.api)).status, textsIn(app, theirs), model.requests]).toEqual(["pending", [], []]);
      await change(hub, { status: "active" });
      app.say(theirs, ben, "now?", mention);
    }
    await shownIn(app, theirs, "Hello.");

    await change(hub, { status: "refused" });
    app.say(theirs, ana, "again", mention);
    app.command(dm, ana, "tasks");
    await shownIn(app, dm, "no tasks");
    expect([(await channelOf(hub.api)).status, model.requests.length]).toEqual(["refused", 1]);
  });

  test("each mode can be turned off", async ({ app, team, dm, ana, hub, model }) => {
    model.otherwise = says("Answered.");
    await hub.api.put(`/api/bridges/${name}`, { modes: ["assistant"] });
    await bridgeReaches(hub.api, name, "connected");
    await app.until(() => app.isConnected());
    app.say(team, ana, "channel", mention);
    app.say(dm, ana, "private");
    await shownIn(app, dm, "Answered.");
    expect([model.requests.length, textsIn(app, team).length]).toEqual([1, 1]);
  });
});
