import { describe, expect } from "vitest";
import { callsTool, says } from "../support/model/replies.ts";
import { createTeam, streamWith } from "../support/rooms.ts";
import { fileTask, finishes, runs } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, dockOf, eventually, hasChromium, openCard, say, sees, test } from "./fixtures.ts";

const questions = [
  { text: "Which colour?", options: ["Red", "Teal"], recommended: "Teal" },
  { text: "Which typeface?", options: ["Serif", "Sans"] },
  { text: "By when?" },
];

const approval = (page) => page.getByRole("region", { name: "Approval" }).last();

async function choose(page, mode, reach) {
  await button(page, /^Approvals:/).click();
  await button(page.getByRole("group", { name: new RegExp(`^${mode}`) }), reach).click();
}

describe.runIf(hasChromium)("cards", () => {
  test("questions come one at a time, by letter, in one's own words or skipped, through a reload", async ({
    home,
    model,
  }) => {
    model.script("ceo", [callsTool("ask_user", { questions }), says("Thank you.")]);
    await say(home, "Make a logo");
    const card = home.getByRole("region", { name: "Question" });
    await sees(card, "1 of 3");
    expect(await card.innerText()).toMatch(/^Which colour\?\s+A\s+Red\s+B\s+Teal\s+Recommended(?!.*typeface)/s);
    await card.getByRole("radio").first().press("b");
    await button(card, "Next").click();
    await card.getByLabel("Something else").fill("Handwritten");
    await home.reload();
    await card.getByLabel("Something else").press("Enter");
    await sees(card, "By when?");
    await button(card, "Skip").click();

    await sees(home, "Thank you.");
    expect(model.requests[1].results[0].match(/→ \w+/g)).toEqual(["→ Teal", "→ Handwritten", "→ Skipped"]);
    expect(await card.getByRole("definition").allInnerTexts()).toEqual(["Teal", "Handwritten", "Skipped"]);
  });

  test("the top bar leads to an open card, and one that has expired still takes an answer", async ({
    hub,
    home,
    launch,
    model,
  }) => {
    await createTeam(hub.api);
    model.script("qa", [callsTool("ask_user", { questions: [questions[0]] }), says("Red, then.")]);
    await (await hub.openChat((await streamWith(hub.api, "qa")).id)).ask("Check it");
    await home.getByRole("link", { name: "1 needs you" }).click();
    await home.getByRole("region", { name: "Needs you" }).getByRole("heading").getByRole("link").click();
    await sees(dockOf(home), "Which colour?");

    await hub.store.write(({ db }) => db.card.updateMany({ data: { expiresAt: new Date() } }));
    await launch({ env: { CADRE_PORT: new URL(hub.url).port } });
    await sees(dockOf(home), "Your answer picks the work up again.");
    await dockOf(home).getByRole("radio", { name: /Red/ }).check();
    await button(dockOf(home).getByRole("region"), "Send").click();
    await sees(dockOf(home), "Red, then.");
  });

  test("an approval says what will happen, shows the command as it is, and stays as a record", async ({
    home,
    model,
  }) => {
    model.script("ceo", [
      runs("echo \u202etxt.exe"),
      callsTool("create_project", { name: "Shop", key: "SHOP" }),
      runs("true"),
      says("Dropped."),
    ]);
    await choose(home, "Manual", "In this conversation");
    await button(home, "Approvals: Manual").waitFor();
    await say(home, "Go");
    await sees(approval(home), "$ echo \\u{202e}txt.exe");
    expect(await approval(home).innerText()).toMatch(/^Run a command in the sandbox of HQ(?!.*run_command)/s);
    await home.reload();
    await approval(home).getByText("View details").click();
    await sees(approval(home), /run_command \{/);
    await button(home, "Run the command").click();
    await button(home, "Set up the project").waitFor();
    await button(approval(home), "Refuse").click();
    await button(home, "Run the command").waitFor();
    await say(home, "Leave it");

    await sees(home, "Dropped.");
    const records = await home.getByRole("region", { name: "Approval" }).allInnerTexts();
    expect(records.map((text) => text.trim().split("\n").at(-1).trim())).toEqual([
      "Allowed once",
      "Refused",
      "Refused by a new message",
    ]);
  });

  test("Always explains Auto and lasts until the browser closes, after which the saved default is back", async ({
    hub,
    home,
    model,
  }) => {
    model.otherwise = ({ results }) => (results.length > 0 ? says(`Ran ${model.requests.length / 2}.`) : runs("true"));
    await choose(home, "Manual", "As my default");
    await eventually(() => hub.api.get("/api/approvals")).toMatchObject({ mode: "manual" });
    await say(home, "Go");
    await button(home, /^Always allow/).click();
    await sees(home.getByRole("dialog"), "without asking you first");
    await button(home, "Turn on Auto").click();
    await sees(home, "Ran 1.");
    await home.reload();
    await say(home, "Again");
    await sees(home, "Ran 2.");

    // A browser that closes forgets the cookies that have no expiry.
    for (const { name, expires } of await home.context().cookies())
      if (expires < 0) await home.context().clearCookies({ name });
    await home.reload();
    await button(home, "Approvals: Manual").waitFor();
    await say(home, "Once more");
    await button(home, "Allow commands this turn").click();
    await sees(home, "Ran 3.");
  });

  test("a choice for one conversation changes no other, and outranks the browser's", async ({ hub, home, model }) => {
    await createTeam(hub.api);
    model.otherwise = ({ results }) => (results.length > 0 ? says("Ran.") : runs("true"));
    await choose(home, "Manual", "Until the browser closes");
    await button(home, "Approvals: Manual").waitFor();
    const dock = await openCard(home, hub, "QA");
    await choose(dock, "Auto", "In this conversation");
    await button(home, "Turn on Auto").click();
    await button(dock, "Approvals: Auto").waitFor();
    await say(dock, "Go");
    await sees(dock, "Ran.");
    await say(await openCard(home, hub, "Designer"), "Go");
    await approval(home).waitFor();
  });

  test("a task that waits on a card points to it, in place of a Resume that would refuse it", async ({
    hub,
    home,
    model,
  }) => {
    await createTeam(hub.api);
    model.script("captain", [callsTool("ask_user", { questions: [questions[0]] }), finishes()]);
    await fileTask(hub.api);
    await home.goto(`${hub.url}/tasks/WEB-1`);
    await sees(home, "It is waiting for your answer");
    expect(await button(home, "Resume").count()).toBe(0);
    await button(home, "Skip").click();
    await sees(home, "This task is done");
  });

  test("a busy room, its cards and its menus fit a phone and pass axe", async ({ hub, home, model }) => {
    await createTeam(hub.api);
    model.script("qa", [
      callsTool("ask_user", { questions }, { text: "Ask @designer." }),
      runs(`echo ${"long".repeat(60)}`),
    ]);
    const dock = await openCard(home, hub, "General");
    await choose(dock, "Manual", "In this conversation");
    await say(dock, "@qa @designer go");
    await sees(dock, "Which colour?");
    await composer(dock).pressSequentially("@");
    const faults = await faultsOf(home, "question");
    await composer(dock).fill("@qa run it");
    await composer(dock).press("Control+Enter");
    await approval(dock).waitFor();
    for (const menu of [/Switch room/, "New room", /^Approvals:/, /^Context/, "Memory"]) {
      await button(dock, menu).click();
      faults.push(...(await faultsOf(home, String(menu))));
      if (menu === "New room") await button(home, "Cancel").click();
    }
    expect(faults).toEqual([]);
  }, 120_000);

  test("Settings keeps the default and the expiry, and asks before turning Auto on", async ({ hub, home }) => {
    await hub.api.put("/api/approvals", { mode: "manual" });
    await home.goto(`${hub.url}/settings/chat`);
    await home.getByLabel("My default").selectOption("auto");
    await home.getByLabel("A card expires after").selectOption("5 minutes");
    await button(home, "Save").click();
    await button(home, "Keep asking").click();
    expect((await hub.api.get("/api/approvals")).mode).toBe("manual");
    await button(home, "Save").click();
    await button(home, "Turn on Auto").click();
    await eventually(() => hub.api.get("/api/approvals")).toEqual({ mode: "auto", expirySeconds: 300 });
  });
});
