import { expect, inject } from "vitest";
import { createOwnerLink } from "../../src/access/sign-in.ts";
import { launchBrowser, viewports } from "../support/browser.ts";
import { test as base } from "../support/fixtures.ts";

export const hasChromium = inject("chromium");

export const test = base.extend({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const browser = await launchBrowser();
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],

  /** `page.route` misses requests once a service worker has the page, and whether one has is a race. */
  serviceWorkers: "block",

  page: async ({ browser, serviceWorkers }, use) => {
    const context = await browser.newContext({ viewport: viewports.desktop, serviceWorkers });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
    await use(page);
    await context.close();
    expect(errors, "errors in the page").toEqual([]);
  },

  /** The page, signed in to the `hub` fixture and showing the CEO. */
  home: async ({ hub, page }, use) => {
    await signIn(page, hub);
    await composer(page).waitFor();
    await use(page);
  },
});

export const signIn = async (page, hub) => page.goto(await createOwnerLink(hub.store, hub.url));
export const composer = (within) => within.getByRole("textbox", { name: /^Message / });
export const button = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" });
export const sees = (within, text) => within.getByText(text).first().waitFor();
export const eventually = (look) => expect.poll(look, { timeout: 20_000 });

export async function say(within, text) {
  await composer(within).fill(text);
  await composer(within).press("Enter");
}

export const dockOf = (page) => page.getByRole("complementary");

/** Goes to WEB's board and opens one of its chat cards. */
export async function openCard(page, hub, name) {
  await page.goto(`${hub.url}/projects/WEB`);
  await chatCard(page, name).click();
  await dockOf(page)
    .getByRole("textbox", { name: `Message ${name}` })
    .waitFor();
  return dockOf(page);
}

export const chatCard = (page, name) =>
  page.getByRole("list", { name: /^Chats in/ }).getByRole("button", { name: new RegExp(`^${name}`) });
