import { describe, expect } from "vitest";
import { callsTool, held, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, readFile, taskReaches, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, dockOf, eventually, hasChromium, sees, test } from "./fixtures.ts";
import { demote, historyOf, openAt, shelve, stripOf, tab, workForever } from "./task-fixtures.ts";

const taskOf = (hub, key = "WEB-1") => hub.api.get(`/api/tasks/${key}`);
const commentBox = (page) => page.getByRole("textbox", { name: /^(Leave a comment|Answer )/ });
const textFile = (name) => ({ name, mimeType: "text/plain", buffer: Buffer.from("A4") });

describe.runIf(hasChromium)("a task's page", () => {
  test("its title, description, priority and labels are edited in place", async ({ hub, page }) => {
    await createProject(hub.api);
    await shelve(hub, "Paint", { description: "Red.", labels: ["old"] });
    await openAt(page, hub, "/tasks/WEB-1");

    await button(page, "Edit the title").click();
    await page.getByRole("textbox", { name: "Title" }).fill("Paint the door");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Paint the door" }).waitFor();
    await button(page, "Edit the description").click();
    await page.getByRole("textbox", { name: "Description" }).fill("**Blue**, <b>please</b>.");
    await page.reload();
    await button(page, "Save").click();
    await button(page, "Edit the description").waitFor();
    await sees(page, "Blue, <b>please</b>.");
    await page.getByRole("combobox", { name: "Priority" }).selectOption("high");
    await button(page, "Remove old").click();
    await button(page, "Add a label").click();
    await page.keyboard.type("Shop\n");

    await eventually(() => taskOf(hub)).toMatchObject({
      description: "**Blue**, <b>please</b>.",
      priority: "high",
      labels: ["shop"],
    });
    await historyOf(page).getByText("What it said before").click();
    await sees(historyOf(page), "Red.");
  });

  test("an edit that clashes with another shows both texts and loses neither", async ({ hub, page }) => {
    await createProject(hub.api);
    await shelve(hub, "Paint", { description: "Red." });
    await openAt(page, hub, "/tasks/WEB-1");
    await button(page, "Edit the description").click();
    const mine = page.getByRole("textbox", { name: "Description" });
    await mine.fill("Blue.");
    // The other change lands after Save is pressed, so only the hub can notice.
    await page.route("**/api/tasks/WEB-1", async (route) => {
      if (route.request().postData()?.includes('"Red."'))
        await hub.api.patch("/api/tasks/WEB-1", { description: "Green.", was: { description: "Red." } });
      await route.continue();
    });
    await button(page, "Save").click();

    await sees(page.getByRole("alert").filter({ hasText: "Someone changed" }), "Green.");
    expect([await mine.inputValue(), (await taskOf(hub)).description]).toEqual(["Blue.", "Green."]);
    expect(await faultsOf(page, "clash")).toEqual([]);
    await button(page, "Replace it with mine").click();
    await mine.waitFor({ state: "hidden" });
    expect((await taskOf(hub)).description).toBe("Blue.");
    expect((await hub.api.get("/api/tasks/WEB-1/activity")).items.map(({ before }) => before)).toEqual([
      "Red.",
      "Green.",
    ]);
  });

  test("a comment says what it will do, keeps its draft, and resumes a blocked task", async ({ hub, page, model }) => {
    await createProject(hub.api);
    model.script("captain", [callsTool("block_task", { reason: "Which colour?" }), finishes("Painted.")]);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    await sees(stripOf(page), "Which colour?");
    await sees(page, "This resumes the task, as Captain's next instruction.");
    await button(stripOf(page), "Answer").click();
    await page.keyboard.type("Teal");
    await page.getByRole("main").locator("input[type=file]").setInputFiles(textFile("swatch.txt"));
    await sees(page, "2 B");
    await page.reload();
    await commentBox(page).waitFor();
    expect(await faultsOf(page, "blocked")).toEqual([]);

    await commentBox(page).dispatchEvent("keydown", { key: "Enter", isComposing: true, bubbles: true });
    expect(await commentBox(page).inputValue()).toBe("Teal");
    await commentBox(page).press("Enter");
    await sees(stripOf(page), "This task is done");
    await historyOf(page)
      .getByRole("link", { name: /swatch.txt/ })
      .waitFor();
    expect(model.requests.at(-1).heard).toContain("Teal");
    expect(await commentBox(page).inputValue()).toBe("");
    await sees(page, "Captain reads this if the task is reopened.");
  });

  test("a comment whose answer is lost stays in the box, and is stored once", async ({ hub, page }) => {
    await createProject(hub.api);
    await shelve(hub, "Paint");
    await openAt(page, hub, "/tasks/WEB-1");
    const storeAndDrop = (route) =>
      hub.api.post("/api/tasks/WEB-1/comments", route.request().postDataJSON()).then(() => route.abort());
    await page.route("**/comments", storeAndDrop, { times: 1 });
    await commentBox(page).fill("Teal");
    await button(page, "Comment").click();
    await sees(page.getByRole("alert"), "Cadre cannot be reached");
    // Its arrival moves the button.
    await sees(historyOf(page), "Teal");
    await button(page, "Comment").click();
    await eventually(() => commentBox(page).inputValue()).toBe("");
    expect((await hub.api.get("/api/tasks/WEB-1/activity")).items).toMatchObject([{ text: "Teal" }]);
  });

  test("a comment steers a running task, and a mention brings in an agent", async ({ hub, page, model }) => {
    await createProject(hub.api, "WEB", "software");
    const pause = held(["One", " moment."], callsTool("list_tasks"));
    model.script("captain", [pause.reply]);
    const advice = held(["Teal", " suits it."]);
    model.script("designer", [advice.reply]);
    workForever(model);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    await sees(stripOf(page), "Captain is at work on it.");

    await commentBox(page).pressSequentially("Use teal, @des");
    await page.getByRole("option", { name: /@designer/ }).click();
    await sees(page, "Brings in Designer. Captain reads this before its next step.");
    await commentBox(page).press("Enter");
    await sees(stripOf(page), "Designer was brought in");
    advice.release();
    await sees(historyOf(page), "Teal suits it.");
    pause.release();
    await eventually(() => JSON.stringify(model.requestsOf("captain").at(-1))).toContain("Use teal");

    await tab(page, "Log").click();
    await page
      .getByRole("navigation", { name: "Runs" })
      .getByRole("link", { name: /Designer mentioned/ })
      .click();
    await sees(page.getByRole("log", { name: "Conversation with Designer" }), "Teal suits it.");
    expect(await faultsOf(page, "log")).toEqual([]);
  });

  test("a question is answerable in the run's log too", async ({ hub, page, model }) => {
    await createProject(hub.api);
    model.script("captain", [callsTool("ask_user", { questions: [{ text: "Matt or gloss?" }] }), finishes()]);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1?tab=log");
    await sees(stripOf(page), "It is waiting for your answer.");
    await button(page.getByRole("log"), "Skip").click();
    await sees(stripOf(page), "This task is done");
  });

  test("subtasks are added, and dependencies added and removed both ways, but never in a cycle", async ({
    hub,
    page,
  }) => {
    await createProject(hub.api);
    for (const title of ["Paint", "Sand", "Varnish"]) await shelve(hub, title);
    await openAt(page, hub, "/tasks/WEB-1");
    const group = (name) => page.getByRole("region", { name });
    async function link(how, title) {
      await button(page, how).click();
      await page.keyboard.type(title);
      await page.getByRole("option", { name: title }).click();
    }

    await button(page, "Add a subtask").click();
    await page.getByRole("dialog").getByLabel("Title").fill("Buy brushes");
    await page.getByLabel("Keep it in the backlog").check();
    await button(page, "File for later").click();
    await sees(group("Subtasks"), "0 of 1 ended");
    await link("Wait for a task", "Sand");
    await sees(group("Waits for"), "WEB-2");
    await link("Hold up a task", "Varnish");
    await sees(group("Holds up"), "WEB-3");
    await link("Wait for a task", "Varnish");
    await sees(page.getByRole("alert"), "WEB-3");
    expect(await taskOf(hub)).toMatchObject({ dependsOn: ["WEB-2"], children: [{ title: "Buy brushes" }] });
    expect(await faultsOf(page, "relations")).toEqual([]);

    await button(page, "Start").click();
    await sees(stripOf(page), "It is held up by WEB-2, which is in the backlog.");
    await hub.api.post("/api/tasks/WEB-2/cancel");
    await sees(stripOf(page), "A task that it waits for was cancelled.");
    await button(page, "Move to backlog").click();
    await button(page, "Unlink WEB-2").click();
    await button(page, "Unlink WEB-3").click();
    await eventually(() => taskOf(hub)).toMatchObject({ prerequisites: [], dependants: [] });
  });

  test("a parent names the subtask that holds it up, and counts its cost", async ({ hub, page, model }) => {
    await createProject(hub.api, "WEB", "software");
    model.script("captain", [callsTool("create_task", { title: "Draw", assignee: "designer" }), finishes()]);
    model.script("designer", [
      callsTool("block_task", { reason: "Which colour?" }, { usage: { input: 100_000, output: 9 } }),
    ]);
    await fileTask(hub.api);
    await taskReaches(hub.api, "WEB-1", "subtasks");
    await taskReaches(hub.api, "WEB-2", "blocked");
    const { totalCostMicros } = await taskOf(hub);
    await openAt(page, hub, "/tasks/WEB-1");
    await sees(stripOf(page), "It waits for 1 subtask");
    await sees(page, `$${(totalCostMicros / 1e6).toFixed(2)} with its subtasks`);
    await stripOf(page).getByRole("link", { name: "WEB-2" }).click();
    await sees(stripOf(page), "Designer cannot go on without you.");
  });

  test("Stop, Resume, Retry, Reassign, Cancel and Reopen are offered when they apply", async ({ hub, page, model }) => {
    await createProject(hub.api, "WEB", "software");
    workForever(model);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    const offered = () =>
      eventually(() => button(page, /^(Stop|Resume|Retry|Cancel|Reopen|Revert)$/).allTextContents());
    const atWork = (name) => sees(stripOf(page), `${name} is at work on it.`);

    await atWork("Captain");
    await offered().toEqual(["Cancel", "Stop"]);
    await button(page, "Stop").click();
    await offered().toEqual(["Cancel", "Resume", "Retry"]);
    await button(page, "Resume").click();
    await atWork("Captain");
    await button(page, "Stop").click();
    await button(page, "Retry").click();
    await atWork("Captain");
    // The arrows pass over the Designer, who must not be given a run on the way.
    await page.getByLabel("Reassign").focus();
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await atWork("Engineer");
    await button(page, "Cancel").click();
    await offered().toEqual(["Reopen"]);
    await button(page, "Reopen").click();
    await atWork("Engineer");
    expect((await taskOf(hub)).runs.map(({ agent }) => agent)).toEqual(["captain", "captain", "engineer", "engineer"]);
  });

  test("a paused task names its limit and links to where it is raised", async ({ hub, page }) => {
    await createProject(hub.api);
    await hub.api.put("/api/budgets/org", { monthlyUsd: 0 });
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    await stripOf(page).getByRole("link", { name: "Settings → Budget" }).waitFor();
    await button(stripOf(page), "Resume").waitFor();
  });

  test("a done task shows its cost and who asked, and is reverted in one click", async ({ hub, page, model }) => {
    await createProject(hub.api);
    model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Paint" }), says("Filed.")]);
    model.script("captain", [
      { ...writes("door.txt", "teal\n"), usage: { input: 100_000, output: 100 } },
      finishes("Painted."),
    ]);
    await (await hub.openChat()).ask("Have the door painted");
    const { costMicros } = await taskReaches(hub.api, "WEB-1", "done");
    expect(await readFile(hub.api, "door.txt")).toBe("teal\n");
    await openAt(page, hub, "/tasks/WEB-1");
    const properties = page.getByRole("region", { name: "Properties" });
    await sees(properties, `$${(costMicros / 1e6).toFixed(2)}`);

    await button(page, "Revert").click();
    await sees(stripOf(page), "WEB-2 takes it back");
    await taskReaches(hub.api, "WEB-2", "done");
    expect((await hub.api.call("GET", "/api/projects/WEB/files/door.txt")).status).toBe(404);
    await properties.locator("a[href*='?chat=']").click();
    await sees(dockOf(page), "Have the door painted");
  });

  test("a task that waits for its pull request links to it", async ({ hub, page }) => {
    await createProject(hub.api);
    await shelve(hub, "Paint");
    const pullRequest = "http://127.0.0.1:1/shop/site/pull/7";
    await hub.store.write(({ db }) =>
      db.task.updateMany({ data: { status: "review", stage: "pull_request", pullRequest } }),
    );
    await openAt(page, hub, "/tasks/WEB-1");
    expect(await stripOf(page).getByRole("link", { name: "Open the pull request" }).getAttribute("href")).toBe(
      pullRequest,
    );
  });

  test("a viewer reads it all and is offered no change", async ({ hub, page, model }) => {
    await createProject(hub.api);
    model.script("captain", [writes("door.txt", "teal\n"), callsTool("block_task", { reason: "Which colour?" })]);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    await demote(hub, "viewer");
    await page.reload();
    const main = page.getByRole("main");
    const controls = main
      .getByRole("textbox")
      .or(main.locator("select:enabled"))
      .or(button(main, /^(Edit|Add|Resume|Retry|Cancel|Comment)/));
    for (const [name, text] of [
      ["Overview", "filed it."],
      ["Log", "Writing door.txt"],
      ["Changes", "+ teal"],
    ]) {
      await tab(page, name).click();
      await sees(main, text);
      expect(await controls.count(), name).toBe(0);
    }
  });
});
