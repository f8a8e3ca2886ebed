import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { callsTool, held, says } from "../support/model/replies.ts";
import { createProject, finishes } from "../support/work.ts";
import { bridgeReaches, conversationsOf, shownIn, textsIn } from "./connect.ts";
import { eachApp, testIn } from "./fixtures.ts";

const mention = { mention: true };
const blob = { name: "blob.bin", data: Buffer.from([0, 1, 2]) };
const sendsBack = ({ heard }) => callsTool("send_file", { path: / at (\/var\S+?)(<|\n)/.exec(heard)[1] });

describe.for(eachApp)("%s when things go wrong at a bad moment", (name) => {
  const test = testIn(name);

  test("a pause that a preview was asked for holds for the final reply too", async ({ app, ana, hub, model }) => {
    const team = app.channel("launch", ana);
    const slow = held(["Half", " and the rest."]);
    model.script("ceo", [slow.reply]);
    app.troubles.push({ waitSeconds: 2 });
    app.say(team, ana, "Go", mention);
    await app.until(() => app.troubles.length === 0);
    const askedAt = performance.now();
    await hub.api.get("/api/bridges");
    slow.release();
    await shownIn(app, team, "and the rest.");
    expect(app.showings(team)[0].at - askedAt).toBeGreaterThan(1900);
  });

  test.skipIf(name === "telegram")(
    "a preview whose send went unanswered becomes the final reply",
    async ({ app, ana, hub, model }) => {
      const team = app.channel("launch", ana);
      const slow = held(["Half", " and the rest."]);
      model.script("ceo", [slow.reply]);
      app.troubles.push("unanswered");
      app.say(team, ana, "Go", mention);
      await shownIn(app, team, "Half");
      await hub.api.get("/api/bridges");
      slow.release();
      await shownIn(app, team, "and the rest.");
      expect(textsIn(app, team)).toEqual(["Half and the rest."]);
    },
  );

  test("a reply that was deleted in the app does not come back when its buttons are taken away", async ({
    app,
    dm,
    ana,
    model,
  }) => {
    model.script("ceo", [
      callsTool("suggest_replies", { replies: ["Yes", "No"] }, { text: "Shall I?" }),
      says("Fine."),
    ]);
    app.say(dm, ana, "Hi");
    const offer = await shownIn(app, dm, "Shall I?", "No");
    app.command(dm, ana, "tasks");
    await shownIn(app, dm, "no tasks");
    app.deleteMessage(dm, offer.id);
    app.say(dm, ana, "Something else");
    await shownIn(app, dm, "Fine.");
    expect(textsIn(app, dm)).toEqual(["There are no tasks yet.", "Fine."]);
  });

  test("a file that is gone from the hub's disk holds up nothing", async ({ app, dm, ana, hub, model, dataDir }) => {
    model.script("ceo", [
      (request) => {
        const original = readdirSync(dataDir, { recursive: true }).find((path) => path.endsWith("/original"));
        rmSync(join(dataDir, original));
        return sendsBack(request);
      },
      says("Here it is."),
    ]);
    app.say(dm, ana, "Send it back", { files: [blob] });
    await shownIn(app, dm, "Here it is.");
    await (await hub.openChat((await conversationsOf(hub.api, "app"))[0].id)).waitFor("no longer has that file");
  });

  test.runIf(name === "slack")(
    "a file that the app lacks the scope for holds up nothing",
    async ({ app, dm, ana, hub, model }) => {
      app.workspace.missingScopes.add("files:write");
      model.script("ceo", [sendsBack, says("Here it is.")]);
      app.say(dm, ana, "Send it back", { files: [blob] });
      await shownIn(app, dm, "Here it is.");
      await (await hub.openChat((await conversationsOf(hub.api, "app"))[0].id)).waitFor("lacks the scope files:write");
    },
  );

  test("a receipt still arrives after /new", async ({ app, dm, ana, hub, model }) => {
    await createProject(hub.api);
    let finish;
    const finished = new Promise((resolve) => (finish = resolve));
    model.script("ceo", [callsTool("create_task", { project: "WEB", title: "Hours" }), says("Filed.")]);
    model.script("WEB-1", [() => finished]);
    app.say(dm, ana, "Add the hours");
    await shownIn(app, dm, "Filed.");
    app.command(dm, ana, "new");
    await shownIn(app, dm, "Starting afresh");
    finish(finishes("The hours are up."));
    await shownIn(app, dm, "The hours are up.");
  });

  test.runIf(name === "slack")(
    "a mention from while the bot was out of a channel is not answered once it is back",
    async ({ app, ana, hub, launch, model }) => {
      model.otherwise = ({ heard }) => says([`Re ${heard.match(/#\w+$/)}`]);
      const team = app.channel("launch", ana);
      const reaches = (status) =>
        expect.poll(async () => (await hub.api.get("/api/channels")).items[0].status).toBe(status);
      app.say(team, ana, "#a", mention);
      await shownIn(app, team, "Re #a");
      app.removeBot(team, ana);
      app.say(team, ana, "#out", mention);
      await reaches("left");
      app.addBot(team, ana);
      await reaches("active");

      await bridgeReaches((await launch()).api, name, "connected");
      app.say(team, ana, "#b", mention);
      await shownIn(app, team, "Re #b");
      expect([textsIn(app, team), model.requests.length]).toEqual([["Re #a", "Re #b"], 2]);
    },
  );

  test("what was ignored while access was off is not answered when it is back on", async ({
    app,
    dm,
    ana,
    hub,
    launch,
    model,
  }) => {
    model.otherwise = ({ heard }) => says([`Re ${heard.match(/#\w+$/)}`]);
    const team = app.channel("launch", ana);
    app.say(dm, ana, "#a");
    app.say(team, ana, "#b", mention);
    await Promise.all([shownIn(app, dm, "Re #a"), shownIn(app, team, "Re #b")]);
    const channel = `/api/channels/${(await hub.api.get("/api/channels")).items[0].id}`;
    await hub.api.patch(channel, { status: "refused" });
    await hub.api.delete(`/api/identities/${name}/${ana.id}`);

    app.say(dm, ana, "#unlinked");
    app.say(team, ana, "#refused", mention);
    const ben = app.user("Ben");
    app.say(app.dm(ben), ben, (await hub.api.post("/api/identities/code")).code);
    await shownIn(app, app.dm(ben), "now linked");
    await hub.api.patch(channel, { status: "active" });
    await hub.api.post("/api/identities", { app: name, externalId: ana.id });

    const { api } = await launch();
    await bridgeReaches(api, name, "connected");
    app.say(dm, ana, "#c");
    app.say(team, ana, "#d", mention);
    await Promise.all([shownIn(app, dm, "Re #c"), shownIn(app, team, "Re #d")]);
    const chats = [...(await conversationsOf(api, "app")), ...(await conversationsOf(api, "channel"))];
    const logs = await Promise.all(chats.map(({ id }) => api.get(`/api/conversations/${id}/entries`)));
    const asked = logs.flatMap(({ items }) => items.flatMap(({ text }) => text.match(/^#\w+/) ?? []));
    expect(asked.sort()).toEqual(["#a", "#b", "#c", "#d"]);
  });
});
