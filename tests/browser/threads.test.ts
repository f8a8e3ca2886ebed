import { describe, expect } from "vitest";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import { filesOf, logOf, openThread } from "../support/threads.ts";
import { createProject, finishes, runs, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, dockOf, eventually, hasChromium, say, sees } from "./fixtures.ts";
import { answered, gone, listed, logOn, test } from "./thread-fixtures.ts";

const threadsOf = async (api) => (await api.get("/api/conversations?kind=thread")).items;
const newChat = (page) => page.getByRole("link", { name: "New chat", exact: true }).click();

async function chooseMode(page, name) {
  await button(page, /^Mode:/).click();
  await button(page.getByRole("dialog", { name: "Mode" }), new RegExp(`^${name} `)).click();
}

describe.runIf(hasChromium)("named threads", () => {
  test("New chat leaves nothing until it is sent, names itself, and works on with the tab closed", async ({
    realThread: { hub, api },
    page,
    model,
  }) => {
    await newChat(page);
    await sees(page, "What shall we work on?");
    await composer(page).fill("Count the loaves");
    await page.reload();
    expect([await composer(page).inputValue(), (await threadsOf(api)).length]).toEqual(["Count the loaves", 1]);
    expect(await faultsOf(page, "new chat")).toEqual([]);

    const reply = held(["Counting", " is done."]);
    model.names = says("Loaf count");
    model.script("captain", [runs("echo 12 > count.txt"), reply.reply]);
    await composer(page).press("Enter");
    await sees(page, "Counting");
    const [{ id, project }] = await threadsOf(api);
    expect([page.url(), project]).toEqual([`${hub.url}/threads/${id}`, "WEB"]);
    await listed(page).first().getByRole("img", { name: "Working" }).waitFor();

    await page.goto("about:blank");
    reply.release();
    await eventually(async () => (await threadsOf(api))[0]).toMatchObject({ working: false, title: "Loaf count" });
    await page.goto(`${hub.url}/dashboard`);
    await listed(page)
      .filter({ hasText: /Loaf count.*1 unread/ })
      .click();
    await sees(page, "Counting is done.");
    await gone(listed(page).filter({ hasText: "unread" }));
    expect(await filesOf(api, id)).toEqual({ "count.txt": "12\n" });
    await newChat(page);
    await sees(page, "What shall we work on?");
    expect(await composer(page).inputValue()).toBe("");
  });

  test("a first message that cannot be sent stays in the composer, and goes with it to another project", async ({
    hub,
    home,
    model,
  }) => {
    await createProject(hub.api);
    await home.keyboard.press("Control+k");
    await home.getByRole("option", { name: "New chat", exact: true }).click();
    await sees(home, "What shall we work on?");
    await home.route("**/api/conversations", (route) => route.abort(), { times: 1 });
    await say(home, "Hello there");
    await sees(home, "Not sent.");
    await home.getByRole("combobox", { name: "Project" }).selectOption("WEB");
    await home.getByRole("textbox", { name: "Message Captain" }).waitFor();
    expect(await composer(home).inputValue()).toBe("Hello there");
    model.otherwise = says("Hello.");
    await composer(home).press("Enter");
    await answered(home, "Hello.");
    expect(await threadsOf(hub.api)).toMatchObject([{ project: "WEB" }]);
  });

  test("are listed by recent talk, renamed in place, and shown in the dock and its switcher", async ({
    thread: { api, path },
    page,
    model,
  }) => {
    model.otherwise = says("Noted.");
    const other = await openThread(api, {});
    await api.patch(`/api/conversations/${other.id}`, { title: "At HQ" });
    await other.ask("Elsewhere");
    await button(page.getByRole("heading"), "New chat").click();
    await page.getByRole("textbox", { name: "Title" }).fill("Prices");
    await page.keyboard.press("Enter");
    await eventually(() => listed(page).allTextContents()).toEqual(["At HQ1 unread", "PricesWEB"]);
    await say(page, "Here");
    await eventually(() => listed(page).first().textContent()).toBe("PricesWEB");

    await listed(page).first().hover();
    await button(page, "Rename Prices").click();
    await page.keyboard.type("Price list");
    await page.keyboard.press("Enter");
    await eventually(async () => (await api.get(path)).title).toBe("Price list");

    await button(page, "Move to the dock").click();
    await sees(dockOf(page), "Noted.");
    await button(page, /Switch room/).click();
    await page.getByRole("group", { name: "Threads" }).getByRole("option", { name: /At HQ/ }).click();
    await sees(dockOf(page).getByRole("log"), "Elsewhere");
    expect(await faultsOf(page, "docked thread")).toEqual([]);
    await button(page, "Open as a page").click();
    await page.waitForURL(`**/threads/${other.id}`);
  });

  test("deleting one says what goes, stops it, and leaves nothing in the browser", async ({
    thread: { api, id, hub },
    page,
    model,
  }) => {
    model.script("captain", [says(["Working", " on"], { holdUntil: forever })]);
    await say(page, "Begin");
    await sees(logOn(page), "Working");
    await page.route("**/messages", (route) => route.abort());
    await say(page, "marker unsent");
    await composer(page).fill("marker draft");
    const stored = () => page.evaluate(() => JSON.stringify(localStorage).match(/marker/g)?.length ?? 0);
    expect(await stored()).toBe(2);
    await button(page, "Delete this thread").click();
    await sees(page.getByRole("dialog"), /Its work is stopped.*subagents/);
    await button(page.getByRole("dialog"), "Delete").click();
    await sees(page, "What shall we work on?");
    expect([await stored(), await threadsOf(api), await listed(page).count()]).toEqual([0, [], 0]);
    await page.goto(`${hub.url}/threads/${id}`);
    await sees(page, "There is no such thread");
  });

  test("one deleted on another device goes from this one, with its draft", async ({ thread: { api, path }, page }) => {
    await composer(page).fill("marker");
    await api.call("DELETE", path);
    await sees(page, "There is no such thread");
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("marker");
  });

  test("a search hit opens at its message, and a waiting card is reached from the dashboard", async ({
    thread: { hub, id },
    page,
    model,
  }) => {
    model.script("captain", [
      says("Rye is cheapest."),
      callsTool("ask_user", { questions: [{ text: "Which flour?" }] }),
    ]);
    await say(page, "Compare them");
    await answered(page, "Rye is cheapest.");
    await say(page, "Order some");
    await listed(page).getByRole("img", { name: "Needs you" }).waitFor();
    await page.getByRole("link", { name: "1 needs you" }).click();
    await page.getByRole("region", { name: "Needs you" }).getByRole("heading").getByRole("link").click();
    await sees(dockOf(page), "Which flour?");
    await page.goto(`${hub.url}/threads/${id}?at=2`);
    await sees(page.locator("[aria-current=location]"), "Rye is cheapest.");
  });
});

