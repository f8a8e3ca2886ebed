import { describe, expect } from "vitest";
import { blockedTask, shelve } from "../overview/support.ts";
import { says } from "../support/model/replies.ts";
import { createProject, resultsOfRun, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, chatCard, composer, dockOf, hasChromium, openCard, say, sees, test } from "./fixtures.ts";

describe.runIf(hasChromium)("chat knows the page", () => {
  test("Ask about this task names it, and the bubble keeps that through a reload", async ({ hub, home, model }) => {
    await createProject(hub.api);
    await shelve(hub.api, "Write the menu");
    model.script("captain", [says("It is waiting.")]);
    await home.goto(`${hub.url}/tasks/WEB-1`);
    await button(home, "Ask about this task").click();
    await sees(dockOf(home), "Asking about WEB-1 Write the menu");
    await say(dockOf(home), "Why?");
    await sees(dockOf(home), "It is waiting.");
    expect(model.requests[0].heard).toContain('task WEB-1, "Write the menu"');

    const dock = await openCard(home, hub, "Captain");
    await sees(dock.getByRole("log"), "Asking about WEB-1 Write the menu");
    expect(await dock.getByText("Asking about").count()).toBe(1);
  });

  test("the dock follows the project and the file on show, until that is dropped", async ({ hub, home, model }) => {
    await createProject(hub.api);
    await resultsOfRun(hub, [writes("README.md", "Hello"), writes("menu.md", "Rye")]);
    const dock = dockOf(home);
    async function toldWith(text: string) {
      model.script("ceo", [says(`Heard ${text}`)]);
      await say(dock, text);
      await sees(dock, `Heard ${text}`);
      return /looking at (.*):<\/cadre>/.exec(model.requests.at(-1).heard)?.[1];
    }
    await home.goto(`${hub.url}/projects/WEB`);
    await button(home, "Chat with the CEO").click();
    await sees(dock, "Asking about Website");
    expect(await toldWith("one")).toBe('project WEB, "Website"');
    await home.getByRole("link", { name: "Files", exact: true }).click();
    await sees(dock, "Asking about README.md");
    await home.getByRole("link", { name: /^menu\.md/ }).click();
    await sees(dock, "Asking about menu.md");
    expect(await toldWith("two")).toBe('the file "menu.md" in project WEB');
    await button(dock, "Do not ask about this").click();
    expect(await toldWith("three")).toBeUndefined();
  });

  test("an empty project chat offers three things to ask, and one fills the composer", async ({ hub, home, model }) => {
    await createProject(hub.api);
    await blockedTask(hub);
    const dock = await openCard(home, hub, "Captain");
    const starters = dock.getByRole("group", { name: "Things to ask" }).getByRole("button");
    await sees(starters.first(), "What does WEB-1 need");
    expect(await starters.count()).toBe(3);
    await chatCard(home, "General").click();
    await dock.getByRole("textbox", { name: "Message General" }).waitFor();
    await starters.first().click();
    await sees(dock, "Asking about WEB-1 Paint the shop");
    expect(await faultsOf(home, "starters")).toEqual([]);

    model.script("captain", [says("A colour.")]);
    await composer(dock).press("Enter");
    await sees(dock, "A colour.");
    expect(model.requests.at(-1).heard).toMatch(/task WEB-1.*@captain What does WEB-1 need/s);
  });
});
