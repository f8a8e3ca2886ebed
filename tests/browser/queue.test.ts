import { describe, expect } from "vitest";
import { viewports } from "../support/browser.ts";
import { callsTool, forever, held, says } from "../support/model/replies.ts";
import { button, composer, eventually, hasChromium, say, sees, signIn, test } from "./fixtures.ts";

const queued = (page) => page.getByRole("list", { name: "Queued messages" }).getByRole("listitem");
const bubble = (page, text) => queued(page).filter({ hasText: text });
const said = async (hub) => (await hub.openChat()).texts("message");

async function inMidReply(page, model, reply = says(["Half", " more"], { holdUntil: forever })) {
  model.script("ceo", [reply]);
  model.otherwise = says("Answered.");
  await say(page, "First");
  await sees(page, "Half");
}

describe.runIf(hasChromium)("the queue", () => {
  test("suggested replies hide while typing, and a tap sends exactly that text", async ({ hub, home, model }) => {
    model.script("ceo", [
      callsTool("suggest_replies", { replies: ["Yes, *go* ahead", "Not yet"] }, { text: "Shall I?" }),
      says("Going."),
    ]);
    await say(home, "hi");
    await button(home, "Not yet").waitFor();
    await composer(home).fill("M");
    expect(await button(home, "Not yet").count()).toBe(0);
    await composer(home).fill("");
    await button(home, "Yes, *go* ahead").click();
    await sees(home, "Going.");
    expect([await said(hub), await button(home, "Not yet").count()]).toEqual([
      ["hi", "Shall I?", "Yes, *go* ahead", "Going."],
      0,
    ]);
  });

  test("queued messages are counted, and can be edited, removed and dragged into order", async ({
    hub,
    home,
    model,
  }) => {
    const slow = held(["Half", " more"]);
    await inMidReply(home, model, slow.reply);
    await composer(home).fill("Secnod");
    await button(home, "Queue").click();
    for (const text of ["Dropped", "Third", "Fourth"]) await say(home, text);
    await sees(home.getByRole("banner"), "4 waiting");

    await button(bubble(home, "Dropped"), "Remove").click();
    await button(bubble(home, "Secnod"), "Edit").click();
    await home.getByLabel("Edit the queued message").fill("Second");
    await home.reload();
    await home.getByLabel("Edit the queued message").press("Enter");
    await button(bubble(home, "Second"), "Edit").waitFor();
    await button(bubble(home, "Fourth"), "Reorder").hover();
    await home.mouse.down();
    await home.mouse.move(900, (await bubble(home, "Second").boundingBox()).y, { steps: 6 });
    await home.mouse.up();
    await eventually(() => queued(home).locator("p").allInnerTexts()).toEqual(["Fourth", "Second", "Third"]);
    await button(bubble(home, "Third"), "Reorder").press("ArrowUp");
    await eventually(() => queued(home).locator("p").allInnerTexts()).toEqual(["Fourth", "Third", "Second"]);

    slow.release();
    await sees(home, "Answered.");
    expect([await said(hub), model.requests.length]).toEqual([
      ["First", "Half more", "Fourth", "Third", "Second", "Answered."],
      2,
    ]);
  });

  test("a steer stands where it was read, and an edit that comes too late goes back to the composer", async ({
    home,
    model,
  }) => {
    const slow = held(["Half", " more"], callsTool("list_tasks"));
    await inMidReply(home, model, slow.reply);
    await say(home, "Only blocked ones");
    await button(home, "Steer").click();
    await sees(home, "Read before the next step");
    await button(home, "Edit").click();
    await home.getByLabel("Edit the queued message").fill("Only paused ones");
    slow.release();
    await sees(home, "Answered.");
    expect(await home.getByRole("log").innerText()).toMatch(/Half more.*1 step.*Only blocked ones.*Answered/s);
    expect(await composer(home).inputValue()).toBe("Only paused ones");
  });

  test("holding the button cuts in, dragging off it does nothing, and what was queued stays behind", async ({
    hub,
    home,
    model,
  }) => {
    await inMidReply(home, model);
    await say(home, "Later");
    await composer(home).fill("Now");
    const held = home.getByTitle("Hold to cut in");
    async function hold() {
      await held.hover();
      await home.mouse.down();
      await eventually(() => held.innerText()).toBe("Send now");
    }
    await hold();
    await home.mouse.move(500, 200);
    await home.mouse.up();
    expect([await held.innerText(), await composer(home).inputValue()]).toEqual(["Queue", "Now"]);

    await hold();
    await home.mouse.up();
    await sees(home, "Interrupted");
    await eventually(() => said(hub)).toEqual(["First", "Half", "Now", "Answered.", "Later", "Answered."]);
  });

  test("Ctrl+Enter cuts in, the word stop stops, and the queue then waits for Continue", async ({
    hub,
    home,
    model,
  }) => {
    await inMidReply(home, model);
    model.script("ceo", [says(["Again", " more"], { holdUntil: forever })]);
    await say(home, "Later");
    await composer(home).fill("Now");
    await composer(home).press("Control+Enter");
    await sees(home, "Again");
    await say(home, "stop");
    await sees(home, "The queue is paused.");
    expect(model.requests).toHaveLength(2);
    await button(home, "Continue").click();
    await sees(home, "Answered.");
    expect(await said(hub)).toEqual(["First", "Half", "Now", "Again", "stop", "Later", "Answered."]);
  });

  test("on a touch screen, tapping Queue queues and never lands on Stop", async ({ hub, browser, model }) => {
    const context = await browser.newContext({ viewport: viewports.phone, hasTouch: true, isMobile: true });
    const page = await context.newPage();
    const slow = held(["Half", " more"]);
    model.script("ceo", [slow.reply, says("Answered.")]);
    await signIn(page, hub);
    for (const [text, name] of [
      ["First", "Send"],
      ["Second", "Queue"],
    ]) {
      await composer(page).fill(text);
      await button(page, name).tap();
      await sees(page, name === "Send" ? "Half" : "Queued");
    }
    slow.release();
    await sees(page, "Answered.");
    expect(await said(hub)).toEqual(["First", "Half more", "Second", "Answered."]);
    await context.close();
  });

  test("a message that could not be sent says so, and goes out at the next visit to any page", async ({
    hub,
    home,
    model,
  }) => {
    model.script("ceo", [says("Answered.")]);
    await home.route(/messages$/, (route) => route.abort());
    await say(home, "Stranded");
    await sees(home, "Waiting to send");
    await home.goto("about:blank");
    await home.unrouteAll();
    await home.goto(`${hub.url}/settings`);
    await eventually(() => said(hub)).toEqual(["Stranded", "Answered."]);
  });

  test("Stop shows before the hub has answered, and the box can be expanded", async ({ home, model }) => {
    await inMidReply(home, model);
    await home.route(/\/stop$/, () => {});
    await button(home, "Stop").click();
    await sees(home.getByRole("log"), "Stopping");
    expect(await button(home, "Stop").isDisabled()).toBe(true);

    const height = async () => (await composer(home).boundingBox()).height;
    const before = await height();
    await button(home, "Expand the message box").click();
    expect(await height()).toBeGreaterThan(8 * before);
  });
});