describe.runIf(hasChromium)("modes", () => {
  const plan = {
    title: "Add a menu",
    summary: "A page that lists the **breads**, with their prices.",
    steps: [{ title: "Write the page", detail: "One list." }, { title: "Link to it" }],
    assumptions: ["Prices are in euros"],
  };
  const card = (page) => page.getByRole("region", { name: "Plan" }).last();
  const todos = (page) => page.getByRole("region", { name: "To-do list" });
  const lists = (...statuses) =>
    callsTool("update_todos", {
      todos: statuses.map((status, at) => ({ text: ["Write the page", "Print it"][at], status })),
    });

  test("Ask changes nothing, and an edited plan is implemented as a tracked list", async ({
    realThread: { api, id },
    page,
    model,
  }) => {
    const pause = held(["Half", " way."]);
    model.script("captain", [
      writes("no.txt", "No"),
      says("I only read."),
      callsTool("present_plan", plan),
      runs("echo Rye > menu.html"),
      lists("done", "doing"),
      { ...pause.reply, calls: lists("done", "done").calls },
      says("All done."),
    ]);
    await chooseMode(page, "Ask");
    await say(page, "Write it");
    await answered(page, "I only read.");
    expect(await filesOf(api, id)).toEqual({});

    await chooseMode(page, "Plan");
    await say(page, "Plan a menu");
    await answered(page, "Prices are in euros");
    expect(await faultsOf(page, "plan")).toEqual([]);
    await button(card(page), "Edit").click();
    await card(page).getByLabel("Step 2", { exact: true }).fill("Print it");
    await page.reload();
    await button(card(page), "Discard the edits").waitFor();
    expect(await faultsOf(page, "plan editor")).toEqual([]);
    await button(card(page), "Implement").click();
    await sees(card(page), "Accepted");
    await button(page, "Mode: Agent").waitFor();
    await button(todos(page), "1 of 2 done Print it").click();
    await todos(page).getByRole("img", { name: "Under way" }).waitFor();
    expect(await faultsOf(page, "to-do list")).toEqual([]);
    pause.release();
    await answered(page, "All done.");
    await sees(todos(page), "2 of 2 done");
    expect(await filesOf(api, id)).toEqual({ "menu.html": "Rye\n" });
    expect(JSON.stringify(model.requestsOf("captain").at(-1).messages)).toContain("2. Print it");
  });

  test("a plan is dismissed, or at HQ filed in a project that the person names", async ({ hub, home, model }) => {
    for (const key of ["WEB", "APP"]) await createProject(hub.api, key);
    model.script("ceo", [callsTool("present_plan", plan), callsTool("present_plan", { ...plan, title: "Second try" })]);
    model.otherwise = finishes();
    await newChat(home);
    await chooseMode(home, "Plan");
    await say(home, "Plan a menu");
    await button(card(home), "Dismiss").click();
    await sees(card(home), "Dismissed");
    await say(home, "Again");
    await answered(home, "Second try");
    await button(card(home), "File as tasks").click();
    expect(await button(home, "File 2 tasks").isDisabled()).toBe(true);
    await card(home).getByRole("combobox").selectOption("APP");
    await button(home, "File 2 tasks").click();
    await sees(home, "The plan was filed as APP-1, APP-2.");
    await sees(card(home), "Filed as tasks");
  });

  test("an open to-do list and a long timeline are found from beyond the first page", async ({
    thread,
    page,
    model,
  }) => {
    const looks = Array.from({ length: 30 }, (_, at) => callsTool("search_files", { query: `bread ${at}` }));
    model.script("captain", [lists("done", "doing"), ...looks]);
    model.otherwise = says("Pausing.");
    await say(page, "Look around");
    await answered(page, "Pausing.");
    await eventually(async () => (await thread.api.get(thread.path)).working).toBe(false);
    await page.reload();
    await button(todos(page), "1 of 2 done Print it").waitFor();
    await button(page, /^The last \d+ steps/).click();
    await button(page, /^31 steps/).waitFor();
    expect(await page.getByRole("list", { name: "Steps" }).getByRole("listitem").count()).toBe(31);
    await sees(logOn(page), "Look around");
  });

  test("Approvals are offered when the mode acts, and hold from a new chat's first message", async ({
    home,
    model,
  }) => {
    model.script("ceo", [writes("a.txt", "A")]);
    await newChat(home);
    await chooseMode(home, "Light");
    await button(home, "Mode: Light").click();
    expect(await button(home, /^Approvals/).count()).toBe(0);
    await home.keyboard.press("ArrowUp");
    await home.keyboard.press("Enter");
    await button(home, "Mode: Deep").click();
    expect(await faultsOf(home, "mode menu")).toEqual([]);
    await button(home, /^Approvals/).click();
    await button(home.getByRole("group", { name: /^Manual/ }), "In this conversation").click();
    await say(home, "Write it");
    await home.getByRole("region", { name: "Approval" }).waitFor();
    await button(home, "Mode: Deep, asking before it acts").waitFor();
  });

  test("a viewer has only the modes that change nothing", async ({ hub, page, model }) => {
    const viewer = await hub.addPerson("viewer");
    await page.setExtraHTTPHeaders(viewer.headers);
    await page.goto(`${hub.url}/threads/new-HQ`);
    await button(page, "Mode: Ask").click();
    const offered = await page.getByRole("dialog", { name: "Mode" }).getByRole("button").allInnerTexts();
    expect(offered.map((text) => text.split(/\s/)[0])).toEqual(["Ask", "Plan", "Light", "Focus"]);
    model.otherwise = says("Hello.");
    await say(page, "Hi");
    await eventually(() => threadsOf(viewer)).toMatchObject([{ choice: { mode: "ask" }, preview: { text: "Hello." } }]);
  });

  test("thinking streams into the timeline, and Enter steers unless the mode has changed", async ({
    thread: { api, id },
    page,
    model,
  }) => {
    const thinks = held(["Looking", " now."], {
      thinking: "Rye needs a starter.",
      calls: callsTool("search_files").calls,
    });
    model.script("captain", [callsTool("search_files"), thinks.reply, says("Only rye, then."), says("It is sour.")]);
    await say(page, "List the breads");
    await sees(page.getByRole("list", { name: "Steps" }), "Rye needs a starter.");
    expect(await composer(page).getAttribute("placeholder")).toBe("Add guidance while it works");
    await say(page, "Only rye");
    await sees(page, "Read before the next step");
    await chooseMode(page, "Ask");
    await say(page, "Why rye?");
    await sees(page, "Read when this reply ends");
    expect(await faultsOf(page, "steering")).toEqual([]);
    thinks.release();
    await answered(page, "It is sour.");
    const asked = (await logOf(api, id)).filter(({ choice }) => choice);
    expect(asked.map(({ choice, turnId }) => [choice.mode, turnId === asked[0].turnId])).toEqual([
      ["agent", true],
      ["agent", true],
      ["ask", false],
    ]);
  });
});
