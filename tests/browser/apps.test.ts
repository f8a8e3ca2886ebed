import { describe, expect } from "vitest";
import { connect, fakes, shownIn, textsIn } from "../bridges/connect.ts";
import { says } from "../support/model/replies.ts";
import { createTeam } from "../support/rooms.ts";
import { faultsOf } from "./audit.ts";
import { test as base, button, dockOf, eventually, hasChromium, say, sees } from "./fixtures.ts";

const test = base.extend({
  app: async ({ dataDir: _ }, use) => {
    const app = await fakes.telegram();
    app.limitsRate = false;
    await use(app);
    await app.stop();
  },
});

async function switchTo(page, name) {
  await button(dockOf(page), /Switch room/).click();
  await page.getByRole("option", { name }).click();
}

describe.runIf(hasChromium)("chat apps", () => {
  test("an app is set up from its page, a code links an account, and a revoked token shows in plain words", async ({
    app,
    hub,
    home,
  }) => {
    // The page has no field for the API's address, so the fake's is added on the way.
    await home.route(/\/api\/bridges\/telegram$/, (route) =>
      route.continue({ postData: { ...route.request().postDataJSON(), apiUrl: app.credentials().apiUrl } }),
    );
    await home.goto(`${hub.url}/settings/chat/slack`);
    await sees(home, "socket_mode_enabled");
    const faults = await faultsOf(home, "slack");
    await home.goto(`${hub.url}/settings/chat`);
    await home.getByRole("link", { name: /^Telegram/ }).click();
    await home.getByLabel("Bot token").fill("123456:wrong");
    await button(home, "Connect").click();
    await sees(home.getByRole("alert"), /token/);
    await home.getByLabel("Bot token").fill(app.credentials().botToken);
    await button(home, "Connect").click();
    await sees(home, /Connected as/);
    expect((await home.getByRole("heading", { level: 2 }).allInnerTexts()).slice(-3)).toEqual([
      "Allowed identities",
      "Your team",
      "Connection",
    ]);

    await button(home, "Link with a code").click();
    const code = await home.getByLabel("One-time code").innerText();
    expect(await home.getByRole("link", { name: "Open in Telegram" }).getAttribute("href")).toMatch(
      new RegExp(`^https://t.me/\\w+\\?start=${code}$`),
    );
    faults.push(...(await faultsOf(home, "code")));
    const ana = app.user("Ana");
    app.say(app.dm(ana), ana, `/start ${code}`);
    await sees(home.getByRole("list", { name: "Allowed identities" }), `Ana · ${ana.id}`);
    expect([await home.getByLabel("One-time code").count(), faults]).toEqual([0, []]);

    app.revokeToken();
    app.dropConnection();
    await Promise.all([sees(home, "Not working"), sees(home.getByRole("alert"), /token/)]);
  });

  test("a member can link an account, and is not offered the tokens", async ({ app, hub, home }) => {
    await connect(hub.api, app);
    await hub.store.write(({ db }) => db.person.updateMany({ data: { role: "member" } }));
    await home.goto(`${hub.url}/settings/chat/slack`);
    await sees(home, "An admin can connect Slack.");
    await home.goto(`${hub.url}/settings/chat/telegram`);
    await button(home, "Link with a code").click();
    await home.getByLabel("One-time code").waitFor();
    expect(await home.getByLabel("Bot token").count()).toBe(0);
  });

  test("an app's conversation is continued in the dock, a failed delivery is retried there, and it can be ended", async ({
    app,
    hub,
    home,
    model,
  }) => {
    const ana = await connect(hub.api, app);
    const dm = app.dm(ana);
    model.script("ceo", [says("For the phone."), says("For the web.")]);
    app.block(dm);
    app.say(dm, ana, "From my phone");
    await button(home, "Chat with the CEO").click();
    await switchTo(home, /^Telegram/);
    await sees(dockOf(home), "was not delivered to Telegram");
    app.block(dm, false);
    await button(dockOf(home), "Retry").click();
    await shownIn(app, dm, "For the phone.");
    await say(dockOf(home), "From the dock");
    await sees(dockOf(home), "For the web.");

    home.on("dialog", (dialog) => dialog.accept());
    await button(home, "End this conversation").click();
    await sees(dockOf(home), "The next message from the app starts a new one.");
    expect(textsIn(app, dm)).toEqual(["For the phone."]);
  });

  test("a channel's settings wait for the rooms, so that saving cannot unbind one", async ({ app, hub, home }) => {
    const [ana] = await Promise.all([connect(hub.api, app), createTeam(hub.api)]);
    app.channel("Launch", ana);
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await home.route(/\/api\/conversations(\?.*)?$/, (route) => held.then(() => route.continue()));
    await home.goto(`${hub.url}/settings/chat`);
    await button(home.getByRole("list", { name: "Channels" }), "Settings").click();
    expect(await home.getByRole("dialog").count()).toBe(0);
    release();
    await home.getByLabel("Who answers").selectOption("The agents of WEB General");
  });

  test("an admin accepts a channel, gives it a project, a budget and a room, and follows it read-only", async ({
    app,
    hub,
    home,
    model,
  }) => {
    await Promise.all([connect(hub.api, app), createTeam(hub.api)]);
    const ben = app.user("Ben");
    const team = app.channel("Launch", ben);
    await home.goto(`${hub.url}/settings/chat`);
    await button(home, "Accept").click();
    await button(home, "Settings").click();
    await home.getByLabel("Budget").fill("25");
    await home.getByLabel("Who answers").selectOption("The agents of WEB General");
    const faults = await faultsOf(home, "channel");
    await button(home.getByRole("dialog"), "Save").click();
    await eventually(() => home.getByRole("list", { name: "Channels" }).innerText()).toContain("WEB · $0.00 of $25");

    model.script("qa", [says("All green.")]);
    app.say(team, ben, "We ship on Friday");
    app.say(team, ben, "@qa ready?", { mention: true });
    await button(home, "Chat with the CEO").click();
    await switchTo(home, /^Launch.*Telegram/);
    await dockOf(home).getByText("What was said before this").click();
    await Promise.all(
      ["Ben: We ship on Friday", "All green.", "Mention the bot there"].map((text) => sees(dockOf(home), text)),
    );
    expect([await dockOf(home).getByRole("textbox").count(), faults]).toEqual([0, []]);
  });
});
