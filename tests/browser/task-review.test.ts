import { describe, expect } from "vitest";
import {
  createProject,
  fileTask,
  finishes,
  readFile,
  rejects,
  setPolicy,
  taskReaches,
  writes,
} from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, eventually, hasChromium, sees, test } from "./fixtures.ts";
import { demote, historyOf, openAt, stripOf, tab } from "./task-fixtures.ts";

async function createReviewed(hub, policy, template = "solo") {
  await createProject(hub.api, "WEB", template);
  await setPolicy(hub.api, policy);
}
const handsIn = (menu) => [writes("menu.txt", menu), finishes("The menu is up.")];
const fileOf = (page) => page.getByRole("region", { name: "menu.txt" });
const verdictOf = (page) => page.getByRole("region", { name: "Your review" });

describe.runIf(hasChromium)("a person's review", () => {
  test("comments on lines go back with a request for changes, and an approval merges", async ({ hub, page, model }) => {
    await createReviewed(hub, { review: "person" });
    model.script("captain", [...handsIn("Bread\nCake\nTae\n"), ...handsIn("Menu\nBread\nCake\nTea\n")]);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    await stripOf(page).getByRole("link", { name: "Review the changes" }).click();
    await button(page, "Request changes").click();
    await sees(page.getByRole("alert"), "Say what should change");

    await button(page, "Comment on line 1").press("ArrowDown");
    await page.keyboard.press("Enter");
    await sees(fileOf(page), "Captain gets this when you request changes.");
    await page.keyboard.type("Which cake?\n");
    await button(page, "Comment on line 3").click();
    await page.keyboard.type("A typo");
    await page.reload();
    await sees(fileOf(page), "Which cake?");
    expect(await faultsOf(page, "review")).toEqual([]);
    await button(page, "Comment").click();
    await fileOf(page).getByRole("textbox").waitFor({ state: "hidden" });
    await verdictOf(page).getByRole("textbox").fill("And a heading.");
    await button(page, "Request changes").click();

    await sees(fileOf(page), "+ Tea");
    expect(JSON.stringify(model.requests.at(-1))).toMatch(/Which cake\?.*A typo.*And a heading\./);
    // One comment has followed its line down, and the other's line is gone.
    await eventually(() => fileOf(page).textContent()).toMatch(
      /changed since.*Tae.*A typo.*\+ Cake.*Which cake\?.*\+ Tea/s,
    );
    await sees(verdictOf(page), (await taskReaches(hub.api, "WEB-1", "person_review")).submitted.slice(0, 7));
    await button(page, "Approve").click();
    await sees(stripOf(page), "This task is done");
    expect(await readFile(hub.api, "menu.txt")).toBe("Menu\nBread\nCake\nTea\n");

    await tab(page, "Overview").click();
    for (const text of ["menu.txt, line 2", "requested changes to", "approved", "It was merged as"])
      await sees(historyOf(page), text);
  });

  test("work that is handed in again under the reader is said to be, and cannot be approved unseen", async ({
    hub,
    page,
    model,
  }) => {
    await createReviewed(hub, { review: "person" });
    model.script("captain", [...handsIn("Bread\n"), ...handsIn("Gruel\n")]);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1?tab=changes");
    await button(page, "Approve").waitFor();
    const { submitted: commit } = await hub.api.get("/api/tasks/WEB-1");
    await hub.api.post("/api/tasks/WEB-1/review", { verdict: "request_changes", commit, comment: "Cheaper." });

    await sees(page.getByRole("alert"), "handed in again while you were reading");
    await sees(stripOf(page), "It waits for your review.");
    await sees(fileOf(page), "+ Bread");
    expect(await button(page, "Approve").count()).toBe(0);
    await button(page, "Show the latest changes").click();
    await sees(fileOf(page), "+ Gruel");
    await button(page, "Approve").click();
    await taskReaches(hub.api, "WEB-1", "done");
  });

  test("after three rejections the person reads the reviewer's log and overrules it", async ({ hub, page, model }) => {
    await createReviewed(hub, { review: "agent" }, "software");
    model.script("captain", ["a", "b", "c"].flatMap(handsIn));
    model.script("qa", Array(3).fill(rejects("Too short.")));
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1?tab=log");
    await sees(stripOf(page), "Its author and its reviewer disagree.");
    await page
      .getByRole("link", { name: /^QA review/ })
      .last()
      .click();
    await page.getByRole("log", { name: "Conversation with QA" }).waitFor();
    await page.getByRole("link", { name: "Review the changes" }).click();
    await sees(verdictOf(page), "Approving overrules the reviewer.");
    await button(page, "Approve").click();
    await sees(stripOf(page), "This task is done");
  });

  test("a failed check's output is shown as a terminal would show it", async ({ hub, page, model }) => {
    await createReviewed(hub, {
      check: "grep -q Tea menu.txt || { printf '10%%\\r\\033[31mNo tea\\033[0m\\n'; exit 1; }",
    });
    model.script("captain", [...handsIn("Bread\n"), ...handsIn("Tea\n")]);
    await fileTask(hub.api);
    await openAt(page, hub, "/tasks/WEB-1");
    await sees(historyOf(page), "The check passed");
    await sees(historyOf(page), "The check failed");
    expect((await historyOf(page).locator("pre").textContent()).split("\n")).toContain("No tea");
    expect(await faultsOf(page, "check")).toEqual([]);
  });

  test("an admin sets the policy and sees the check fail on main, and a member only reads it", async ({
    hub,
    page,
    model,
  }) => {
    await createProject(hub.api, "WEB", "software");
    await setPolicy(hub.api, { review: "none" });
    model.script("captain", handsIn("Bread\n"));
    await fileTask(hub.api);
    await taskReaches(hub.api, "WEB-1", "done");
    await openAt(page, hub, "/projects/WEB/settings");
    const section = page.locator("section", { has: page.getByRole("heading", { name: "Review and checks" }) }).last();

    await section.getByLabel("Who reviews").selectOption("both");
    await section.getByLabel("Reviewing agent").selectOption("designer");
    await section.getByLabel("Check command").fill("echo No tests; exit 1");
    await setPolicy(hub.api, { setup: "true" });
    await button(section, "Save").click();
    await sees(section, "will be tried on untouched main");
    expect(await hub.api.get("/api/projects/WEB/policy")).toMatchObject({
      review: "both",
      reviewer: "designer",
      setup: "true",
    });

    await fileTask(hub.api);
    await sees(section, "The check fails on untouched main");
    await sees(section.locator("pre"), "No tests");
    expect(await faultsOf(page, "policy")).toEqual([]);
    await demote(hub, "member");
    await page.goto(`${hub.url}/tasks/WEB-2`);
    await stripOf(page).getByRole("link", { name: "Project settings" }).click();
    await sees(section, "Only an admin can change these.");
    expect([await section.getByLabel("Check command").isEditable(), await button(section, "Save").count()]).toEqual([
      false,
      0,
    ]);
  });
});
