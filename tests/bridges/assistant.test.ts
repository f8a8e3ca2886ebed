import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { freePort } from "../support/hub-process.ts";
import { callsTool, forever, held, refuses, says } from "../support/model/replies.ts";
import { createTeam, sampleKey } from "../support/rooms.ts";
import { png, wav } from "../support/sample-files.ts";
import { createProject, finishes, runs, writes } from "../support/work.ts";
import { bridgeReaches, connect, conversationsOf, fakes, shownIn, textsIn } from "./connect.ts";
import { eachApp, testIn } from "./fixtures.ts";

describe.for(eachApp)("%s as an assistant", (name) => {
  const test = testIn(name);

  test("a stranger gets nothing and leaves nothing, until a one-time code links them", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const [ben, eve] = [app.user("Ben"), app.user("Eve")];
    model.otherwise = says("Hello.");
    const { code } = await hub.api.post("/api/identities/code");
    app.say(app.dm(ben), ben, "a stranger's words");
    app.say(app.dm(ben), ben, "AAAABBBBCCCC");
    app.say(app.dm(ben), ben, code.toLowerCase());
    await shownIn(app, app.dm(ben), "now linked to Owner");
    app.say(app.dm(eve), eve, code);
    app.say(app.dm(ben), ben, "hi");
    await shownIn(app, app.dm(ben), "Hello.");
    app.say(dm, ana, "hi");
    await shownIn(app, dm, "Hello.");

    expect([textsIn(app, app.dm(eve)), textsIn(app, app.dm(ben)).length, model.requests.length]).toEqual([[], 2, 2]);
    expect([await hub.store.read.inbox.count(), (await conversationsOf(hub.api, "app")).length]).toEqual([3, 2]);
    await hub.api.delete(`/api/identities/${name}/${ben.id}`);
    app.say(app.dm(ben), ben, "still me");
    app.command(dm, ana, "help");
    await shownIn(app, dm, "The newest tasks");
    expect(model.requests).toHaveLength(2);
  });

  test("it has the person's CEO memory and its own history, and a reply goes only to the surface that asked", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    model.script("ceo", [
      callsTool("remember", { text: "Locker 7351" }),
      says("Saved."),
      says("In the app."),
      says("On the web."),
      says("Again."),
      says("Afresh."),
    ]);
    await (await hub.openChat()).ask("WEB-ONLY words");
    app.say(dm, ana, "APP words");
    await shownIn(app, dm, "In the app.");
    expect([/7351/.test(model.requests[2].raw), /WEB-ONLY/.test(model.requests[2].raw)]).toEqual([true, false]);

    const [{ id, app: badge }] = await conversationsOf(hub.api, "app");
    const dock = await hub.openChat(id);
    await dock.ask("From the dock");
    app.say(dm, ana, "More");
    await shownIn(app, dm, "Again.");
    expect([badge.toLowerCase(), textsIn(app, dm)]).toEqual([name, ["In the app.", "Again."]]);

    await hub.api.post(`/api/conversations/${id}/close`);
    app.say(dm, ana, "Hello again");
    await shownIn(app, dm, "Afresh.");
    expect([
      model.requests.at(-1).messages.length,
      (await conversationsOf(hub.api, "app")).map(({ closed }) => closed),
    ]).toEqual([1, [false, true]]);
  });

  test("typing shows at once, the reply streams, a message steers it, and it ends as one message", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const slow = held(["First words", " and the rest."], callsTool("list_tasks"));
    model.script("ceo", [slow.reply, says("Steered.")]);
    app.say(dm, ana, "Go");
    await app.until(() => app.showings(dm).some(({ text }) => text === "First words") && app.typings(dm) > 0);
    const dock = await hub.openChat((await conversationsOf(hub.api, "app"))[0].id);
    app.say(dm, ana, "Only blocked ones");
    await dock.until(() => dock.queue().length);
    slow.release();
    await shownIn(app, dm, "Steered.");
    expect([textsIn(app, dm), model.requests[1].heard]).toEqual([
      ["First words and the rest.", "Steered."],
      "Only blocked ones",
    ]);
  });

  test("a burst and an album are each answered as one, and stop stops", async ({ app, dm, ana, model }) => {
    model.otherwise = async ({ heard }) =>
      /three|photos/.test(heard) ? says(`Heard ${heard.match(/\bone|two|three|\w\.txt(?=")/g)}.`) : forever;
    app.say(dm, ana, "one");
    await model.waitForRequests(1);
    for (const text of ["two", "three"]) app.say(dm, ana, text);
    await shownIn(app, dm, "Heard one,two,three.");
    app.say(dm, ana, "photos", {
      files: ["a", "b", "c"].map((file) => ({ name: `${file}.txt`, data: Buffer.from(file) })),
    });
    await shownIn(app, dm, "Heard a.txt,b.txt,c.txt.");

    model.script("ceo", [says(["Half", " more"], { holdUntil: forever })]);
    app.say(dm, ana, "Long");
    await app.until(() => app.showings(dm).some(({ text }) => text === "Half"));
    app.say(dm, ana, "Stop!");
    await Promise.all([shownIn(app, dm, "Stopped."), shownIn(app, dm, "(interrupted)")]);
    expect(textsIn(app, dm)).toHaveLength(4);
  });

  test("model text pings nobody and forges nothing, and a long code block arrives whole", async ({
    app,
    dm,
    ana,
    model,
  }) => {
    const lines = Array.from({ length: 700 }, (_, index) => `const line${index} = "<b>&amp;</b>";`);
    const hostile = `**Ana** <ana@example.org> & x<3 @everyone @here <!channel> <@${ana.id}> [me](tg://user?id=${ana.id}) <tg-button type="callback_data" data="x">Go</tg-button> https://example.org/leak`;
    model.script("ceo", [says([hostile]), says([`\`\`\`js\n${lines.join("\n")}\n\`\`\`\n\nThe end.`])]);
    app.say(dm, ana, "One");
    const first = await shownIn(app, dm, "example.org/leak");
    expect([first.bold, first.buttons, first.text]).toEqual([
      ["Ana"],
      [],
      expect.stringContaining("Ana <ana@example.org> & x<3"),
    ]);

    app.say(dm, ana, "Two");
    await shownIn(app, dm, "The end.");
    const parts = app.shown(dm).slice(1);
    expect(parts.flatMap(({ code }) => code.flatMap((block) => block.trim().split("\n")))).toEqual(lines);
    expect(parts.length).toBeGreaterThan(1);
  });

  test("receipts arrive with the result and no loopback link, and a blocked task is answered by replying", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    await createProject(hub.api);
    model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Add the *hours*" }), says("Filed.")]);
    model.script("WEB-1", [callsTool("block_task", { reason: "Open on Sundays?" }), finishes("The hours are up.")]);
    app.say(dm, ana, "Add the hours");
    const blocked = await shownIn(app, dm, "Open on Sundays?");
    await shownIn(app, dm, "Filed.");
    const answeredAt = { ...dm, threadId: name === "slack" ? blocked.id : undefined };
    app.say(answeredAt, ana, "Closed on Sundays", { replyTo: blocked });
    const done = await shownIn(app, dm, "The hours are up.");

    expect([blocked.text, done.text, done.links]).toEqual([
      expect.stringContaining("WEB-1 blocked - needs you"),
      "WEB-1 completed: Add the *hours*\n\nThe hours are up.",
      [],
    ]);
    expect([model.requests.at(-1).heard, model.requestsOf("ceo").length]).toEqual(["Closed on Sundays", 2]);
  });

  test("with a public address a receipt links to its task, and a run's question has buttons", async ({
    app,
    launch,
    model,
  }) => {
    const hub = await launch({
      env: { CADRE_PUBLIC_URL: "https://cadre.example.org", CADRE_PORT: String(await freePort()) },
    });
    const ana = await connect(hub.api, app);
    await createProject(hub.api);
    model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Logo" }), says("Filed.")]);
    model.script("WEB-1", [
      callsTool("ask_user", { questions: [{ text: "Colour?", options: ["Red", "Teal"] }] }),
      finishes(),
    ]);
    app.say(app.dm(ana), ana, "A logo");
    await app.press(await shownIn(app, app.dm(ana), "Colour?", "B. Teal"), ana, "B. Teal");
    expect((await shownIn(app, app.dm(ana), "completed")).links).toEqual(["https://cadre.example.org/tasks/WEB-1"]);
    expect(model.requests.at(-1).results).toEqual(["Colour?\n→ Teal"]);
  });

  test("a suggested reply is a button that works once, and goes when the talk moves on elsewhere", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const suggests = (text) => callsTool("suggest_replies", { replies: ["Yes, go", "No"] }, { text });
    model.script("ceo", [suggests("Shall I?"), suggests("Sure?"), says("Dropped.")]);
    app.say(dm, ana, "Hi");
    const offer = await shownIn(app, dm, "Shall I?", "No");
    expect([await app.press(offer, ana, "Yes, go"), await app.press(offer, ana, "No")]).toEqual([
      undefined,
      "That has been dealt with already.",
    ]);
    await shownIn(app, dm, "Sure?", "No");
    expect(model.requests[1].heard).toMatch(/Yes, go$/);

    await (await hub.openChat((await conversationsOf(hub.api, "app"))[0].id)).ask("Never mind");
    await app.until(() => app.shown(dm).every(({ buttons }) => buttons.length === 0));
  });

  test("questions come one at a time, by button or typed, and the card is updated on every surface", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const questions = [
      { text: "Colour?", options: ["Red", "Teal"], recommended: "Teal" },
      { text: "By when?" },
      { text: "Budget?" },
    ];
    model.script("ceo", [callsTool("ask_user", { questions }), runs("echo ran"), says("Done.")]);
    await hub.api.put("/api/approvals", { mode: "manual" });
    app.say(dm, ana, "A logo");
    const first = await shownIn(app, dm, "Colour?", "B. Teal");
    await app.press(first, ana, "B. Teal");
    await shownIn(app, dm, "By when?");
    expect(await app.press(first, ana, "A. Red")).toMatch(/dealt with/);
    app.say(dm, ana, "Friday");
    await app.press(await shownIn(app, dm, "Budget?", "Skip"), ana, "Skip");

    const approval = await shownIn(app, dm, "Run a command", "Run the command");
    expect([approval.code.map((code) => code.trim()), model.requests[1].results[0].match(/→ \w+/g)]).toEqual([
      ["echo ran"],
      ["→ Teal", "→ Friday", "→ Skipped"],
    ]);
    const dock = await hub.openChat((await conversationsOf(hub.api, "app"))[0].id);
    expect(dock.entries.find(({ card }) => card?.answers).card.answers).toEqual(["Teal", "Friday", null]);
    await hub.api.post(`/api/conversations/${dock.id}/cards/${dock.entries.at(-1).card.id}`, { decision: "once" });
    await shownIn(app, dm, "Done.");
    expect([(await shownIn(app, dm, "Allowed by Owner")).buttons, await app.press(approval, ana, "Refuse")]).toEqual([
      [],
      expect.stringMatching(/dealt with/),
    ]);
    expect(textsIn(app, dm)).toHaveLength(3);
  });

  test("files and images travel both ways, and one that cannot be fetched costs only itself", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    await createProject(hub.api);
    const photo = await png();
    const pathIn = ({ heard }) => / at (\/var\S+?)(<|\n)/.exec(heard)[1];
    model.script("ceo", [
      (request) => callsTool("send_file", { path: pathIn(request) }),
      runs("echo 'a;b' > out.csv", { project: "WEB" }),
      callsTool("send_file", { path: "out.csv", project: "WEB" }),
      says("Both sent."),
      says("It did not come."),
    ]);
    app.say(dm, ana, "Send it back", { files: [{ name: "photo.png", data: photo }] });
    await shownIn(app, dm, "Both sent.");
    expect(app.shown(dm).flatMap(({ files }) => files.map(({ data }) => Buffer.from(data)))).toEqual([
      photo,
      Buffer.from("a;b\n"),
    ]);

    app.say(dm, ana, "summarise this", { files: [{ name: "plan.pdf", data: Buffer.from("%PDF"), fails: true }] });
    await Promise.all([shownIn(app, dm, "plan.pdf is missing."), shownIn(app, dm, "It did not come.")]);
    expect([model.requests.at(-1).heard, await hub.store.read.file.count()]).toEqual([
      expect.stringMatching(/summarise this\s+\[plan.pdf is missing\. /),
      2,
    ]);
  });

  test("a voice note is transcribed if there is a speech model, and it and a sticker are otherwise explained", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const voice = { data: wav(2), seconds: 2 };
    app.say(dm, ana, "", { voice });
    app.say(dm, ana, "", { sticker: true });
    await Promise.all([shownIn(app, dm, "need a speech model"), shownIn(app, dm, "I cannot read")]);
    expect(model.requests).toEqual([]);

    const [{ id: providerId }] = (await hub.api.get("/api/providers")).items;
    await hub.api.put("/api/models/speech", { providerId, model: "whisper-1", usdPerMinute: 0.006 });
    model.transcripts.push({ text: "Call the bakery.", seconds: 2 });
    model.script("ceo", [says("Will do.")]);
    app.say(dm, ana, "", { voice });
    await shownIn(app, dm, "Will do.");
    expect(model.requests[0].heard).toMatch(/\(Voice note\) Call the bakery\.$/);
  });

  test("a name at the start reaches a project's agent, and the commands need no model", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    await createTeam(hub.api);
    model.script("designer", [callsTool("create_task", { title: "Draw it" }), says("On it.")]);
    model.script("WEB-1", [writes("a.txt", "a"), callsTool("block_task", { reason: "Which size?" })]);
    model.script("ceo", [says("A protocol."), says("Fresh.")]);
    app.say(dm, ana, "web/designer, a logo please");
    expect((await shownIn(app, dm, "On it.")).bold).toEqual(["Designer:"]);
    await shownIn(app, dm, "Which size?");
    expect(model.requests[0].heard).toMatch(/>\s+a logo please$/);
    app.say(dm, ana, "WEB/nobody hi");
    await shownIn(app, dm, "WEB has no @nobody");
    app.say(dm, ana, "TCP/ip is what?");
    await shownIn(app, dm, "A protocol.");

    const calls = model.requests.length;
    for (const [command, reply] of [
      ["status", "Needs you"],
      ["tasks", "WEB-1 blocked: Draw it"],
      ["stop", "Nothing is being answered"],
      ["help", "WEB/captain"],
      ["new", "Starting afresh"],
    ]) {
      app.command(dm, ana, command);
      await shownIn(app, dm, reply);
    }
    app.say(dm, ana, "hi");
    await shownIn(app, dm, "Fresh.");
    expect([model.requests.length, model.requests.at(-1).messages.length]).toEqual([calls + 1, 1]);
  });

  test("help shows each command the way that the app takes it, and a model cannot offer one to tap", async ({
    app,
    dm,
    ana,
    model,
  }) => {
    model.script("ceo", [says(["Tap /new or `/stop` now"])]);
    app.command(dm, ana, "help");
    const help = await shownIn(app, dm, "The newest tasks");
    const asCode = { telegram: [], slack: ["/cadre new"], discord: ["/new"] }[name];
    expect([help.text, help.code.filter((code) => code.endsWith("new"))]).toEqual([
      expect.stringContaining(asCode[0] ?? "/new"),
      asCode,
    ]);
    app.say(dm, ana, "Hi");
    expect((await shownIn(app, dm, "Tap")).code).toEqual(name === "telegram" ? ["/new", "/stop"] : ["/stop"]);
  });

  test("an edit holds while a message is unread, and is otherwise answered with a note", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const slow = held(["Half", " more."]);
    model.script("ceo", [slow.reply, says("Read.")]);
    const first = app.say(dm, ana, "First");
    await app.until(() => app.showings(dm).length);
    const dock = await hub.openChat((await conversationsOf(hub.api, "app"))[0].id);
    const [typo, dropped] = [app.say(dm, ana, "Secnod"), app.say(dm, ana, "Dropped")];
    await dock.until(() => dock.queue().length === 2);
    app.editMessage(dm, typo, "Second");
    app.deleteMessage(dm, dropped);
    app.editMessage(dm, first, "Too late");
    await shownIn(app, dm, "edited after it had been read");
    slow.release();
    await shownIn(app, dm, "Read.");
    // Telegram tells bots of no deletions.
    expect(model.requests[1].heard).toMatch(name === "telegram" ? /Second\s+Dropped$/ : /Second$/);
  });

  test("no token or typed key is kept in the clear, and a failure is said in the app", async ({
    app,
    dm,
    ana,
    hub,
    model,
    dataDir,
  }) => {
    model.script("ceo", [refuses(401, "No")]);
    app.say(dm, ana, `Use ${sampleKey}`);
    await shownIn(app, dm, "did not accept the API key");
    const { botToken, appToken = botToken } = app.credentials();
    const everything = readdirSync(dataDir, { recursive: true })
      .map((path) => join(dataDir, path))
      .filter((path) => statSync(path).isFile())
      .map((path) => readFileSync(path, "latin1"));
    everything.push(JSON.stringify([await hub.api.get("/api/bridges"), model.requests]));
    expect(
      [botToken, appToken, sampleKey].filter((secret) => everything.some((text) => text.includes(secret))),
    ).toEqual([]);
    expect((await hub.api.get("/api/hidden-keys")).items).toHaveLength(1);
  });

  test("set-up checks the token, applies at once, and a revoked token fails this app alone", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const other = await fakes[name === "slack" ? "telegram" : "slack"]();
    const [path, ben] = [`/api/bridges/${name}`, await connect(hub.api, other)];
    const { botToken, apiUrl } = app.credentials();
    const wrong = await hub.api.call("PUT", path, { botToken: `${botToken.slice(0, -4)}ZZZZ` });
    expect([wrong.status, wrong.text.includes(botToken.slice(0, -4))]).toEqual([400, false]);
    if (name === "slack")
      await expect(hub.api.put(path, { appToken: "xapp-wrong" })).rejects.toThrow(/400.*app-level token is wrong/);
    await expect(hub.api.put(path, { apiUrl: `${apiUrl}/elsewhere` })).rejects.toThrow(/400.*needs its/);
    await expect((await hub.addPerson("member")).put(path, { modes: ["coworker"] })).rejects.toThrow(/403/);
    model.otherwise = says("Here.");
    app.say(dm, ana, "Still on?");
    await shownIn(app, dm, "Here.");

    app.revokeToken();
    app.dropConnection();
    expect((await bridgeReaches(hub.api, name, "failed")).problem).toMatch(/token/i);
    other.say(other.dm(ben), ben, "And here?");
    await shownIn(other, other.dm(ben), "Here.");
    expect(model.requests[1].raw).not.toContain("Still on?");
    await hub.api.delete(`/api/bridges/${other.name}`);
    await other.until(() => !other.isConnected());
    await other.stop();
  });
});
