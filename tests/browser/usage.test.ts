import { readFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { addDays } from "../../src/meter/calendar.ts";
import { callsTool, held, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, taskReaches } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, eventually, hasChromium, say, sees, test } from "./fixtures.ts";
import { openAt } from "./task-fixtures.ts";

/** A cent for each hundred tokens of output, and nothing for input. */
const priced = (model, output = 100) => model.provider("openai-compatible", { price: { input: 0, output } });
const costing = (cents: number) => ({ usage: { input: 100, cacheRead: 300, output: cents * 100 } });

const barsOf = async (page, name) =>
  (await page.getByRole("list", { name }).getByRole("listitem").allTextContents()).map((text) =>
    text.replace(/\s+/g, " "),
  );
const figure = (page, name) => page.locator("dl > div", { has: page.getByText(name, { exact: true }) }).innerText();

async function spend(launch, model, output?: number) {
  const hub = await launch({ provider: priced(model, output) });
  await createProject(hub.api);
  model.script("ceo", [says("Hello.", costing(25))]);
  model.script("captain", [{ ...finishes(), ...costing(150) }]);
  const chat = await hub.openChat();
  await chat.ask("hi");
  await taskReaches(hub.api, (await fileTask(hub.api)).key, "done");
  return { hub, chat };
}

describe.runIf(hasChromium)("usage", () => {
  test("the top bar leads to charts that add up to the ledger, follow it, mark estimates and export", async ({
    launch,
    model,
    page,
  }) => {
    const { hub, chat } = await spend(launch, model);
    await openAt(page, hub, "/ceo");
    await page.getByTitle("Spent this month").click();
    await eventually(() => barsOf(page, "By project")).toEqual(["Website WEB $1.50", "Headquarters HQ $0.25"]);
    expect(await barsOf(page, "By agent")).toEqual(["Captain WEB $1.50", "CEO HQ $0.25"]);
    expect(await barsOf(page, "By task")).toEqual(["Build the home page WEB-1 $1.50", "Chat $0.25"]);
    expect(await barsOf(page, "By model")).toEqual([expect.stringMatching(/ \$1.75$/)]);
    expect(await figure(page, "Cache hit rate")).toContain("75%");
    const { month } = await hub.api.get("/api/usage/report");
    expect(await figure(page, "Month's forecast")).toContain(`$${(month.forecastMicros / 1e6).toFixed(2)}`);
    await page.getByText("Show as a table").click();
    expect(await page.getByRole("table", { name: "By day" }).getByRole("cell").allTextContents()).toEqual(["$1.75"]);

    model.script("ceo", [says("No usage.", { usage: null })]);
    await chat.ask("again");
    await eventually(() => figure(page, "Spent")).toMatch(/\$0\.\d+ of it is estimated/);
    expect((await barsOf(page, "By project")).map((bar) => bar.includes("estimated"))).toEqual([false, true]);
    expect(await faultsOf(page, "usage")).toEqual([]);

    await page.getByRole("list", { name: "By project" }).getByRole("link", { name: "Website" }).click();
    await eventually(() => barsOf(page, "By agent")).toEqual(["Captain WEB $1.50"]);
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export CSV" }).click();
    const [, ...lines] = readFileSync(await (await download).path(), "utf8")
      .trim()
      .split("\n");
    expect(lines).toEqual([expect.stringMatching(/,WEB,captain,WEB-1,.*,1.500000,false$/)]);
  });

  test("the range lives in the address, and a bad one says why and can be mended", async ({ launch, model, page }) => {
    const { hub } = await spend(launch, model);
    const { to: today } = await hub.api.get("/api/usage/report");
    await openAt(page, hub, "/usage");
    await page.getByLabel("Range").selectOption("Last month");
    await page.reload();
    await sees(page, "Nothing was spent in these days");
    expect(await page.getByLabel("Range").inputValue()).toBe("Last month");

    await page.getByLabel("First day").fill(addDays(today, 1));
    await sees(page.getByRole("alert"), /^A range cannot begin after it ends/);
    await page.getByLabel("Range").selectOption("Last 365 days");
    await eventually(() => figure(page, "Spent")).toContain("$1.75");
    expect(page.url()).toBe(`${hub.url}/usage?from=${addDays(today, -364)}`);
    expect(await faultsOf(page, "a year")).toEqual([]);

    await page.goto(`${hub.url}/usage?to=soon&project=NO`);
    await page.getByRole("alert").waitFor();
    await page.getByLabel("Range").selectOption("This month");
    await page.getByLabel("Project", { exact: true }).selectOption("All projects");
    await eventually(() => figure(page, "Spent")).toContain("$1.75");
  });

  test("on a free model the charts are drawn in tokens", async ({ launch, model, page }) => {
    const { hub } = await spend(launch, model, 0);
    await openAt(page, hub, "/usage");
    await eventually(() => barsOf(page, "By project")).toEqual(["Website WEB 15.4K", "Headquarters HQ 2.9K"]);
  });

  test("each reply shows what its whole turn cost, a log asks once for them all, and a run shows its own", async ({
    launch,
    model,
    page,
  }) => {
    const { hub } = await spend(launch, model);
    const costs = () => page.getByRole("log").getByText(/^\$\d/).allTextContents();
    const slow = held(["Two", " tasks."], costing(2));
    const stopped = held(["Let me", " think."]);
    model.script("ceo", [callsTool("list_tasks", {}, costing(1)), slow.reply, stopped.reply]);
    await openAt(page, hub, "/ceo");
    await say(page, "What is open?");
    await sees(page.getByRole("log"), /^Two$/);
    slow.release();
    await eventually(costs).toEqual(["$0.25", "$0.03"]);
    await say(page, "And then?");
    await sees(page, "Let me");
    await button(page, "Stop").click();
    const all = ["$0.25", "$0.03", expect.stringMatching(/ \(estimated\)$/)];
    await eventually(costs).toEqual(all);

    await page.getByTitle("Spent this month").click();
    await sees(page, "By project");
    const asked = [];
    page.on("request", (request) => request.url().includes("/costs?") && asked.push(request.url()));
    await page.getByRole("link", { name: "CEO", exact: true }).click();
    await eventually(costs).toEqual(all);
    expect(asked).toHaveLength(1);

    await page.goto(`${hub.url}/tasks/WEB-1?tab=log`);
    await sees(page.getByRole("navigation", { name: "Runs" }), "$1.50");
    await eventually(costs).toEqual(["$1.50"]);
  });
});
