import { describe, expect } from "vitest";
import { addDocument, shelve } from "../overview/support.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, taskReaches } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, dockOf, eventually, hasChromium, sees, signIn, test } from "./fixtures.ts";

const paletteOf = (page) => page.getByRole("dialog", { name: "Search and commands" });

async function type(page, text: string) {
  await page.keyboard.press("Control+k");
  await page.keyboard.type(text);
}

describe.runIf(hasChromium)("the command palette", () => {
  test("the keyboard alone goes to a page, a project, an agent and an action", async ({ hub, home }) => {
    await createProject(hub.api, "WEB", "software");
    await home.getByRole("link", { name: "Website" }).waitFor();
    await type(home, "budget\n");
    await home.waitForURL(/settings\/budget$/);
    await type(home, "website files\n");
    await home.waitForURL(/projects\/WEB\/files$/);
    await type(home, "new task\n");
    await home.getByLabel("Title").waitFor();
    await home.keyboard.press("Escape");
    await home.getByRole("dialog").waitFor({ state: "detached" });
    await type(home, "designer\n");
    await dockOf(home).getByRole("textbox", { name: "Message Designer" }).and(home.locator(":focus")).waitFor();

    await type(home, "draft");
    await home.keyboard.press("Escape");
    await paletteOf(home).waitFor({ state: "detached" });
    await home.keyboard.type("Hello");
    expect(await composer(dockOf(home)).inputValue()).toBe("Hello");
  });

  test("hits are marked as text, Enter waits for them, and more can be shown", async ({ hub, home }) => {
    await createProject(hub.api);
    for (let index = 1; index <= 7; index++) await shelve(hub.api, `Crème <img src=x> ${index}`);
    await button(home, "Search").click();
    await home.keyboard.type("creme");
    const tasks = paletteOf(home).getByRole("group", { name: "Tasks" }).getByRole("option");
    await sees(tasks, "WEB-7 Crème <img src=x> 7");
    expect([await tasks.count(), await tasks.first().locator("mark").textContent()]).toEqual([5, "Crème"]);
    expect(await faultsOf(home, "palette")).toEqual([]);
    await home.getByRole("option", { name: "Show more results" }).click();
    await eventually(() => tasks.count()).toBe(7);

    await paletteOf(home).getByRole("combobox").fill("zebra");
    await sees(home, "Nothing matches “zebra”.");
    await paletteOf(home).getByRole("combobox").fill("web-3");
    await home.keyboard.press("Enter");
    await home.waitForURL(/tasks\/WEB-3$/);
  });

  test("a message far back opens in its place, with the way to the latest", async ({ hub, page, model }) => {
    await createProject(hub.api);
    model.otherwise = says("Noted.");
    const chat = await hub.openChat();
    for (let index = 0; index < 50; index++)
      await chat.ask(index === 15 ? "The oven is called Bertha" : `Line ${index}`);
    await signIn(page, hub);
    await sees(page, "Nothing needs you");
    await type(page, "bertha\n");
    const found = dockOf(page).locator("[aria-current=location]");
    await sees(found, "The oven is called Bertha");
    const isInView = (locator) =>
      locator.evaluate((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top > 0 && bottom < innerHeight;
      });
    expect(await isInView(found)).toBe(true);
    await button(page, "Jump to latest").click();
    await eventually(() => isInView(page.getByRole("log").getByText("Line 49"))).toBe(true);
  });

  test("an agent's words in a run open beside its task, and a document opens by its name", async ({
    hub,
    home,
    model,
  }) => {
    await createProject(hub.api);
    model.script("captain", [callsTool("finish_task", { summary: "Done." }, { text: "I chose rye." })]);
    await taskReaches(hub.api, (await fileTask(hub.api)).key, "done");
    await addDocument(hub, "WEB", "Flour & salt", "We buy spelt from the mill.");
    await type(home, "rye\n");
    await sees(dockOf(home).locator("[aria-current=location]"), "I chose rye.");
    expect(home.url()).toBe(`${hub.url}/tasks/WEB-1`);
    await type(home, "spelt\n");
    await sees(home.getByRole("main"), "We buy spelt from the mill.");
  });

  test("when the hub does not answer it says so, and still goes to pages", async ({ home }) => {
    await home.route(/api\/search/, (route) => route.abort());
    await type(home, "account");
    await sees(paletteOf(home), "Cadre cannot be reached");
    await home.keyboard.press("Enter");
    await home.waitForURL(/settings\/account$/);
  });
});
