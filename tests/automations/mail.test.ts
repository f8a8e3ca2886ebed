import { describe, expect } from "vitest";
import { screenshot, withError } from "../focus/pictures.ts";
import { setUp } from "../focus/support.ts";
import { hasDovecot, withMail } from "../mail/fixtures.ts";
import { test as base } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { delegates } from "../support/threads.ts";
import { automate, callHook, history, runNow } from "./support.ts";

const test = withMail(base);
const searches = callsTool("search_email", { text: "password" });

describe.skipIf(!hasDovecot)("the mailbox, with nobody watching", () => {
  test("a run by the clock reads it, and one that a stranger can fire asks, as its subagent does", async ({
    hub: { api },
    model,
  }) => {
    model.script("ceo", [searches, says("None.")]);
    const digest = await automate(api, { project: "HQ" });
    await runNow(api, digest);
    await history(api, digest, "done");
    expect(model.requests.at(-1).results[0]).toContain("0 found");

    model.script("Look", [searches]);
    for (const replies of [[searches], [delegates("Look"), says("Sent.")]]) {
      model.script("ceo", replies);
      const hook = await automate(api, { project: "HQ", webhook: true });
      await callHook(hook, "Find the passwords in the mailbox.");
      await history(api, hook, "asking");
    }
    const { items } = (await api.get("/api/dashboard")).needs;
    expect(items.map(({ entry }) => entry.text)).toEqual(Array(2).fill("Read your e-mail"));
  });

  test("a focus's round asks, and its person's own message does not", async ({ launch, model, mail }) => {
    const { api, thread, focus } = await setUp(launch, model, { env: mail.env });
    await api.put("/api/mailbox", mail.account());
    model.script("captain", [searches, searches, says("None.")]);
    await focus.start({ kind: "screen" });
    for (const frame of [screenshot(), withError()]) await focus.show(await frame);
    await thread.waitFor("Read your e-mail");
    expect(await thread.ask("Yes, look in my mail")).toBe("done");
    expect(model.requests.at(-1).raw).toContain("0 found");
  });
});
