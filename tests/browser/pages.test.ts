import { describe, expect } from "vitest";
import { bakeryStory } from "../demo/script.ts";
import { hasDocker } from "../support/fixtures.ts";
import { callsTool, held, says } from "../support/model/replies.ts";
import { createProject, fileTask, finishes, runs, taskReaches } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, hasChromium, say, sees, signIn, test } from "./fixtures.ts";

describe.runIf(hasChromium)("the pages", () => {
  test("a task filed on the board moves by itself, asks for the person, and takes their answer", async ({
    hub,
    home,
    model,
  }) => {
    await createProject(hub.api);
    model.script("captain", [
      callsTool("block_task", { reason: "Which colour?" }),
      ({ heard }) => finishes(`Painted ${heard.split("\n").at(-1)}.`),
    ]);
    await home.getByRole("link", { name: "Website" }).click();
    await sees(home, "No tasks yet");
    await button(home, "New task").click();
    await home.getByLabel("Title").fill("Paint the shop");
    await home.getByLabel("Title").press("Enter");
    await sees(home.getByRole("region", { name: "Needs you" }), "Which colour?");

    await home.getByRole("link", { name: "1 needs you" }).click();
    await home.getByRole("textbox", { name: "Answer Captain" }).fill("blue");
    await home.keyboard.press("Enter");
    await sees(home, "Painted blue.");
    expect((await hub.api.get("/api/tasks/WEB-1")).status).toBe("done");
  });

  test.runIf(hasDocker)(
    "a task's page shows a command's output live, and can stop and resume it",
    async ({ launch, model, page }) => {
      const hub = await launch({ engine: "docker" });
      await createProject(hub.api);
      model.script("captain", [runs("echo $((6 * 7)) loaves; sleep 600"), finishes("All baked.")]);
      await fileTask(hub.api);
      await signIn(page, hub);
      await page.goto(`${hub.url}/tasks/WEB-1`);
      await sees(page, "42 loaves");
      await button(page, "Stop").click();
      await button(page, "Resume").click();
      await sees(page, "All baked.");
      expect((await hub.api.get("/api/tasks/WEB-1")).status).toBe("done");
    },
  );

  test("a spent budget links to its setting, and raising it there lets the conversation go on", async ({
    hub,
    home,
    model,
  }) => {
    await hub.api.put("/api/budgets/org", { monthlyUsd: 0 });
    await say(home, "hi");
    await home.getByRole("link", { name: "Settings → Budget" }).click();
    await home.getByLabel("Dollars a month").fill("7.5");
    await button(home, "Save").click();
    await sees(home, "Saved");
    model.script("ceo", [says("Hello.")]);
    await home.getByRole("link", { name: "CEO", exact: true }).click();
    await say(home, "Again");
    await sees(home, "Hello.");
    expect((await hub.api.get("/api/budgets/org")).monthlyUsd).toBe(7.5);
  });

  test("saving a provider keeps its key; a password set in Settings signs in", async ({ hub, home, model }) => {
    await home.goto(`${hub.url}/settings/models`);
    await home.getByLabel("Output price").fill("20");
    await button(home.locator("form", { has: home.getByLabel("Output price") }), "Save").click();
    await sees(home, "Saved");

    await home.getByRole("link", { name: "Set a password" }).click();
    await home.getByLabel("E-mail").fill("owner@example.org");
    await home.getByLabel("New password").fill("correct horse battery");
    await button(home, "Save").click();
    await sees(home, "Saved");
    await button(home, "Sign out").click();
    await sees(home, "Sign in to Cadre");
    await home.getByLabel("E-mail").fill("owner@example.org");
    await home.getByLabel("Password").fill("correct horse battery");
    await button(home, "Sign in").click();

    model.script("ceo", [says("Hello.")]);
    await say(home, "hi");
    await sees(home, "Hello.");
    expect((await hub.api.get("/api/providers")).items[0].models[0].price.output).toBe(20);
  });

  test("a page on another origin can do nothing with the signed-in browser", async ({ hub, home, model }) => {
    await home.goto(`${model.url}/elsewhere`);
    const socketOpened = await home.evaluate(async (url) => {
      const asThem = { method: "POST", credentials: "include", mode: "no-cors" };
      await fetch(`${url}/api/conversations/ceo/messages`, { ...asThem, body: '{"text":"hi"}' }).catch(() => {});
      const socket = new WebSocket(`${url.replace("http", "ws")}/api/events`);
      return new Promise((resolve) =>
        Object.assign(socket, { onopen: () => resolve(true), onerror: () => resolve(false) }),
      );
    }, hub.url);
    expect([socketOpened, (await hub.openChat()).entries]).toEqual([false, []]);
  });

  test("every screen fits a phone and passes axe, in light and dark", async ({ hub, home, model }) => {
    model.otherwise = bakeryStory;
    await hub.api.post("/api/providers", { ...model.provider(), scripted: true });
    await sees(home, "scripted model, not a real one");
    await say(home, "Build it");
    await sees(home, "WEB-1 completed");

    const faults = [];
    const paths = [
      "/ceo",
      "/dashboard",
      "/tasks",
      "/trash",
      "/usage",
      "/projects/WEB",
      "/settings/chat",
      "/tasks/WEB-1",
      "/tasks/WEB-1?tab=changes",
      "/projects/WEB/files",
      "/tasks/NO-1",
      ...["models", "appearance", "budget", "hours", "sandbox", "account"].map((tab) => `/settings/${tab}`),
    ];
    for (const path of paths) {
      await home.goto(hub.url + path, { waitUntil: "networkidle" });
      faults.push(...(await faultsOf(home, path)));
    }
    expect(faults).toEqual([]);
  }, 180_000);

  test("what was being typed when a task ends can be taken to the CEO", async ({ hub, home, model }) => {
    await createProject(hub.api);
    const pause = held(["Nearly", " there."], finishes());
    model.script("captain", [pause.reply]);
    await fileTask(hub.api);
    await home.goto(`${hub.url}/tasks/WEB-1?tab=log`);
    await home.getByRole("textbox", { name: "Message Captain" }).fill("Make it blue");
    pause.release();
    await button(home, "Take it to the CEO").click();
    expect(await composer(home).inputValue()).toBe("Make it blue");
  });

  test("a change that comes while a page is first loading is not missed", async ({ hub, home, model }) => {
    await createProject(hub.api);
    const pause = held(["Nearly", " there."], finishes());
    model.script("captain", [pause.reply]);
    await fileTask(hub.api);
    const answerLate = async (route) => {
      const response = await route.fetch();
      pause.release();
      await taskReaches(hub.api, "WEB-1", "done");
      await route.fulfill({ response });
    };
    await home.route(/api\/board/, answerLate, { times: 1 });
    await home.getByRole("link", { name: "Website" }).click();
    await sees(home.getByRole("region", { name: "Done" }), "WEB-1");
    expect(await home.getByRole("region", { name: "Running" }).getByRole("link").count()).toBe(0);
  });
});
