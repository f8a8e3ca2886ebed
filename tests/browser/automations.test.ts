import { describe, expect } from "vitest";
import { callHook, farOff, pathOf } from "../automations/support.ts";
import { callsTool, held, says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, eventually, hasChromium, say, sees, signIn } from "./fixtures.ts";
import { answered, gone, listed, test } from "./thread-fixtures.ts";

const link = (page, name) => page.getByRole("link", { name, exact: typeof name === "string" });
const field = (page, name) => page.getByLabel(name, { exact: true });

describe.skipIf(!hasChromium)("automations", () => {
  test("one is made in the form, fired, read in its thread, edited, paused and deleted", async ({
    hub,
    page,
    model,
  }) => {
    const { api } = hub;
    await createProject(api, "WEB", "software");
    await signIn(page, hub);
    await link(page, "Automations").click();
    await sees(page, "No automations yet");
    await eventually(async () => (await api.get("/api/me")).timeZone).toBeTruthy();

    await link(page, "New automation").click();
    await field(page, "Title").fill("Order digest");
    await field(page, "Project").selectOption("WEB");
    await field(page, "Time zone").selectOption("Asia/Tokyo");
    const times = page.getByRole("status", { name: "Next runs" });
    await times.getByText(/^Next: .*08:00 · .*08:00 · .*08:00$/).waitFor();
    await field(page, "Schedule").selectOption("cron");
    expect(await field(page, "Cron expression").inputValue()).toBe("0 8 * * 1-5");
    await field(page, "Cron expression").fill("0 8 30 2 *");
    await times.getByText("never fires").waitFor();
    await field(page, "Cron expression").fill(farOff);
    await page.getByLabel("When a webhook is called").check();
    await page.getByLabel("When something happens to a task").check();
    await field(page, "Instruction").fill("Sum it up.");
    await button(page, "Add a step").click();
    await field(page, "Instruction 2").fill("Check the order.");
    const second = page.getByRole("group", { name: "Step 2" });
    await field(second, "Agent").selectOption("qa");
    await button(second, "Move up").click();
    expect(await faultsOf(page, "editor")).toEqual([]);
    await button(page, "Save").click();

    const webhookUrl = await field(page, "Webhook address").inputValue();
    model.script("qa", [says("It is sound."), says("Fine.")]);
    model.script("captain", [says("One sound order."), callsTool("stay_quiet")]);
    await callHook({ webhookUrl }, "<b>two loaves</b>");
    const history = page.getByRole("list", { name: "History" });
    await sees(history, "Done");
    await button(page, "Run now").click();
    await sees(page.getByRole("status", { name: "Latest run" }), "Nothing to say");
    expect(await faultsOf(page, "page")).toEqual([]);

    await listed(page).getByRole("img", { name: "Automation" }).first().waitFor();
    await link(history, /^Open the run/)
      .last()
      .click();
    const run = page.getByRole("region", { name: "Around the message found" });
    await sees(run, "One sound order.");
    await run.getByText("From the webhook").click();
    await sees(run, "<b>two loaves</b>");
    await link(run, "Order digest").first().click();

    await link(page, "Edit").click();
    await field(page, "Schedule").selectOption("once");
    await field(page, "At").fill("2090-05-17T09:30");
    await button(page, "Save").click();
    await sees(page, /Once, on .*17 May 2090, 09:30 \(Asia\/Tokyo\)/);
    const [saved] = (await api.get("/api/automations")).items;
    expect(await api.get(pathOf(saved))).toMatchObject({
      nextRunAt: "2090-05-17T00:30:00.000Z",
      steps: [{ agent: "qa", prompt: "Check the order." }, { prompt: "Sum it up." }],
      onTask: { events: ["blocked"] },
      webhookUrl,
    });

    await button(page, "Pause").click();
    await button(page, "Resume").waitFor();
    await link(page, "Automations").first().click();
    await link(page.getByRole("list", { name: "Automations" }), /Order digest.*Paused/).click();
    await button(page, "Delete").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await sees(page, "No automations yet");
  });

  test("Automate mode draws each revision, and offers Approve for what is left unsaved", async ({
    thread,
    page,
    model,
  }) => {
    const { api } = thread;
    const revision = held([]);
    const ending = held(["Here", " they are."]);
    model.script("captain", [
      callsTool("save_automation", { title: "Order alert", webhook: true, steps: [{ prompt: "Read the order." }] }),
      callsTool("draft_automation", {
        title: "Blocked work",
        cron: farOff,
        steps: [{ prompt: "List what is blocked." }],
      }),
      async ({ results }) => {
        await revision.reply.holdUntil;
        const steps = [{ prompt: "List what is blocked." }, { prompt: "Say who can help." }];
        return callsTool("draft_automation", { id: /\(id ([\w-]+)\)/.exec(results[0])[1], steps });
      },
      ending.reply,
    ]);
    await button(page, /^Mode:/).click();
    await button(page, /^Automate/).click();
    await say(page, "Build them");

    const canvas = page.getByRole("complementary", { name: "Automation" });
    await sees(canvas, "List what is blocked.");
    expect(await composer(page).evaluate((box) => box === document.activeElement)).toBe(true);
    revision.release();
    await sees(canvas, "Say who can help.");
    expect(await button(page, "Approve").count()).toBe(0);
    ending.release();
    await answered(page, "Here they are.");
    await field(canvas, "Built in this thread").selectOption({ label: "Order alert" });
    await sees(canvas, "Read the order.");

    await button(page, "Approve").click();
    const line = page.getByRole("region", { name: "Saved automation: Blocked work" });
    await link(line, "Edit").waitFor();
    await gone(button(page, "Approve"));
    await button(line, /^Saved automation/).click();
    await sees(line, "Say who can help.");
    expect(await faultsOf(page, "canvas")).toEqual([]);
    await button(page, "Close the pane").click();

    await api.delete(pathOf((await api.get("/api/automations")).items[0]));
    await sees(line, "Deleted");
    await page.reload();
    await sees(line, "Deleted");
    await link(page.getByRole("region", { name: "Saved automation: Order alert" }), "Edit").click();
    expect(await field(page, "Title").inputValue()).toBe("Order alert");
  });
});
