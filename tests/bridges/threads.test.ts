import { describe, expect, onTestFinished } from "vitest";
import { freePort } from "../support/hub-process.ts";
import { callsTool, forever, says } from "../support/model/replies.ts";
import { atRest, delegates, delegatesOf, errand, logOf, saidIn, threadAbout } from "../support/threads.ts";
import { createProject, finishes, runs } from "../support/work.ts";
import { bridgeReaches, connect, conversationsOf, fakes, linked, shownIn, textsIn } from "./connect.ts";
import { eachApp, testIn } from "./fixtures.ts";

const idIn = ({ results }) => /id ([\w-]+)\)/.exec(results[0])[1];

/** The person's side of a private chat. */
function talker(app, user, model) {
  const dm = app.dm(user);
  let turns = 0;
  const sees = (text, button) => shownIn(app, dm, text, button);
  const say = (text) => app.say(dm, user, text);
  /** Has the agent make these calls, and returns the last one's result. */
  async function calls(agent, ...replies) {
    const ending = `Ending ${++turns}.`;
    model.script(agent, [...replies, says(ending)]);
    say("Go back to the chat about the price list");
    await sees(ending);
    return model.requestsOf(agent).at(-1).results[0];
  }
  const goTo = (id, agent = "ceo") => calls(agent, callsTool("switch_chat", { id }));
  return { sees, say, calls, goTo, command: (name) => app.command(dm, user, name), texts: () => textsIn(app, dm) };
}

async function slackWithSecret(api, model) {
  const app = await fakes.slack();
  app.limitsRate = false;
  onTestFinished(() => app.stop());
  const slack = talker(app, await connect(api, app), model);
  model.script("ceo", [says("Noted, in Slack.")]);
  slack.say("The saffron code is 7351");
  await slack.sees("Noted, in Slack.");
  return slack;
}

const reads = (input) => callsTool("read_chat", input);
const missing = "There is no such conversation.";
const forkOf = async (api, id) =>
  api.post(`/api/conversations/${id}/fork`, { entryId: (await logOf(api, id)).at(-1).id });

const withThread = (name) =>
  testIn(name).extend({
    prices: async ({ hub }, use) => {
      await createProject(hub.api);
      await use(await threadAbout(hub, "Price list", "What should rye cost?", "Rye is 4.50."));
    },
    phone: async ({ app, ana, model }, use) => use(talker(app, ana, model)),
  });

describe.for(eachApp)("a web thread from %s", (name) => {
  const test = withThread(name);

  test("is found by its subject and continued, across a restart, and each reply goes only where it was asked", async ({
    app,
    phone,
    prices,
    model,
    launch,
  }) => {
    const recap = await phone.calls("ceo", callsTool("read_chat", { query: "the price list" }), (request) =>
      callsTool("switch_chat", { id: idIn(request) }),
    );
    expect(recap).toContain("Rye is 4.50.");
    await phone.sees("This chat now continues the thread Price list", "Back to the CEO");

    model.script("captain", [says("Wheat is 3."), says("Oats are 2."), says("Spelt is 5.")]);
    phone.say("And wheat?");
    await phone.sees("Wheat is 3.");
    expect(model.requests.at(-1).raw).toContain("What should rye cost?");
    await prices.ask("And oats?");

    const { api } = await launch();
    await bridgeReaches(api, name, "connected");
    await app.until(() => app.isConnected());
    phone.say("And spelt?");
    await phone.sees("Spelt is 5.");
    expect(phone.texts().filter((text) => /Oats|Wheat|Rye/.test(text))).toEqual([
      expect.stringContaining("Wheat is 3."),
    ]);
    expect((await saidIn(api, prices.id)).slice(2)).toEqual([
      "And wheat?",
      "Wheat is 3.",
      "And oats?",
      "Oats are 2.",
      "And spelt?",
      "Spelt is 5.",
    ]);

    phone.command("status");
    await phone.sees("You are in the thread Price list");
    phone.command("new");
    await phone.sees("You are back with the CEO.");
    model.script("ceo", [says("The CEO here.")]);
    phone.say("Who is this?");
    await phone.sees("The CEO here.");
    expect((await api.get(`/api/conversations/${prices.id}`)).closed).toBe(false);
    expect(await conversationsOf(api, "app")).toMatchObject([{ closed: false }]);
  });

  test("brings an approval to the chat, where it is decided", async ({ app, ana, hub, phone, prices, model }) => {
    await hub.api.put(`/api/conversations/${prices.id}/approvals`, { mode: "manual" });
    await phone.goTo(prices.id);
    model.script("captain", [runs("echo ran"), says("It ran.")]);
    phone.say("Run it");
    const card = await phone.sees("Run a command", "Run the command");
    expect([card.code.map((code) => code.trim()), prices.results()]).toEqual([["echo ran"], []]);
    await app.press(card, ana, "Run the command");
    await phone.sees("It ran.");
    expect((await phone.sees("Allowed by Owner")).buttons).toEqual([]);
    expect(model.requestsOf("captain").at(-1).results).toEqual(["ran\n[Exit code 0]"]);
  });

  test("brings its questions and receipts to the chat that asked for them, and no others", async ({
    app,
    ana,
    phone,
    prices,
    model,
  }) => {
    await phone.goTo(prices.id);
    const asks = (text) => callsTool("ask_user", { questions: [{ text, options: ["Red", "Teal"] }] });
    const files = (title) => callsTool("create_task", { title });
    for (const key of ["WEB-1", "WEB-2"]) model.script(key, [finishes()]);
    model.script("captain", [files("From the web"), asks("Asked on the web?")]);
    await prices.ask("File one");
    await prices.waitFor("WEB-1 completed");

    model.script("captain", [asks("Which colour?"), files("From the phone"), says("Filed.")]);
    phone.say("File another");
    await app.press(await phone.sees("Which colour?", "B. Teal"), ana, "B. Teal");
    await phone.sees("WEB-2 completed");
    expect(phone.texts().join()).not.toMatch(/WEB-1|on the web/);
  });
});

