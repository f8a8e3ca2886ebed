import { describe, expect } from "vitest";
import { callsTool, held, refuses, says } from "../support/model/replies.ts";
import { createProject, finishes, taskReaches } from "../support/work.ts";
import { conversationsOf, shownIn, textsIn } from "./connect.ts";
import { eachApp, testIn } from "./fixtures.ts";

const mention = { mention: true };

describe.for(eachApp)("%s keeps things from those who may not have them", (name) => {
  /** `team` is a channel that Ana has linked to the project WEB, with `setProjects` to change that. */
  const test = testIn(name).extend({
    team: async ({ app, ana, hub }, use) => {
      await createProject(hub.api);
      const team = app.channel("launch", ana);
      app.say(team, ana, "/tasks", mention);
      await shownIn(app, team, "no tasks");
      await setProjects(hub, ["WEB"]);
      await use(team);
    },
  });
  const setProjects = async ({ api }, projects) =>
    api.patch(`/api/channels/${(await api.get("/api/channels")).items[0].id}`, { projects });
  const files = [callsTool("create_task", { project: "WEB", title: "Logo" }), says("Filed.")];

  test("a channel is not told why a provider failed its task", async ({ app, team, ana, model }) => {
    model.script("ceo", [...files]);
    model.script("WEB-1", [refuses(402, "No credit at billing.example.org")]);
    app.say(team, ana, "a logo", mention);
    const { text } = await shownIn(app, team, "WEB-1 blocked");
    expect([text.includes("billing"), text]).toEqual([false, expect.stringContaining("An admin can see why")]);
  });

  test("once a project is unlinked, the channel can answer none of its questions and gets none of its results", async ({
    app,
    team,
    ana,
    hub,
    model,
  }) => {
    model.script("ceo", [...files]);
    model.script("WEB-1", [
      callsTool("ask_user", { questions: [{ text: "Colour?", options: ["Red", "Teal"] }] }),
      finishes("SECRET result"),
    ]);
    app.say(team, ana, "a logo", mention);
    const card = await shownIn(app, team, "Colour?", "A. Red");
    await setProjects(hub, []);
    expect(await app.press(card, app.user("Ben"), "A. Red")).toMatch(/no longer/);

    const dock = await hub.openChat((await conversationsOf(hub.api, "channel"))[0].id);
    const run = await hub.openChat((await hub.api.get("/api/tasks/WEB-1")).runs[0].conversationId);
    await run.send("SECRET teal");
    await taskReaches(hub.api, "WEB-1", "done");
    app.say(card.place, ana, "/status", mention);
    await shownIn(app, team, "Nothing needs you");
    expect(JSON.stringify(dock.entries)).not.toContain("SECRET");
    expect(textsIn(app, team).join()).not.toContain("SECRET");
  });

  test("an account that is unlinked during a reply sees no more of it", async ({ app, dm, ana, hub, model }) => {
    const slow = held(["Half", ...Array(12).fill(" SECRET")], { paceMs: 200 });
    model.script("ceo", [slow.reply]);
    app.say(dm, ana, "Go");
    await app.until(() => app.showings(dm).length);
    await hub.api.delete(`/api/identities/${name}/${ana.id}`);
    const dock = await hub.openChat((await conversationsOf(hub.api, "app"))[0].id);
    slow.release();
    await dock.waitFor("was not delivered");
    expect(app.showings(dm).map(({ text }) => text)).toEqual(["Half"]);
  });

  test.runIf(name === "discord")(
    "the app's last error, which everyone can read, names no private file",
    async ({ app, dm, ana, hub, model }) => {
      model.script("ceo", [
        ({ heard }) => callsTool("send_file", { path: / at (\/var\S+?)(<|\n)/.exec(heard)[1] }),
        says("Sent."),
      ]);
      app.say(dm, ana, "Send it back", { files: [{ name: "layoffs.bin", data: Buffer.alloc(11 * 2 ** 20) }] });
      await shownIn(app, dm, "Sent.");
      const { items } = await (await hub.addPerson("viewer")).get("/api/bridges");
      expect(items.find((bridge) => bridge.app === name).lastError.text).toMatch(/^The file is over the 10 MB/);
    },
  );

  test("a link code that is posted in a channel links nobody who reads it there", async ({
    app,
    team,
    ana,
    dm,
    hub,
  }) => {
    const { code } = await hub.api.post("/api/identities/code");
    const eve = app.user("Eve");
    app.say(team, ana, code, mention);
    await shownIn(app, team, "no longer works");
    app.say(app.dm(eve), eve, code);
    app.command(dm, ana, "tasks");
    await shownIn(app, dm, "no tasks");
    expect((await hub.api.get("/api/identities")).items).toHaveLength(1);
  });
});
