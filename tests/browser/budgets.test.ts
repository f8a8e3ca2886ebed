import { describe, expect } from "vitest";
import { connect, fakes } from "../bridges/connect.ts";
import { inFull, thirtyCents } from "../meter/support.ts";
import { says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, runs, taskReaches } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, dockOf, eventually, hasChromium, say, sees, signIn, test } from "./fixtures.ts";
import { card, demote, openAt, stripOf } from "./task-fixtures.ts";

const field = (within, name) => within.getByLabel(name, { exact: true });
const noteOn = (input) =>
  input.evaluate((element) => document.getElementById(element.getAttribute("aria-describedby"))?.textContent);
const budgetOf = (page, name) => page.getByRole("listitem").filter({ has: page.getByRole("heading", { name }) });
const statusOf = async (hub, key) => (await hub.api.get(`/api/tasks/${key}`)).status;

describe.runIf(hasChromium)("budgets", () => {
  test("a wrong limit is refused at its field and saves nothing, and amounts are read as people type them", async ({
    hub,
    page,
  }) => {
    await openAt(page, hub, "/settings/budget");
    const wrong = {
      "Dollars a month": ["", "cannot be lifted"],
      "Tokens a month": ["1e9", "Enter a number"],
      "Dollars a week": ["-5", "negative"],
      "Tokens a week": ["1.5", "whole number"],
      "Dollars a day": ["1,5", "Enter a number"],
      "Tokens a day": ["lots", "Enter a number"],
      "Dollars a request": ["99999999", "at most 1,000,000"],
    };
    for (const [name, [typed]] of Object.entries(wrong)) await field(page, name).fill(typed);
    await field(page, "Tokens a request").fill("500,000");
    await page.keyboard.press("Enter");
    for (const [name, [, error]] of Object.entries(wrong)) expect(await noteOn(field(page, name))).toContain(error);
    expect(await page.evaluate(() => document.activeElement.name)).toBe("monthlyUsd");
    expect(await hub.api.get("/api/budgets/org")).toEqual({ monthlyUsd: 100, perRequestUsd: 20 });
    expect(await faultsOf(page, "refused limits")).toEqual([]);

    await field(page, "Dollars a month").fill(" $1,000 ");
    await field(page, "Dollars a request").fill(".5");
    for (const name of Object.keys(wrong).slice(1, -1)) await field(page, name).fill("");
    await button(page, "Save").click();
    await sees(budgetOf(page, "The whole org"), "of $1,000.00");
    expect(await hub.api.get("/api/budgets/org")).toEqual({
      monthlyUsd: 1000,
      perRequestUsd: 0.5,
      perRequestTokens: 500_000,
    });
  });

  test("an agent's and a channel's budgets are set in Settings, and a project's on its own page", async ({
    hub,
    page,
    onTestFinished,
  }) => {
    const app = await fakes.telegram();
    onTestFinished(() => app.stop());
    await createProject(hub.api);
    app.channel("Launch", await connect(hub.api, app));
    await openAt(page, hub, "/settings/budget");
    const dialog = page.getByRole("dialog");

    await sees(budgetOf(page, "Launch"), "$0.00 of $10.00");
    await button(page, "Change the budget for Launch").click();
    await field(dialog, "Dollars a day").fill("2");
    await button(dialog, "Save").click();
    await sees(budgetOf(page, "Launch"), "$0.00 of $2.00");

    await button(page, "Add a budget").click();
    await field(dialog, "Tokens a week").fill("2,000,000");
    await field(dialog, "For").selectOption("/budgets/projects/WEB/agents/captain");
    await field(dialog, "Dollars a week").fill("3");
    expect(await faultsOf(page, "add a budget")).toEqual([]);
    await button(dialog, "Save").click();
    await sees(budgetOf(page, "Captain in WEB"), "0 of 2M tokens");
    expect(await hub.api.get("/api/budgets/projects/WEB/agents/captain")).toEqual({ weeklyUsd: 3, weeklyTokens: 2e6 });

    await page.goto(`${hub.url}/projects/WEB/settings`);
    await button(page, "Add a budget").click();
    await field(dialog, "Dollars a month").fill("40");
    await button(dialog, "Save").click();
    await sees(budgetOf(page, "Website (WEB)"), "of $40.00");
    await button(page, "Change the budget for Captain in WEB").click();
    await button(dialog, "Lift all limits").click();
    await budgetOf(page, "Captain in WEB").waitFor({ state: "detached" });
    expect(await hub.api.get("/api/budgets/projects/WEB/agents/captain")).toEqual({});
  });

  test("the shell warns at 80%, and at the ceiling says so even if the warning was hidden", async ({
    launch,
    model,
    page,
  }) => {
    const hub = await launch({ provider: thirtyCents(model) });
    await hub.api.put("/api/budgets/projects/HQ", { weeklyUsd: 0.7 });
    model.otherwise = says("Yes.", inFull);
    const chat = await hub.openChat();
    await chat.ask("one");
    await openAt(page, hub, "/settings/budget");
    await sees(page, "$0.30 of $0.70");
    expect(await page.getByText("80%").count()).toBe(0);

    await chat.ask("two");
    await sees(page, "HQ's weekly budget has passed 80%.");
    await button(page, "Hide this notice").click();
    await page.reload({ waitUntil: "networkidle" });
    await sees(page, "Nearly spent");
    expect(await page.getByText("80%").count()).toBe(0);

    await chat.ask("three");
    await sees(page, "HQ's weekly budget has no room left until");
    expect(await faultsOf(page, "a spent budget")).toEqual([]);
    await hub.api.put("/api/budgets/projects/HQ", { weeklyUsd: 5 });
    await page.getByRole("link", { name: "Raise the limit" }).waitFor({ state: "detached" });
  });

  test("a paused task names its budget beside Resume, and raising the limit restarts nothing until Resume all", async ({
    hub,
    model,
    page,
  }) => {
    await createProject(hub.api);
    await hub.api.put("/api/budgets/projects/WEB", { dailyUsd: 0 });
    const keys = ["WEB-1", "WEB-2", "WEB-3"];
    for (const key of keys) await taskReaches(hub.api, (await fileTask(hub.api, `Task ${key}`)).key, "paused");
    model.otherwise = finishes();

    const places = {
      "/dashboard": page.getByRole("listitem").filter({ hasText: "Task WEB-1" }).first(),
      "/tasks/WEB-1": stripOf(page),
      "/projects/WEB": card(page, "WEB-1"),
    };
    for (const [path, place] of Object.entries(places)) {
      await openAt(page, hub, path);
      await sees(place, "WEB's daily budget");
      await button(place, "Resume").waitFor();
    }
    expect(await faultsOf(page, "paused cards")).toEqual([]);
    // The owner is told in the CEO's stream, where there is nothing to try again.
    await button(page, "Chat with the CEO").click();
    await sees(dockOf(page), "work under it is pausing");
    expect(await button(page, "Try again").count()).toBe(0);
    await button(page, "Chat with the CEO").click();

    await page.getByRole("link", { name: "Raise the limit" }).click();
    await button(page, "Change the budget for Website (WEB)").click();
    await field(page.getByRole("dialog"), "Dollars a day").fill("5");
    await page.keyboard.press("Enter");
    await sees(page, "$0.00 of $5.00");
    await sees(page, "3 tasks paused");
    expect(await Promise.all(keys.map((key) => statusOf(hub, key)))).toEqual(["paused", "paused", "paused"]);

    await page.goBack();
    await button(card(page, "WEB-1"), "Resume").click();
    await taskReaches(hub.api, "WEB-1", "done");
    await page.goForward();
    await button(page, "Resume all").click();
    await sees(page, "Resumed 2 tasks.");
    for (const key of keys) await taskReaches(hub.api, key, "done");
  });

  test("one switch pauses the org under a banner, and the time zone is the org's", async ({ hub, model, page }) => {
    await openAt(page, hub, "/settings/budget");
    await page.getByLabel("Time zone").selectOption("Asia/Tokyo");
    await button(page, "Change the time zone").click();
    await sees(page, "Saved");
    await button(page, "Pause everything").click();
    await page.getByRole("link", { name: "CEO", exact: true }).click();
    await sees(page, "The whole org is paused: no agent replies");
    expect(await hub.api.get("/api/org")).toEqual({ paused: true, timeZone: "Asia/Tokyo" });

    await page.getByRole("link", { name: "Open the switch" }).click();
    await button(page, "Let it go on").click();
    await page.getByText("The whole org is paused").waitFor({ state: "detached" });
    model.script("ceo", [says("Back.")]);
    expect(await (await hub.openChat()).ask("hi")).toBe("done");
  });

  test("with the hours spent the composer says so, stays open, and leads an admin to the Hours tab", async ({
    hub,
    page: home,
    model,
  }) => {
    await createProject(hub.api);
    await hub.api.put("/api/hours", { monthlyHours: 0.000001 });
    model.script("captain", [runs("ls"), finishes()]);
    await fileTask(hub.api);
    await taskReaches(hub.api, "WEB-1", "paused");
    // Only now, or the composer's own sandbox would have spent them.
    await signIn(home, hub);
    await home.getByRole("link", { name: "CEO", exact: true }).click();
    await sees(home, "This month's container hours are spent");
    model.script("ceo", [says("Still here.")]);
    await say(home, "hi");
    await sees(home, "Still here.");
    expect(await faultsOf(home, "hours notice")).toEqual([]);

    await home.getByRole("link", { name: "Raise the allowance" }).click();
    await eventually(() => home.getByRole("list", { name: "Hours by project" }).innerText()).toMatch(
      /Website\s+1 sandbox\s+\d+ s/,
    );
    expect(await faultsOf(home, "hours")).toEqual([]);
    const allowance = field(home, "Container hours a month");
    await allowance.fill("-1");
    await allowance.press("Enter");
    expect(await noteOn(allowance)).toContain("negative");
    await allowance.fill("1,200");
    await allowance.press("Enter");
    await sees(home, "of 1,200 h");
    await button(home, "Resume all").click();
    await taskReaches(hub.api, "WEB-1", "done");

    await home.getByRole("link", { name: "CEO", exact: true }).click();
    await composer(home).waitFor();
    expect(await home.getByText("container hours are spent").count()).toBe(0);
  });

  test("a member sees how things stand, and is offered no way to change a limit", async ({ hub, home }) => {
    await createProject(hub.api);
    await hub.api.put("/api/budgets/projects/WEB", { dailyUsd: 4 });
    await hub.api.put("/api/hours", { monthlyHours: 0 });
    await home.getByRole("link", { name: "Raise the allowance" }).waitFor();
    await demote(hub, "member");
    await home.goto(`${hub.url}/ceo`);
    await sees(home, "An admin can raise the allowance.");
    for (const [tab, shown] of [
      ["budget", "$0.00 of $4.00"],
      ["hours", "The allowance is spent."],
    ]) {
      await home.goto(`${hub.url}/settings/${tab}`);
      await sees(home, shown);
      expect(await home.locator("main :is(button, input:read-write, select:enabled)").count()).toBe(0);
    }
  });
});
