import { describe, expect } from "vitest";
import { viewports } from "../support/browser.ts";
import { callsTool, held } from "../support/model/replies.ts";
import { createProject, fileTask, runs, taskReaches, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, eventually, hasChromium, sees, signIn, test } from "./fixtures.ts";
import { card, column, demote, openAt, shelve, workForever } from "./task-fixtures.ts";

const keysIn = (within) =>
  within.getByRole("article").evaluateAll((all) => all.map((one) => one.ariaLabel.split(" ")[0]));
const statusOf = async (hub, key) => (await hub.api.get(`/api/tasks/${key}`)).status;

describe.runIf(hasChromium)("the board", () => {
  test("a card shows its priority, labels, assignee, subtasks and what holds it up", async ({ hub, page, model }) => {
    await createProject(hub.api, "WEB", "software");
    model.script("captain", [callsTool("block_task", { reason: "Which colour?" })]);
    await fileTask(hub.api, "Pick a colour");
    await fileTask(hub.api, "Paint", {
      dependsOn: ["WEB-1"],
      priority: "urgent",
      labels: ["shop"],
      assignee: "designer",
    });
    await shelve(hub, "Buy brushes", { parent: "WEB-2" });
    await openAt(page, hub, "/projects/WEB");

    await sees(card(column(page, "Needs you"), "WEB-1"), "Which colour?");
    const paint = card(column(page, "To do"), "WEB-2");
    for (const text of ["Urgent", "shop", "Designer", "0/1", "held up by WEB-1, which is blocked"])
      await sees(paint, text);
    await sees(column(page, "Backlog"), "WEB-2 › WEB-3");

    const faults = await faultsOf(page, "columns");
    await card(page, "WEB-3").getByRole("checkbox").check();
    await button(page, "Show as a list").click();
    faults.push(...(await faultsOf(page, "list")));
    await button(page, "Move WEB-2").click();
    faults.push(...(await faultsOf(page, "move")));
    await page.keyboard.press("Escape");
    await button(page, "New task").click();
    await page.getByRole("combobox", { name: "Find a task" }).click();
    await page.getByRole("option", { name: /WEB-1/ }).waitFor();
    expect([...faults, ...(await faultsOf(page, "new task"))]).toEqual([]);
  });

  test("a running card says what its agent is doing and what it has cost, and replays no log", async ({
    hub,
    page,
    model,
  }) => {
    await createProject(hub.api);
    const pause = held(["One", " moment."], runs("sleep 600"));
    const usage = { input: 100_000, output: 10_000 };
    model.script("captain", [writes("a.txt", "secret recipe"), { ...pause.reply, usage }]);
    await fileTask(hub.api);
    await model.waitForRequests(2);
    const frames = [];
    page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(payload)));
    await openAt(page, hub, "/projects/WEB");
    await eventually(() => frames.some((frame) => frame.includes('"type":"turn"'))).toBe(true);
    pause.release();

    const running = card(column(page, "Running"), "WEB-1");
    await sees(running, /sleep 600|Running a command/);
    const { costMicros } = await hub.api.get("/api/tasks/WEB-1");
    expect(costMicros).toBeGreaterThan(100_000);
    await sees(running, `$${(costMicros / 1e6).toFixed(2)}`);
    expect(frames.filter((frame) => frame.includes("Writing a.txt"))).toEqual([]);

    // The run's page follows the same conversation, from its start.
    await running.getByRole("link").click();
    await page.getByRole("link", { name: "Log", exact: true }).click();
    await sees(page.getByRole("log"), "Writing a.txt");
  });

  test("a drag starts and stops a task, and one that is not allowed says why", async ({ hub, page, model }) => {
    await createProject(hub.api);
    workForever(model);
    await shelve(hub, "Paint");
    await openAt(page, hub, "/projects/WEB");

    await card(page, "WEB-1").dragTo(column(page, "Done"));
    await sees(
      page.getByRole("alert"),
      "WEB-1 cannot go to Done. A task is done once its work is reviewed and merged.",
    );
    expect(await statusOf(hub, "WEB-1")).toBe("backlog");

    await card(page, "WEB-1").dragTo(column(page, "To do"));
    await card(column(page, "Running"), "WEB-1").dragTo(column(page, "Paused"));
    await sees(column(page, "Paused"), "It was stopped.");
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("the keyboard walks the cards and moves one, and the focus goes with it", async ({ hub, page, model }) => {
    await createProject(hub.api);
    workForever(model);
    await shelve(hub, "First");
    await shelve(hub, "Second");
    await openAt(page, hub, "/projects/WEB");
    const focused = () => page.evaluate(() => document.activeElement.textContent);

    await page.getByRole("link", { name: "Second" }).press("ArrowDown");
    await page.keyboard.press("m");
    const dialog = page.getByRole("dialog", { name: "Move WEB-1" });
    await sees(dialog, "Only its agent can say that it needs you.");
    expect(await dialog.getByRole("listitem").allTextContents()).toEqual(
      ["To do", "Running", "Cancelled"].map((name) => expect.stringContaining(name)),
    );
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await card(column(page, "Running"), "WEB-1").waitFor();
    await eventually(focused).toBe("First");

    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("x");
    expect(await focused()).toBe("Second");
    await sees(page, "1 selected");
    await page.keyboard.press("Escape");
    await page.getByText("1 selected").waitFor({ state: "hidden" });
  });

  test("a finger moves a card on a phone", async ({ hub, browser, model }) => {
    await createProject(hub.api);
    workForever(model);
    await shelve(hub, "Paint");
    const phone = await browser.newContext({ viewport: viewports.phone, hasTouch: true, isMobile: true });
    const page = await phone.newPage();
    await openAt(page, hub, "/projects/WEB");
    await button(page, "Move WEB-1").tap();
    await button(page.getByRole("dialog"), /^To do/).tap();
    await card(column(page, "Running"), "WEB-1").waitFor();
    await phone.close();
  });

  test("a move of a card that has changed unseen is refused", async ({ hub, page }) => {
    await createProject(hub.api);
    await shelve(hub, "Paint");
    await openAt(page, hub, "/projects/WEB");
    await page.route("**/api/tasks/WEB-1", (route) =>
      hub.api.post("/api/tasks/WEB-1/cancel").then(() => route.continue()),
    );
    await card(page, "WEB-1").dragTo(column(page, "To do"));
    await sees(page.getByRole("alert"), "was changed meanwhile");
    expect(await statusOf(hub, "WEB-1")).toBe("cancelled");
  });

  test("filters, search and the view are in the address, for one project or all", async ({ hub, page }) => {
    await createProject(hub.api, "WEB", "software");
    await hub.api.post("/api/projects", { name: "Newsletter", key: "NEWS", template: "solo" });
    await shelve(hub, "Paint the door", { labels: ["shop"], priority: "high" });
    await shelve(hub, "Paint the sign", { labels: ["shop"], assignee: "designer" });
    await shelve(hub, "Fix the till");
    await hub.api.post("/api/projects/NEWS/tasks", { title: "Paint a picture", status: "backlog" });
    await openAt(page, hub, "/tasks");
    const shown = () => eventually(async () => (await keysIn(page)).sort());

    await shown().toEqual(["NEWS-1", "WEB-1", "WEB-2", "WEB-3"]);
    await page.getByRole("searchbox", { name: "Search tasks" }).pressSequentially("paint");
    await shown().toEqual(["NEWS-1", "WEB-1", "WEB-2"]);
    await page.getByLabel("Filter by project").selectOption("WEB");
    await page.getByLabel("Filter by label").selectOption("shop");
    await shown().toEqual(["WEB-1", "WEB-2"]);
    await page.getByLabel("Filter by assignee").selectOption("designer");
    await button(page, "Show as a list").click();
    expect(new URL(page.url()).search).toBe("?q=paint&project=WEB&label=shop&assignee=designer&view=list");

    await page.reload();
    await shown().toEqual(["WEB-2"]);
    expect(await page.getByRole("searchbox", { name: "Search tasks" }).inputValue()).toBe("paint");
    await page.getByLabel("Filter by priority").selectOption("high");
    await button(page, "Clear the filters").click();
    await shown().toHaveLength(4);
    expect(new URL(page.url()).search).toBe("?view=list");
    await page.getByLabel("Filter by status").selectOption("done");
    await sees(page, "No task matches");
  });

  test("a long column comes a page at a time, and a burst of changes costs a few requests", async ({ hub, page }) => {
    await createProject(hub.api);
    const keys = [];
    for (let index = 0; index < 70; index++) keys.push((await shelve(hub, `Task ${index}`)).key);
    await openAt(page, hub, "/projects/WEB");
    const shown = () => eventually(() => keysIn(column(page, "Backlog")));
    await shown().toHaveLength(12);
    await button(page, "Show more (58)").click();
    await button(page, "Show more (8)").click();
    await shown().toEqual(keys.toReversed());

    let fetches = 0;
    page.on("request", (request) => request.url().includes("/api/board") && fetches++);
    await hub.api.patch("/api/tasks", { keys, addLabels: ["spring"] });
    await eventually(() => page.getByRole("article").getByText("spring").count()).toBe(70);
    expect(fetches).toBeLessThan(15);
  });

  test("bulk actions change what is selected and show what was refused", async ({ hub, page, model }) => {
    await createProject(hub.api, "WEB", "software");
    workForever(model);
    for (const title of ["One", "Two", "Three", "Four"]) await shelve(hub, title, { labels: ["old"] });
    await hub.api.post("/api/tasks/WEB-1/start");
    await taskReaches(hub.api, "WEB-1", "running");
    await openAt(page, hub, "/projects/WEB?view=list");
    const bar = page.getByRole("region", { name: "Selected tasks" });
    const tasks = async () => (await hub.api.get("/api/projects/WEB/tasks")).items.toReversed();

    await page.getByLabel("Select WEB-1").click();
    await page.getByLabel("Select WEB-3").click({ modifiers: ["Shift"] });
    await sees(bar, "3 selected");
    await bar.getByLabel("Set priority").selectOption("high");
    await sees(card(page, "WEB-3"), "High");
    await bar.getByLabel("Assign to").selectOption("designer");
    await sees(card(page, "WEB-3"), "Designer");
    await button(bar, "Labels").click();
    await page.getByRole("combobox", { name: "Add a label" }).fill("New");
    await page.keyboard.press("Enter");
    await button(bar, "Labels").click();
    await button(page, "Remove old").click();
    const changed = { priority: "high", assignee: "designer", labels: ["new"] };
    await eventually(tasks).toMatchObject([
      changed,
      { priority: "normal", assignee: "captain", labels: ["old"] },
      changed,
      changed,
    ]);

    await card(column(page, "Running"), "WEB-1").waitFor();
    await button(bar, "Stop").click();
    await sees(page.getByRole("alert"), "1 task changed, and 2 did not.");
    await sees(page.getByRole("alert"), "WEB-3 is backlog, so it cannot take stop.");
    await sees(bar, "2 selected");
    expect(await statusOf(hub, "WEB-1")).toBe("paused");
  });

  test("a new task takes a priority, labels, dependencies and files, and its draft survives Escape", async ({
    hub,
    page,
  }) => {
    await createProject(hub.api, "WEB", "software");
    await shelve(hub, "Draw the logo");
    await openAt(page, hub, "/tasks");
    const dialog = page.getByRole("dialog", { name: "New task" });
    await button(page, "New task").click();
    await dialog.getByLabel("Title").fill("Print the bags");
    await dialog.getByLabel("Project").selectOption("WEB");
    await dialog.getByLabel("Description").fill("Brown paper.");
    await dialog
      .locator("input[type=file]")
      .setInputFiles({ name: "sizes.txt", mimeType: "text/plain", buffer: Buffer.from("A4") });
    await dialog.getByRole("combobox", { name: "Find a task" }).fill("logo");
    await dialog.getByRole("option", { name: /WEB-1/ }).click();
    await dialog.getByLabel("Keep it in the backlog").check();
    await sees(dialog, "2 B");
    await page.keyboard.press("Escape");

    await button(page, "New task").click();
    await dialog.getByLabel("Assignee").selectOption("designer");
    await dialog.getByLabel("Priority").selectOption("urgent");
    await dialog.getByRole("combobox", { name: "Add a label" }).fill("print");
    await dialog.getByLabel("Title").press("Enter");
    await card(column(page, "Backlog"), "WEB-2").waitFor();
    expect(await hub.api.get("/api/tasks/WEB-2")).toMatchObject({
      ...{ title: "Print the bags", description: "Brown paper.", assignee: "designer", priority: "urgent" },
      ...{ labels: ["print"], dependsOn: ["WEB-1"], attachments: [{ name: "sizes.txt" }] },
    });
    await button(page, "New task").click();
    expect(await dialog.getByLabel("Title").inputValue()).toBe("");
  });

  test("a viewer sees the board and is offered no change", async ({ hub, page }) => {
    await createProject(hub.api);
    await shelve(hub, "Paint");
    await signIn(page, hub);
    await demote(hub, "viewer");
    await page.goto(`${hub.url}/projects/WEB`);
    expect(await card(page, "WEB-1").getAttribute("draggable")).toBe("false");
    expect(
      await page
        .getByRole("main")
        .getByRole("checkbox")
        .or(button(page, /New task|Move WEB/))
        .count(),
    ).toBe(0);
  });
});
