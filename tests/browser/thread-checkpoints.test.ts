import { describe, expect, onTestFinished } from "vitest";
import { viewports } from "../support/browser.ts";
import { callsTool, forever, says } from "../support/model/replies.ts";
import { filesOf, logOf, saidIn } from "../support/threads.ts";
import { finishes, runs } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, eventually, hasChromium, say, sees, signIn } from "./fixtures.ts";
import { answered, gone, logOn, test } from "./thread-fixtures.ts";

const divider = (page, text) => page.getByRole("group", { name: `Checkpoint before “${text}”` });
const bubble = (page, text) => page.locator("[data-bubble]", { hasText: text });
const bubbles = (page) => page.locator("[data-bubble]").allTextContents();
const editor = (page) => page.getByRole("textbox", { name: "Edit your message" });

async function talk(page, model, ...words) {
  for (const word of words) {
    model.script("captain", [says(`Heard ${word}.`)]);
    await say(page, word);
    await answered(page, `Heard ${word}.`);
  }
}

describe.runIf(hasChromium)("checkpoints", () => {
  test("Restore takes back talk and files, says what stays, and each future can be returned to after a reload", async ({
    realThread: { api, id },
    page,
    model,
  }) => {
    model.script("WEB-1", [says(["On", " it"], { holdUntil: forever }), finishes()]);
    model.script("captain", [
      runs("echo 1 > a.txt"),
      says("One."),
      runs("echo 2 > a.txt"),
      callsTool("create_task", { title: "Buy bananas" }),
      says("Two."),
    ]);
    await say(page, "Apples");
    await answered(page, "One.");
    await say(page, "Bananas");
    await answered(page, "Two.");

    await button(divider(page, "Bananas"), "Restore").press("Enter");
    await gone(logOn(page).getByText("Two."));
    await sees(page, /Could not be taken back:.*Buy bananas/);
    expect([await composer(page).inputValue(), await filesOf(api, id)]).toEqual(["Bananas", { "a.txt": "1\n" }]);
    await bubble(page, "Apples").hover();
    expect(await faultsOf(page, "restored")).toEqual([]);
    await button(page, "Undo restore").click();
    await sees(page, "Two.");
    await eventually(() => composer(page).inputValue()).toBe("");
    expect(await filesOf(api, id)).toEqual({ "a.txt": "2\n" });

    await button(divider(page, "Bananas"), "Restore").click();
    await eventually(() => composer(page).inputValue()).toBe("Bananas");
    await talk(page, model, "Cherries");
    await button(divider(page, "Cherries"), "Restore").click();
    await gone(bubble(page, "Cherries"));
    await page.reload();
    const futures = page.getByRole("list", { name: "Set aside" }).getByRole("listitem");
    await eventually(() => futures.allTextContents()).toEqual([
      expect.stringMatching(/Cherries.*Undo restore/),
      expect.stringMatching(/Bananas.*Return to it.*Buy bananas/),
    ]);
    await button(page, "Return to it").click();
    await eventually(() => bubbles(page)).toEqual(["Apples", "Bananas"]);
    await sees(futures, "Cherries");
    expect(await faultsOf(page, "two futures")).toEqual([]);
  });

  test("the divider shows on hover and focus, and always on a touch screen", async ({
    thread,
    page,
    browser,
    model,
  }) => {
    await talk(page, model, "Apples");
    const opacity = (on) => divider(on, "Apples").evaluate((element) => getComputedStyle(element).opacity);
    expect(await opacity(page)).toBe("0");
    await button(page, "Restore").focus();
    expect(await opacity(page)).toBe("1");

    const phone = await browser.newPage({ viewport: viewports.phone, isMobile: true, hasTouch: true });
    onTestFinished(() => phone.close());
    await signIn(phone, thread.hub);
    await phone.goto(page.url());
    expect(await opacity(phone)).toBe("1");
    await bubble(phone, "Apples").tap();
    await editor(phone).waitFor();
  });

  test("Fork and Branch from here each open a thread of their own", async ({ thread: { api, id }, page, model }) => {
    await talk(page, model, "Apples", "Bananas");
    await button(divider(page, "Bananas"), "Fork").click();
    await page.getByRole("heading", { name: /\(fork\)/ }).waitFor();
    await eventually(() => bubbles(page)).toEqual(["Apples"]);
    expect(await composer(page).inputValue()).toBe("Bananas");
    await page.goBack();
    await sees(page, "Heard Bananas.");
    await button(page, "Branch from here").first().click();
    await page.waitForURL((url) => !url.pathname.endsWith(id));
    expect(await saidIn(api, page.url().split("/").at(-1))).toEqual(["Apples", "Heard Apples."]);
    expect(await saidIn(api, id)).toHaveLength(4);
  });

  test("a restore made elsewhere shows here, whether it is seen, or missed on another page or offline", async ({
    thread: { api, id, path },
    page,
    model,
  }) => {
    let socket;
    let isOffline = false;
    await page.routeWebSocket(/events/, (route) => {
      socket = route;
      if (isOffline) route.close();
      else route.connectToServer();
    });
    await page.reload();
    await talk(page, model, "A1", "B2", "C3");
    const log = await logOf(api, id);
    await api.post(`${path}/restore`, { entryId: log[3].id });
    await eventually(() => bubbles(page)).toEqual(["A1", "B2"]);

    await page.getByRole("link", { name: "Dashboard" }).click();
    await gone(logOn(page));
    await api.post(`${path}/restore`, { entryId: log[1].id });
    await page.goBack();
    await eventually(() => bubbles(page)).toEqual(["A1"]);

    isOffline = true;
    await socket.close();
    await api.post(`${path}/restore`, { entryId: null });
    model.script("captain", [says("Afresh.")]);
    await api.post(`${path}/messages`, { text: "D4" });
    isOffline = false;
    await eventually(() => bubbles(page)).toEqual(["D4"]);
    await page.reload();
    await sees(page, "Afresh.");
    expect(await button(page, "Show earlier").count()).toBe(0);
  });

  test("a click withdraws a message that has no answer, with its attachment", async ({
    thread: { api, id, path },
    page,
    model,
  }) => {
    model.script("captain", [() => forever]);
    await page
      .locator("input[type=file]")
      .first()
      .setInputFiles({ name: "list.txt", mimeType: "text/plain", buffer: Buffer.from("Rye") });
    await composer(page).fill("Read this");
    await button(page, "Send").click();
    await button(page, "Withdraw").waitFor();
    await bubble(page, "Read this").click();
    await gone(bubble(page, "Read this"));
    await eventually(() => composer(page).inputValue()).toBe("Read this");
    expect([await saidIn(api, id), (await api.get(path)).working]).toEqual([[], false]);
    await talk(page, model, "This one");
    expect((await logOf(api, id)).find(({ choice }) => choice).attachments).toMatchObject([{ name: "list.txt" }]);
  });

  test("a click edits an answered message and selecting does not, and a failure loses nothing", async ({
    thread: { api, id },
    page,
    model,
  }) => {
    await talk(page, model, "Apples");
    await page.clock.install();
    await bubble(page, "Apples").dblclick();
    await page.clock.runFor(1000);
    expect(await editor(page).count()).toBe(0);
    await composer(page).click();
    await bubble(page, "Apples").click();
    await editor(page).fill("Pears");
    await page.route("**/restore", (route) => route.abort(), { times: 1 });
    await editor(page).press("Enter");
    await sees(page, "Not sent.");
    expect(await faultsOf(page, "editing")).toEqual([]);
    await page.reload();
    model.script("captain", [says("Heard Pears.")]);
    await editor(page).press("Enter");
    await answered(page, "Heard Pears.");
    expect(await saidIn(api, id)).toEqual(["Pears", "Heard Pears."]);

    // The restore goes through, and its answer is lost.
    await page.route("**/restore", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(divider(page, "Pears"), "Edit").click();
    await editor(page).fill("Plums");
    await editor(page).press("Enter");
    await button(page, "Take it back").click();
    expect(await composer(page).inputValue()).toBe("Plums");
  });

  test("in any conversation a reply is copied or quoted, and a selection asked about", async ({ home, model }) => {
    await home.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    model.script("ceo", [says("Use **sourdough** today."), says("A slow bread.")]);
    await say(home, "Which bread?");
    await answered(home, "sourdough");
    await button(home, "Copy the reply").click();
    await button(home, "Copied").waitFor();
    expect(await home.evaluate(() => navigator.clipboard.readText())).toBe("Use **sourdough** today.");
    await button(home, "Quote").click();
    expect(await composer(home).inputValue()).toBe("> Use **sourdough** today.\n\n");
    expect(await button(home, "Branch from here").count()).toBe(0);

    await composer(home).fill("");
    await logOn(home).getByText("sourdough").dblclick();
    await button(home, "Ask about this").click();
    await home.keyboard.type("What is it?");
    await home.keyboard.press("Enter");
    await answered(home, "A slow bread.");
    expect(model.requestsOf("ceo").at(-1).messages.at(-1).text).toContain("> sourdough\n\nWhat is it?");
    await home.reload();
    await sees(bubble(home, "What is it?"), "Asking about");
    expect(await faultsOf(home, "asking about")).toEqual([]);
  });
});
