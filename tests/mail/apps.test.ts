import { describe, expect } from "vitest";
import { linked, shownIn } from "../bridges/connect.ts";
import { eachApp, testIn } from "../bridges/fixtures.ts";
import { callsTool, callsTools, says } from "../support/model/replies.ts";
import { allFiled, hasDovecot, lunch, withMail, writesEmail } from "./fixtures.ts";

const pathOf = async ({ store }, subject: string) =>
  `/api/emails/${(await store.read.email.findFirstOrThrow({ where: { subject } })).id}`;

const tests = Object.fromEntries(eachApp.map((name) => [name, withMail(testIn(name))]));

describe.skipIf(!hasDovecot).for(eachApp)("e-mail in %s", (name) => {
  const test = tests[name];

  test("is shown whole, sent only by its person as they saw it, and follows the web", async ({
    app,
    ana,
    dm,
    hub,
    mail,
    model,
  }) => {
    const body = "**Noon** on <Friday>?\n```\n@everyone";
    const both = callsTools(
      ["write_email", { ...lunch, bcc: "quiet@example.net", body }],
      ["write_email", { ...lunch, subject: "Tea" }],
    );
    model.script("ceo", [both, callsTool("suggest_replies", { replies: ["Thanks"] })]);
    app.say(dm, ana, "Invite them");
    await shownIn(app, dm, "", "Thanks");
    const first = await shownIn(app, dm, "Subject: Lunch", "Send");
    expect(first.text.replaceAll("\u200b", "")).toContain(`Bcc: quiet@example.net\nSubject: Lunch\n\n${body}`);
    expect(first.buttons).toEqual(["Send", "Discard"]);

    const stranger = await linked(await hub.addPerson("admin"), app, "Admin");
    expect(await app.press(first, stranger, "Send")).toContain("not for you");
    await hub.api.patch(await pathOf(hub, "Lunch"), { body: "One o'clock?" });
    const edited = await shownIn(app, dm, "One o'clock?", "Send");
    expect(edited.id).toBe(first.id);
    await Promise.all([app.press(edited, ana, "Send"), app.press(edited, ana, "Send")]);
    expect(await shownIn(app, dm, "Sent: Lunch, to guest@example.org")).toMatchObject({ id: first.id, buttons: [] });

    await app.press(await shownIn(app, dm, "Subject: Tea", "Discard"), ana, "Discard");
    await shownIn(app, dm, "Discarded: Tea");
    await allFiled(hub);
    expect(mail.received.map(({ text }) => text.trim())).toEqual(["One o'clock?"]);
  });
});

tests.telegram.skipIf(!hasDovecot)(
  "an app's copy catches up with what happened while it was off, and a channel has no e-mail",
  async ({ app, ana, dm, hub, model }) => {
    const { api } = hub;
    model.script("ceo", [writesEmail(), says("Ready."), callsTool("search_email"), says("I cannot.")]);
    app.say(dm, ana, "Invite them");
    await shownIn(app, dm, "Ready.");
    const channel = app.channel("Team", ana);
    app.say(channel, ana, "Read my mail", { mention: true });
    await shownIn(app, channel, "I cannot.");
    expect(model.requests.at(-1).results[0]).toContain("There is no tool search_email here");

    await api.delete("/api/bridges/telegram");
    await api.post(`${await pathOf(hub, "Lunch")}/discard`);
    await api.put("/api/bridges/telegram", app.credentials());
    await shownIn(app, dm, "Discarded: Lunch");
  },
);
