import { describe, expect } from "vitest";
import { newId } from "../../src/store/ids.ts";
import { callsTool, held, says } from "../support/model/replies.ts";
import { createTeam, generalOf, streamWith } from "../support/rooms.ts";
import { createProject, finishes } from "../support/work.ts";
import {
  button,
  chatCard,
  composer,
  dockOf,
  eventually,
  hasChromium,
  openCard,
  say,
  sees,
  signIn,
  test,
} from "./fixtures.ts";

const switcher = (page) => button(dockOf(page), /Switch room/);
const titles = async (page) =>
  page.getByRole("listbox").getByRole("option").locator(".truncate:first-child").allInnerTexts();

describe.runIf(hasChromium)("direct messages and rooms", () => {
  test("a chat card opens an agent's one stream, where it answers from its role and files a task", async ({
    hub,
    home,
    model,
  }) => {
    await createTeam(hub.api);
    model.script("designer", [
      callsTool("create_task", { title: "Draw the logo", assignee: "designer" }),
      says("I have filed it."),
    ]);
    model.script("WEB-1", [finishes("Drawn.")]);
    await say(await openCard(home, hub, "Designer"), "We need a logo");
    await sees(dockOf(home), "WEB-1 completed");
    expect(model.requests[0].system).toContain("You are the Designer");
    await sees(await openCard(home, hub, "Designer"), "I have filed it.");
  });

  test("an unread reply marks its card and the tab's title on every device, until one of them reads it", async ({
    hub,
    home,
    browser,
    model,
  }) => {
    await createTeam(hub.api);
    const other = await (await browser.newContext()).newPage();
    await signIn(other, hub);
    await Promise.all([home, other].map((page) => page.goto(`${hub.url}/projects/WEB`)));
    model.otherwise = says(["The **form** is\nbroken."]);
    const chat = await hub.openChat((await streamWith(hub.api, "qa")).id);
    await chat.ask("Anything?");
    await chat.ask("More?");

    for (const page of [home, other]) {
      await eventually(() => chatCard(page, "QA").innerText()).toMatch(/The form is broken\.\s+2\s+unread/);
      await eventually(() => page.title()).toMatch(/^\(2\) /);
    }
    await chatCard(other, "QA").click();
    await eventually(() => home.title()).not.toMatch(/^\(/);
    expect(await chatCard(home, "QA").innerText()).not.toContain("unread");
    await other.context().close();
  });

  test("the switcher lists the CEO, agents, rooms, apps, channels and History, filters, and the monogram leads back", async ({
    hub,
    home,
    model,
  }) => {
    await Promise.all([createTeam(hub.api), createProject(hub.api, "APP")]);
    const old = await hub.api.post("/api/conversations", {
      kind: "room",
      project: "WEB",
      title: "Old plans",
      agents: ["qa"],
    });
    model.script("qa", [says("Kept for good.")]);
    await (await hub.openChat(old.id)).ask("@qa hello");
    await hub.api.post(`/api/conversations/${old.id}/close`);
    const { projectId, agentId, audience } = await hub.store.read.conversation.findFirst({ where: { title: "CEO" } });
    const data = [
      ["app", "Telegram", "Telegram"],
      ["channel", "#launch", "Slack"],
    ].map(([kind, title, app]) => ({ id: newId(), kind, title, app, projectId, agentId, audience }));
    await hub.store.write(({ db }) => db.conversation.createMany({ data }));

    const dock = await openCard(home, hub, "Designer");
    await composer(dock).fill("A draft for the Designer");
    await switcher(home).click();
    expect(await titles(home)).toEqual([
      "CEO",
      "Captain",
      "Engineer",
      "Designer",
      "QA",
      "General",
      "Telegram",
      "#launch · Slack",
      "Old plans · WEB",
    ]);
    await home.keyboard.type("capt");
    expect(await titles(home)).toEqual(["Captain", "Captain · APP"]);
    await dock.getByRole("combobox").fill("old");
    await home.keyboard.press("Enter");
    await Promise.all([sees(dock, "Kept for good."), sees(dock, "This room is closed.")]);
    expect(await composer(dock).count()).toBe(0);

    await switcher(home).click();
    await home.keyboard.press("Escape");
    await button(home, "Chat with the CEO").click();
    expect(await dock.getByRole("textbox", { name: "Message the CEO" }).inputValue()).toBe("");
    await chatCard(home, "Designer").click();
    expect(await dock.getByRole("textbox", { name: "Message Designer" }).inputValue()).toBe("A draft for the Designer");
  });

  test("in a room @ completes handles, those in line are chips, and a reply's mention only drafts", async ({
    hub,
    home,
    model,
  }) => {
    await createTeam(hub.api);
    const slow = held(["Ask @engineer,", " not `@captain`."]);
    model.script("qa", [slow.reply]);
    model.script("designer", [says("I disagree.")]);
    const dock = await openCard(home, hub, "General");
    await say(dock, "Morning");
    await sees(dock, "Mention a teammate to get a reply");

    await composer(dock).pressSequentially("mail ana@q");
    expect(await home.getByRole("listbox").count()).toBe(0);
    await composer(dock).fill("");
    await composer(dock).pressSequentially("@q\n@");
    await composer(dock).press("Tab");
    await composer(dock).pressSequentially("@des\nready?");
    expect(await composer(dock).inputValue()).toBe("@qa @captain @designer ready?");
    await composer(dock).press("Enter");
    await eventually(() => dock.getByRole("list", { name: "Next to reply" }).innerText()).toBe("@captain\n@designer");
    await dock.getByRole("status", { name: "QA is working" }).waitFor();
    await button(dock, "Cancel @captain").click();
    await button(dock, "Cancel @captain").waitFor({ state: "detached" });
    slow.release();
    await sees(dock, "I disagree.");

    await button(dock, /^Ask @/).click();
    expect([await composer(dock).inputValue(), model.requests.map(({ agent }) => agent)]).toEqual([
      "@engineer ",
      ["qa", "designer"],
    ]);
  });

  test("+ makes a room, which can be closed, while General follows the roster and can only be renamed", async ({
    hub,
    home,
  }) => {
    await createTeam(hub.api);
    const dock = await openCard(home, hub, "General");
    await hub.api.post("/api/projects/WEB/agents", {
      handle: "writer",
      name: "Writer",
      summary: "Writes",
      instructions: "Write.",
    });
    await hub.api.patch("/api/projects/WEB/agents/qa", { enabled: false });
    await eventually(() => button(dock.getByRole("log"), /^@/).allInnerTexts()).toEqual([
      "@captain",
      "@engineer",
      "@designer",
      "@writer",
    ]);
    await button(dock, "Room settings").click();
    expect(await button(home, "Close the room").count()).toBe(0);
    await home.getByLabel("Name").fill("Lobby");
    await button(home, "Save").click();
    await chatCard(home, "Lobby").waitFor();
    expect((await generalOf(hub.api)).title).toBe("Lobby");

    await button(dock, "New room").click();
    await home.getByLabel("Name").fill("Copy");
    await button(home, "Create room").click();
    await sees(home.getByRole("alert"), "Pick at least one");
    await home.getByRole("checkbox", { name: /Writer/ }).check();
    await button(home, "Create room").click();
    await dock.getByRole("textbox", { name: "Message Copy" }).waitFor();
    home.on("dialog", (dialog) => dialog.accept());
    await button(dock, "Room settings").click();
    await button(home, "Close the room").click();
    await sees(dock, "This room is closed.");
    expect(await chatCard(home, "Copy").count()).toBe(0);
  });

  test("the convert button fills in the title and the right default, and receipts flow back", async ({
    hub,
    home,
    model,
  }) => {
    await Promise.all([createTeam(hub.api), createProject(hub.api, "APP")]);
    model.otherwise = ({ tools }) =>
      tools.includes("finish_task") ? finishes() : says("Fix the header. It is too loud.");
    const dialog = home.getByRole("dialog", { name: "Turn into a task" });
    async function convert(within) {
      await say(within, "@qa what next?");
      await sees(within, "too loud");
      await within.getByRole("status", { name: /is working/ }).waitFor({ state: "detached" });
      await button(within, "Turn into a task").last().click();
      expect(await dialog.getByLabel("Title").inputValue()).toBe("Fix the header");
    }

    await convert(home);
    expect(await dialog.getByRole("combobox", { name: "Project" }).inputValue()).toBe("");
    await dialog.getByRole("combobox", { name: "Project" }).selectOption("APP");
    await button(dialog, "File and start").click();
    await sees(home, "APP-1 completed");
    for (const [card, assignee, key] of [
      ["QA", "qa", "WEB-1"],
      ["General", "captain", "WEB-2"],
    ]) {
      await convert(await openCard(home, hub, card));
      expect(await dialog.getByLabel("Assignee").inputValue()).toBe(assignee);
      await button(dialog, "File and start").click();
      await sees(dockOf(home), `${key} completed`);
    }
  });

  test("memory can be read, edited and deleted, and the composer shows the context and compacts it", async ({
    hub,
    home,
    model,
  }) => {
    model.script("ceo", [callsTool("remember", { text: "Prefers teal" }), says("Saved."), says("Fine.")]);
    await say(home, `Remember teal. ${"word ".repeat(20_000)}`);
    await sees(home, "Saved.");
    await say(home, "Next");
    await sees(home, "Fine.");
    await button(home, /Context: (19|20)% in use/).click();
    await button(home, "Compact now").click();
    await Promise.all([sees(home, "Earlier messages were compacted"), button(home, /Context: [12]% in use/).waitFor()]);

    await button(home, "Memory").click();
    const dialog = home.getByRole("dialog", { name: "Memory" });
    await sees(dialog, "Earlier, they talked.");
    await button(dialog, "Edit the memory").click();
    await dialog.getByLabel("What to remember").fill("Prefers red");
    await button(dialog, "Save").click();
    await button(dialog, "Edit the memory").waitFor();
    expect((await hub.api.get("/api/conversations/ceo/memories")).items).toMatchObject([{ text: "Prefers red" }]);
    home.on("dialog", (confirmation) => confirmation.accept());
    await button(dialog, "Delete the memory").click();
    await sees(dialog, "Nothing yet.");
  });
});
