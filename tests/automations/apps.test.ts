import { describe, expect } from "vitest";
import { shownIn, textsIn } from "../bridges/connect.ts";
import { testIn } from "../bridges/fixtures.ts";
import { hasDovecot, withMail, writesEmail } from "../mail/fixtures.ts";
import { callsTool, refuses, says } from "../support/model/replies.ts";
import { automate, callHook, dueSoon, history, runNow } from "./support.ts";

const greeted = (base) =>
  base.extend({
    api: async ({ hub, app, ana, dm, model }, use) => {
      model.script("ceo", [says("Hello.")]);
      app.say(dm, ana, "hi");
      await shownIn(app, dm, "Hello.");
      await use(hub.api);
    },
  });

const test = greeted(testIn("slack"));
const mailTest = greeted(withMail(testIn("telegram")));

test("the CEO knows where a result came from, and a pause is told in the app", async ({ api, app, ana, dm, model }) => {
  const automation = await automate(api, { project: "HQ", app: "slack", webhook: true });
  model.script("ceo", [says("One."), says("Two."), ...Array(3).fill(refuses(400, "No such thing")), says("I see.")]);
  for (const body of "abcde") await callHook(automation, body);
  await shownIn(app, dm, "is paused until you resume it");
  expect(textsIn(app, dm)).toHaveLength(4);

  app.say(dm, ana, "What was that?");
  await shownIn(app, dm, "I see.");
  expect(model.requests.at(-1).raw.match(/Briefing · .{1,80} sent its latest result here/g)).toHaveLength(1);
});

test("a reminder that fails says so in the app", async ({ hub, api, app, dm, model }) => {
  model.script("ceo", [refuses(400, "No such thing")]);
  await dueSoon(hub.store, await automate(api, { project: "HQ", app: "slack", at: "2090-01-01T09:00" }));
  expect((await shownIn(app, dm, "This run failed")).text).toContain("No such thing");
});

describe.skipIf(!hasDovecot)("with a mailbox", () => {
  mailTest("an e-mail that a run writes waits for review in the app", async ({ api, app, ana, dm, model, mail }) => {
    const automation = await automate(api, { project: "HQ", app: "telegram" });
    model.script("ceo", [writesEmail(), callsTool("stay_quiet")]);
    await runNow(api, automation);
    await history(api, automation, "done");
    const draft = await shownIn(app, dm, "Subject: Lunch", "Send");
    expect(draft.text).toContain("To change it, edit it in Cadre");
    expect(mail.received).toEqual([]);
    await app.press(draft, ana, "Send");
    await shownIn(app, dm, "Sent: Lunch");
  });
});