describe("a continued thread", () => {
  const test = withThread("telegram");

  test("is left by its button or in words, can lead to another, and is stopped by the chat", async ({
    app,
    ana,
    hub,
    phone,
    prices,
    model,
  }) => {
    const atHq = await threadAbout(hub, "Hiring", "Whom?", "A baker.", {});
    await phone.goTo(prices.id);
    const first = await phone.sees("Price list", "Back to the CEO");
    model.script("captain", [says(["Thinking", " on."], { holdUntil: forever })]);
    phone.say("Think");
    await prices.until(() => prices.streamed().includes("Thinking"));
    phone.command("stop");
    await phone.sees("Stopped.");

    await phone.goTo(atHq.id, "captain");
    expect(await app.press(first, ana, "Back to the CEO")).toMatch(/left that thread already/);
    await phone.goTo("ceo");
    const said = await saidIn(hub.api, atHq.id);
    expect(said).toHaveLength(4);

    await phone.goTo(atHq.id);
    await app.press(await phone.sees("Hiring", "Back to the CEO"), ana, "Back to the CEO");
    await phone.calls("ceo");
    expect(await saidIn(hub.api, atHq.id)).toEqual(said);
  });

  test("sends a subagent's question, and the reply to its report, to the chat", async ({
    app,
    ana,
    phone,
    prices,
    model,
  }) => {
    await phone.goTo(prices.id);
    model.script("Check the flour", [
      callsTool("ask_user", { questions: [{ text: "Which mill?", options: ["North", "South"] }] }),
      says("North it is."),
    ]);
    await phone.calls("captain", delegates("Check the flour"));
    model.script("captain", [says("The flour is checked.")]);
    await app.press(await phone.sees("Which mill?", "A. North"), ana, "A. North");
    await phone.sees("The flour is checked.");
  });

  test.for(["deleted", "in the Trash"])("ends with a notice when it is %s", async (how, { hub, phone, prices }) => {
    await phone.goTo(prices.id);
    await hub.api.delete(how === "deleted" ? `/api/conversations/${prices.id}` : "/api/projects/WEB");
    await phone.sees("has been deleted, or its project is no longer yours. You are back with the CEO.");
    await phone.calls("ceo");
    expect(phone.texts().filter((text) => text.includes("has been deleted"))).toHaveLength(1);
  });

  test("ends when its person leaves the project, and is nobody else's to continue", async ({
    app,
    hub,
    phone,
    prices,
    model,
  }) => {
    const api = await hub.addPerson("member", ["WEB"]);
    const ben = talker(app, await linked(api, app, "Ben"), model);
    const his = await threadAbout({ api, model }, "Ben's", "Hello", "Hello.");
    expect(await ben.goTo(prices.id)).toBe("There is no such conversation.");
    expect(await phone.goTo((await hub.openChat()).id)).toMatch(/Only a thread/);
    await ben.goTo(his.id);

    await hub.store.write(({ db }) => db.membership.deleteMany());
    await ben.calls("ceo");
    await ben.sees("its project is no longer yours");
    expect(await ben.goTo(his.id)).toMatch(/can no longer be continued/);
    expect(await logOf(api, his.id)).toHaveLength(2);
  });

  test("is that app's alone, as are its forks and subagents, and no app reads another's talk", async ({
    hub,
    phone,
    prices,
    model,
  }) => {
    const { api } = hub;
    const slack = await slackWithSecret(api, model);
    const [slackChat] = await conversationsOf(api, "app");

    // On the web the person may read any of their own. That thread then holds Slack's words.
    const quoting = await threadAbout(hub, "Quoting", "Hello", "Hello.");
    model.script("captain", [reads({ query: "saffron" }), says("Found.")]);
    await quoting.ask("Find it");
    expect(quoting.results()[0].text).toContain("is 7351");

    const before = model.requests.length;
    expect(await phone.goTo(quoting.id)).toMatch(/another chat app/);
    expect(await phone.calls("ceo", reads({ id: slackChat.id }))).toBe(missing);
    for (const input of [{}, { query: "saffron Slack" }])
      expect(await phone.calls("ceo", reads(input))).not.toContain(slackChat.id);
    await phone.goTo(prices.id);
    await phone.calls("captain");
    model.script("captain", [
      reads({ id: slackChat.id }),
      delegates("Find the code"),
      says("Sent."),
      says("Reported."),
    ]);
    model.script("Find the code", [reads({ query: "saffron" }), says("Nothing.")]);
    await prices.ask("Find it from the web");
    await prices.waitFor("Reported.");
    expect(model.requests.slice(before).filter(({ raw }) => raw.includes("is 7351"))).toEqual([]);

    const fork = await forkOf(api, prices.id);
    const [subagent] = (await api.get(`/api/conversations/${prices.id}/delegates`)).items;
    for (const { id } of [prices, fork, subagent])
      expect([await slack.calls("ceo", reads({ id })), await slack.goTo(id)]).toEqual([missing, missing]);
    expect(await slack.calls("ceo", reads({ query: "rye price list" }))).toContain("Nothing matches.");
    expect(await slack.goTo(quoting.id)).toContain("their next messages go there");
  });

  test("gets no other app's words second-hand: by a subagent, a fork or a chat that quotes them", async ({
    hub,
    phone,
    prices,
    model,
  }) => {
    const { api } = hub;
    await slackWithSecret(api, model);
    const quote = says("The saffron code is 7351.");
    model.script("Find the code", [reads({ query: "saffron" }), quote]);
    model.script("captain", [delegates("Find the code"), says("Sent."), says("Reported.")]);
    await prices.ask("Find it");
    await prices.waitFor("Reported.");
    const fork = await forkOf(api, prices.id);
    const stream = await hub.openChat();
    model.script("ceo", [reads({ id: fork.id }), quote]);
    await stream.ask("What did it find?");

    const before = model.requests.length;
    for (const { id } of [prices, fork, stream, ...(await delegatesOf(api, prices.id))])
      expect([await phone.calls("ceo", reads({ id })), await phone.goTo(id)]).toEqual(
        Array(2).fill(expect.stringContaining("another chat app")),
      );
    await phone.calls("ceo", reads({ query: "saffron" }));
    expect(model.requests.slice(before).filter(({ raw }) => raw.includes("is 7351"))).toEqual([]);
  });

  test("keeps a fork of the thread in which it asked another project from other apps", async ({
    hub: { api },
    phone,
    prices,
    model,
  }) => {
    await createProject(api, "APP");
    const slack = await slackWithSecret(api, model);
    await phone.goTo(prices.id);
    model.otherwise = says("Noted.");
    model.script("captain", [callsTool("ask_project", { project: "APP", ...errand("Which port?") })]);
    await prices.ask("Ask APP");
    await atRest(api, prices.id);
    const { id } = await forkOf(api, (await delegatesOf(api, prices.id))[0].id);
    expect(await slack.calls("ceo", reads({ id }))).toBe(missing);
  });

  test("cannot be read or continued from a channel", async ({ app, ana, prices, model }) => {
    const team = app.channel("launch", ana);
    model.script("ceo", [
      callsTool("read_chat", { id: prices.id }),
      callsTool("switch_chat", { id: prices.id }),
      says("I cannot."),
    ]);
    app.say(team, ana, "go back to the price list", { mention: true });
    await shownIn(app, team, "I cannot.");
    expect(
      model.requestsOf("ceo").filter(({ raw, tools }) => raw.includes("Rye is") || /_chat/.test(tools.join())),
    ).toEqual([]);
    expect(textsIn(app, team)).toEqual(["I cannot."]);
  });

  test("is linked to by its whole address, or by its name where the hub has none", async ({
    app,
    dm,
    phone,
    prices,
    model,
    launch,
  }) => {
    const path = `/threads/${prices.id}?at=2`;
    model.script("ceo", [says(`See [the price](${path}).`), says(`Again [the price](${path}), \`[x](${path})\`.`)]);
    phone.say("Where?");
    expect(await phone.sees("See")).toMatchObject({ text: "See the price.", links: [] });

    const port = await freePort();
    const { api } = await launch({ env: { CADRE_PUBLIC_URL: "https://cadre.example.org", CADRE_PORT: String(port) } });
    await bridgeReaches(api, "telegram", "connected");
    phone.say("Where?");
    expect(await shownIn(app, dm, "[x]")).toMatchObject({
      links: [`https://cadre.example.org${path}`],
      code: [`[x](${path})`],
    });
  });
});
