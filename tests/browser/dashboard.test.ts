import { describe, expect } from "vitest";
import { blockedTask, handedIn, runningTask } from "../overview/support.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, readFile, runs, taskReaches, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, hasChromium, say, sees, signIn, test } from "./fixtures.ts";

const panel = (page, name: string) => page.getByRole("region", { name, exact: true });

describe.runIf(hasChromium)("the dashboard", () => {
  test("it is the home page once there is a project, unless the person chooses otherwise", async ({
    hub,
    home,
    model,
  }) => {
    model.script("ceo", [callsTool("create_project", { name: "Website", key: "WEB" }), says("It is set up.")]);
    await say(home, "Start a project");
    await home.getByRole("link", { name: "Website" }).waitFor();
    await sees(home.getByRole("log"), "It is set up.");

    await home.goto(hub.url);
    await sees(home, "Nothing needs you");
    await home.goto(`${hub.url}/settings/appearance`);
    await home.getByLabel("Landing view").selectOption("Always the CEO");
    await button(home, "Save").click();
    await sees(home, "Saved");
    await home.goto(hub.url);
    await composer(home).waitFor();
    expect(home.url()).toBe(`${hub.url}/ceo`);
  });

  test("a blocked task is answered and a paused one resumed in place, and both move on to Finished", async ({
    hub,
    home,
    model,
  }) => {
    await createProject(hub.api);
    await blockedTask(hub);
    await runningTask(hub);
    await home.getByRole("link", { name: "1 needs you" }).click();
    await sees(panel(home, "Running"), "Bake the bread");
    await hub.api.post("/api/tasks/WEB-2/stop");
    await home.getByRole("link", { name: "2 need you" }).waitFor();

    model.script("captain", [({ heard }) => finishes(`Painted ${heard.split("\n").at(-1)}.`), finishes("Baked.")]);
    await sees(panel(home, "Needs you"), "Which colour?");
    await home.getByLabel("Answer Captain").fill("blue");
    await home.reload();
    await home.getByLabel("Answer Captain").press("Enter");
    await sees(panel(home, "Finished"), "Painted blue.");
    await button(home, "Resume").click();
    await sees(panel(home, "Finished"), "Baked.");
    await sees(home, "Nothing needs you");
    await home.getByRole("link", { name: /needs? you/ }).waitFor({ state: "detached" });
  });

  test("work is sent back and then approved in place", async ({ hub, page, model }) => {
    await createProject(hub.api);
    await handedIn(hub);
    await signIn(page, hub);
    await sees(page, "The menu lists two loaves.");
    await sees(page.getByRole("list", { name: "Changed files" }), "menu.md");

    model.script("captain", [writes("prices.md", "Rye 4\n"), finishes("Now with prices.")]);
    await button(page, "Request changes").click();
    await page.keyboard.type("Add prices\n");
    await sees(page.getByRole("list", { name: "Changed files" }), "prices.md");
    expect(model.requests.at(-2).heard).toContain("Add prices");
    await button(page, "Approve").click();
    await sees(panel(page, "Finished"), "Now with prices.");
    expect(await readFile(hub.api, "prices.md")).toBe("Rye 4\n");
  });

  test("cards from a chat and from a run appear by themselves and are answered in place", async ({
    hub,
    page,
    model,
  }) => {
    await createProject(hub.api);
    await signIn(page, hub);
    await sees(page, "Nothing needs you");
    model.script("ceo", [runs("echo hello"), says("It said hello.")]);
    const chat = await hub.openChat();
    await chat.ask("Try it", { approvals: "manual" });
    await button(page, "Run the command").click();
    await chat.waitFor("It said hello.");
    await sees(page, "Nothing needs you");

    const question = callsTool("ask_user", { questions: [{ text: "Which flour?", options: ["Rye", "Wheat"] }] });
    model.script("captain", [question, ({ results }) => finishes(results[0])]);
    await fileTask(hub.api);
    await page.getByRole("radio", { name: /Rye/ }).check();
    await button(page, "Send").click();
    expect((await taskReaches(hub.api, "WEB-1", "done")).note).toContain("Rye");
    await sees(page, "Nothing needs you");
  });

  test("an answer that fails says why and keeps its words; the page fits a phone and passes axe", async ({
    hub,
    page,
  }) => {
    await createProject(hub.api);
    await blockedTask(hub);
    await handedIn(hub);
    await runningTask(hub);
    await signIn(page, hub);
    await page.route(/comments$/, (route) => route.abort());
    await page.getByLabel("Answer Captain").fill("blue");
    await button(page, "Reply").click();
    await sees(page.getByRole("alert"), "Cadre cannot be reached");
    expect(await page.getByLabel("Answer Captain").inputValue()).toBe("blue");
    expect(await faultsOf(page, "dashboard")).toEqual([]);
  });
});
