import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect } from "vitest";
import { forever, held, says } from "../support/model/replies.ts";
import { bridgeReaches, connect, conversationsOf, shownIn, textsIn } from "./connect.ts";
import { eachApp, testIn } from "./fixtures.ts";

describe.for(eachApp)("%s loses nothing and repeats nothing", (name) => {
  const test = testIn(name);
  const counting = (model) => {
    model.otherwise = ({ heard }) => says([`Re ${heard.match(/#\w+/g)}`]);
  };

  test("a redelivered event is one message, across a restart and a dropped connection", async ({
    app,
    dm,
    ana,
    launch,
    model,
  }) => {
    counting(model);
    const first = app.say(dm, ana, "#a");
    await shownIn(app, dm, "Re #a");
    const { api } = await launch();
    await bridgeReaches(api, name, "connected");
    app.redeliver(first);
    app.say(dm, ana, "#b");
    await shownIn(app, dm, "Re #b");
    app.dropConnection();
    app.say(dm, ana, "#c");
    await shownIn(app, dm, "Re #c");
    expect([textsIn(app, dm), model.requests.length]).toEqual([["Re #a", "Re #b", "Re #c"], 3]);
  });

  test("what was said while the hub was down is answered when it is back", async ({
    app,
    dm,
    ana,
    hub,
    launch,
    model,
  }) => {
    counting(model);
    const team = app.channel("launch", ana);
    app.say(dm, ana, "#a");
    app.say(team, ana, "#b", { mention: true });
    await Promise.all([shownIn(app, dm, "Re #a"), shownIn(app, team, "Re #b")]);
    await hub.stop();
    await app.until(() => !app.isConnected());
    app.say(dm, ana, "#c");
    app.say(team, ana, "#d", { mention: true });
    app.forgetUndelivered?.();
    await launch();
    await Promise.all([shownIn(app, dm, "Re #c"), shownIn(app, team, "Re #d")]);
    expect(model.requests).toHaveLength(4);
  });

  test("the outbox keeps its order through a 429 and an outage, and falls back to plain text", async ({
    app,
    dm,
    ana,
  }) => {
    app.troubles.push({ waitSeconds: 1 }, "server-error", "server-error", "markup-refused");
    for (const command of ["/status", "/tasks"]) app.say(dm, ana, command);
    await shownIn(app, dm, "no tasks");
    expect(textsIn(app, dm)).toEqual([expect.stringMatching(/^Nothing needs you/), "There are no tasks yet."]);
  });

  test("a send that goes unanswered is repeated only where the app cannot say that it arrived", async ({
    app,
    dm,
    ana,
  }) => {
    app.troubles.push("unanswered");
    for (const command of ["/tasks", "/stop"]) app.say(dm, ana, command);
    await shownIn(app, dm, "Nothing is being answered");
    expect(textsIn(app, dm).filter((text) => text.includes("no tasks"))).toHaveLength(name === "telegram" ? 2 : 1);
  });

  test("what cannot be delivered goes nowhere else, shows in the dock, and can be retried", async ({
    app,
    dm,
    ana,
    hub,
    model,
  }) => {
    const topic = app.within(app.channel("launch", ana), "Pricing", ana);
    let answer;
    model.script("ceo", [() => new Promise((resolve) => (answer = resolve)), says(["In private."])]);
    app.say(topic, ana, "Price?", { mention: true });
    await model.waitForRequests(1);
    app.block(topic);
    app.say(dm, ana, "Meanwhile");
    await shownIn(app, dm, "In private.");
    answer(says(["Nine."]));

    const dock = await hub.openChat((await conversationsOf(hub.api, "channel"))[0].id);
    const { notice } = await dock.waitFor("was not delivered");
    expect([textsIn(app, dm), textsIn(app, { id: topic.id }), textsIn(app, topic)]).toEqual([["In private."], [], []]);
    app.block(topic, false);
    const retry = `/api/conversations/${dock.id}/deliveries/${notice.deliveryId}/retry`;
    await hub.api.post(retry);
    await shownIn(app, topic, "Nine.");
    await expect(hub.api.post(retry)).rejects.toThrow(/409/);
  });

  test("within the app's own rate limits, a reply that streams for seconds still arrives whole", async ({
    app,
    ana,
    model,
  }) => {
    app.limitsRate = true;
    const team = app.channel("launch", ana);
    const words = Array.from({ length: 100 }, (_, index) => `word${index}`).join(" ");
    model.script("ceo", [says(words, { paceMs: 30 })]);
    app.say(team, ana, "Go on", { mention: true });
    await shownIn(app, team, "word99");
    expect([textsIn(app, team), app.showings(team).length <= 5]).toEqual([[words], true]);
  });

  describe("after SIGKILL", () => {
    /** The built hub with a linked person, who has talked to it before. */
    async function started({ app, hubProcess, model }) {
      const hub = await (await hubProcess()).start();
      const api = await hub.ownerApi();
      await api.post("/api/providers", model.provider());
      const ana = await connect(api, app);
      const dm = app.dm(ana);
      counting(model);
      app.say(dm, ana, "#before");
      await shownIn(app, dm, "Re #before");
      const db = new Database(join(hub.env.CADRE_DATA_DIR, "cadre.db"));
      const holds = (sql) => expect.poll(() => db.prepare(sql).pluck().get()).toBe(1);
      await holds("SELECT count(*) FROM Outbox WHERE status = 'sent'");
      model.requests.length = 0;

      /** Kills it, starts it again, and gives what the person sees once a later message has been answered. */
      async function crash(meanwhile = () => {}) {
        await hub.kill("SIGKILL");
        await app.until(() => !app.isConnected());
        meanwhile();
        db.close();
        await hub.start();
        await shownIn(app, dm, "Re #x");
        app.say(dm, ana, "/tasks");
        await shownIn(app, dm, "no tasks");
        const [{ id }] = await conversationsOf(api, "app");
        const { items } = await api.get(`/api/conversations/${id}/entries`);
        expect(items.filter(({ text }) => text === "#x")).toHaveLength(1);
        return textsIn(app, dm).slice(1, -1);
      }
      return { hub, db, holds, crash, say: () => app.say(dm, ana, "#x"), dm };
    }

    test("between receiving and storing", async ({ app, hubProcess, model }) => {
      const { hub, say, crash } = await started({ app, hubProcess, model });
      hub.child.kill("SIGSTOP");
      say();
      await new Promise((resolve) => setTimeout(resolve, 100));
      expect([await crash(), model.requests.length]).toEqual([["Re #x"], 1]);
    });

    test("between storing and acknowledging", async ({ app, hubProcess, model }) => {
      const { say, crash } = await started({ app, hubProcess, model });
      model.script("ceo", [() => forever]);
      app.losesAcknowledgements = true;
      say();
      await model.waitForRequests(1);
      expect(await crash(() => (app.losesAcknowledgements = false))).toEqual(["Re #x"]);
    });

    test("between acknowledging and answering, with half of the reply on show", async ({ app, hubProcess, model }) => {
      const { say, crash, holds, dm } = await started({ app, hubProcess, model });
      model.script("ceo", [held(["Half", " more"]).reply]);
      const id = say();
      await app.until(() => app.isAcknowledged(id) && app.showings(dm).some(({ text }) => text === "Half"));
      await holds("SELECT count(*) FROM Turn WHERE partial = 'Half'");
      expect(await crash()).toEqual(["Re #x"]);
    });

    test("between answering and sending", async ({ app, hubProcess, model }) => {
      const { say, crash, holds } = await started({ app, hubProcess, model });
      app.troubles.push("hangs-before");
      say();
      await holds("SELECT count(*) FROM Entry WHERE text = 'Re #x'");
      await app.until(() => app.troubles.length === 0);
      expect([await crash(), model.requests.length]).toEqual([["Re #x"], 1]);
    });

    test("between sending and hearing that it was sent, which only Telegram repeats", async ({
      app,
      hubProcess,
      model,
    }) => {
      const { say, crash, holds, dm } = await started({ app, hubProcess, model });
      app.troubles.push("hangs-after");
      say();
      await Promise.all([holds("SELECT count(*) FROM Entry WHERE text = 'Re #x'"), shownIn(app, dm, "Re #x")]);
      expect([await crash(), model.requests.length]).toEqual([Array(name === "telegram" ? 2 : 1).fill("Re #x"), 1]);
    });
  });
});
