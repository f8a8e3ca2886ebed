import sharp from "sharp";
import { expect } from "vitest";
import { focusOf, hurried } from "../focus/support.ts";
import { launchBrowser } from "../support/browser.ts";
import { says } from "../support/model/replies.ts";
import { createProject, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { test as base, button, composer, hasChromium, sees, signIn } from "./fixtures.ts";

const title = "Deploy board";

/** The capture is real. A switch answers the browser's picker with the tab that has this title. */
const test = base.extend({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const browser = await launchBrowser(`--auto-select-tab-capture-source-by-title=${title}`);
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
});

const board = `<title>${title}</title><body style="margin:0;background:white;font:14px sans-serif">
  <p id="secret" style="position:fixed;margin:0;left:60%;top:10%;width:20%;height:20%;background:#f00">7351</p>
  <p style="position:fixed;margin:0;left:0;bottom:0;width:100%;height:5%;background:#00f"></p>
  <div id="log" style="position:fixed;left:20%;top:50%"><input autofocus style="border:0;outline:0"><p>Deploying</p></div>`;

const stripOn = (page) => page.getByRole("region", { name: "Focus" });

async function chooseFocus(page) {
  await button(page, /^Mode: /).click();
  await button(page, /^Focus /).click();
  return page.getByRole("dialog", { name: "Focus" });
}

async function countOf(image: Buffer, isOfColour) {
  const pixels = await sharp(image).raw().toBuffer();
  let count = 0;
  for (let at = 0; at < pixels.length; at += 3) if (isOfColour(...pixels.subarray(at, at + 3))) count++;
  return count;
}

test.skipIf(!hasChromium)(
  "a shared tab is cropped, masked and watched from anywhere in the app",
  async ({ launch, model, page, browser, onTestFinished }) => {
    const hub = await launch({ focusTiming: hurried, provider: model.provider("openai-compatible", { vision: true }) });
    // In a window of its own, which keeps its shape while the audit resizes the other.
    const watched = await browser.newPage();
    onTestFinished(() => watched.close());
    await watched.setContent(board);
    await signIn(page, hub);
    await page.goto(`${hub.url}/threads/new-HQ`);
    await page.bringToFront();
    await composer(page).fill("Tell me if the deploy fails");
    const dialog = await chooseFocus(page);
    await button(dialog, "Start focus").click();
    await sees(dialog, "Choose a screen or window first.");
    await button(dialog, "Choose a screen or window").click();

    await page.waitForFunction(() => document.querySelector("video")?.videoWidth);
    const { x, y, width, height } = await dialog.getByLabel("What you are sharing").boundingBox();
    await page.mouse.move(x + 0.55 * width, y + 0.05 * height);
    await page.mouse.down();
    await page.mouse.move(x + 0.85 * width, y + 0.35 * height, { steps: 3 });
    await page.mouse.up();
    await button(dialog, "Add a mask").click();
    await button(dialog, /^Mask 2/).press("Delete");
    await button(dialog, "Crop").click();
    for (const key of ["ArrowUp", "Shift+ArrowLeft"]) await button(dialog, /^Crop:/).press(key);
    await button(dialog, "Crop: 79% wide and 80% high, 10% from the left and 9% from the top").waitFor();
    expect(await faultsOf(page, "setting up")).toEqual([]);
    await button(dialog, "Start focus").click();

    await sees(stripOn(page), "Watching");
    const focus = focusOf(hub.api, page.url().split("/").at(-1));
    await expect.poll(async () => (await focus.show()).wantsFrame, { timeout: 20_000 }).toBe(false);
    await button(page, "Mode: Focus").click();
    await sees(page, "Select End focus to choose another mode.");
    await page.keyboard.press("Escape");
    await page.getByRole("link", { name: "Settings" }).first().click();

    model.script("ceo", [says("The deploy has failed.")]);
    await watched.bringToFront();
    await watched.evaluate(() => {
      document.getElementById("secret").style.background = "#f20";
      document.getElementById("log").append("Error: the deploy has failed");
    });
    await model.waitForRequests(1);
    const [frame] = model.requests[0].images;
    const isRedOrBlue = (red, green, blue) => green < 60 && Math.abs(red - blue) > 180;
    expect(await countOf(frame, isRedOrBlue)).toBe(0);
    expect(await countOf(frame, (...colour) => Math.min(...colour) > 240)).toBeGreaterThan(10_000);

    await page.goBack();
    await sees(page, "The deploy has failed.");
    await sees(stripOn(page), "1 round");
    await watched.close();
    await sees(stripOn(page), "The screen is no longer being shared.");
    await button(stripOn(page), "Share again").waitFor();
    expect(await faultsOf(page, "on hold")).toEqual([]);
    await button(stripOn(page), "End focus").click();
    await sees(stripOn(page), "Nothing is being watched.");
    expect(model.requests).toHaveLength(1);
  },
);

test.skipIf(!hasChromium)(
  "a failing command is fixed, and the strip survives a reload",
  async ({ launch, model, page }) => {
    const hub = await launch({ focusTiming: hurried });
    await createProject(hub.api);
    const { id } = await hub.api.post("/api/conversations", { kind: "thread", project: "WEB" });
    model.script("captain", [writes("state", "good"), says("I wrote the missing file."), says("It passes now.")]);
    await signIn(page, hub);
    await page.goto(`${hub.url}/threads/${id}`);
    const dialog = await chooseFocus(page);
    await dialog.getByRole("radio", { name: "Command" }).check();
    await dialog.getByRole("textbox", { name: "Command" }).fill("cat state");
    await dialog.getByLabel("When it changes").fill("Fix it");
    await dialog.getByLabel("Allow execution").check();
    await button(dialog, "Start focus").click();

    await sees(page, "It passes now.");
    await page.reload();
    await sees(stripOn(page), "May execute · 2 rounds");
    await page.getByText("What was seen").first().click();
    await sees(page, "No such file");
    await button(stripOn(page), "End focus").click();
    await sees(page, "Focus has ended, after 2 rounds");
    await button(page, "Mode: Focus").click();
    await button(page, /^Agent /).click();
    await stripOn(page).waitFor({ state: "detached" });
  },
);
