import { describe, expect } from "vitest";
import { appendEntries, notice } from "../../src/chat/entries.ts";
import { viewports } from "../support/browser.ts";
import { callsTool, forever, held, refuses, says } from "../support/model/replies.ts";
import { runs } from "../support/work.ts";
import { button, composer, eventually, hasChromium, say, sees, test } from "./fixtures.ts";

const log = (page) => page.getByRole("log");
const dots = (page) => page.getByRole("status", { name: "CEO is working" });
const timesShown = async (page, text) => (await log(page).innerText()).split(text).length - 1;

describe.runIf(hasChromium)("the conversation", () => {
  test("dots stay and name the tool, and the timeline collapses when the turn ends", async ({ home, model }) => {
    const slow = held(["All", " done."]);
    model.script("ceo", [callsTool("list_tasks", {}, { text: "Looking." }), runs("sleep 1"), slow.reply]);
    await say(home, "hi");
    await sees(dots(home), "Running sleep 1");
    await sees(log(home), "All");
    expect([await dots(home).count(), await home.getByRole("list", { name: "Steps" }).innerText()]).toEqual([
      1,
      "Checking the board\nRunning sleep 1",
    ]);

    slow.release();
    await dots(home).waitFor({ state: "detached" });
    expect(await home.getByRole("list", { name: "Steps" }).count()).toBe(0);
    await button(home, "2 steps").click();
    await button(home, /Checking the board/).click();
    await sees(home, "No tasks.");
  });

  test("a reload in mid-reply picks up where the reply is, with the queue and the draft", async ({ home, model }) => {
    const slow = held(["First half", " and second."]);
    model.script("ceo", [slow.reply, says("Next answer.")]);
    await say(home, "hi");
    await sees(log(home), "First half");
    await say(home, "Then this");
    await sees(log(home), "Queued");
    await composer(home).fill("Unsent");

    await home.reload();
    await Promise.all([sees(log(home), "First half"), sees(log(home), "Queued")]);
    expect(await composer(home).inputValue()).toBe("Unsent");
    slow.release();
    await sees(log(home), "Next answer.");
    expect([
      await timesShown(home, "First half and second."),
      await timesShown(home, "First half"),
      await timesShown(home, "Then this"),
    ]).toEqual([1, 1, 1]);
  });

  test("Stop keeps the words so far, marked interrupted", async ({ home, model }) => {
    model.script("ceo", [says(["Half", " more"], { holdUntil: forever })]);
    await say(home, "hi");
    await sees(log(home), "Half");
    await button(home, "Stop").click();
    await sees(log(home), "Interrupted");
    expect(await timesShown(home, "Half")).toBe(1);
  });

  test("across an outage a message waits and is stored once, and what was missed appears once, in order", async ({
    hub,
    home,
    launch,
    model,
  }) => {
    model.script("ceo", [says("Answer one."), says("Answer two."), says("Answer three.")]);
    await say(home, "Before");
    await sees(log(home), "Answer one.");
    await hub.stop();
    await sees(home, "Reconnecting");
    await say(home, "During");
    await sees(log(home), "Waiting to send");

    // The hub is up elsewhere for a while, where the page cannot hear it.
    await (await (await launch()).openChat()).ask("Elsewhere");
    await launch({ env: { CADRE_PORT: new URL(hub.url).port } });
    await sees(log(home), "Answer three.");
    const shown = (await log(home).innerText()).match(/Before|During|Elsewhere|Answer \w+|Waiting to send/g);
    expect(shown).toEqual(["Before", "Answer one", "Elsewhere", "Answer two", "During", "Answer three"]);
  });

  test("a refused message says why and goes back into the composer", async ({ home }) => {
    await say(home, "x".repeat(300_000));
    await sees(home.getByRole("alert"), "256 KiB");
    await button(home, "Edit").click();
    expect(await composer(home).inputValue()).toHaveLength(300_000);
  });

  test("Enter that confirms an input method's candidate sends nothing", async ({ hub, home, model }) => {
    model.script("ceo", [says("Hello.")]);
    await composer(home).fill("日本");
    for (const key of [{ isComposing: true }, { keyCode: 229 }])
      await composer(home).dispatchEvent("keydown", { key: "Enter", ...key });
    await composer(home).press("Shift+Enter");
    expect(await composer(home).inputValue()).toBe("日本\n");
    await composer(home).press("Enter");
    await sees(log(home), "Hello.");
    expect((await hub.openChat()).texts("message")).toEqual(["日本", "Hello."]);
  });

  test("scrolling up during a reply holds the view, until the person jumps to the latest", async ({ home, model }) => {
    const lines = (label) => Array.from({ length: 80 }, (_, index) => `${label} ${index}\n\n`).join("");
    // The turn goes on after the reply is stored, which is when the view is most easily lost.
    const slow = held([lines("Early"), lines("Late")], callsTool("list_tasks"));
    model.script("ceo", [slow.reply, says("Done.", { paceMs: 60 })]);
    const gapBelow = () =>
      log(home).evaluate(({ parentElement: box }) => Math.round(box.scrollHeight - box.scrollTop - box.clientHeight));
    const top = () => log(home).evaluate(({ parentElement: box }) => box.scrollTop);
    await say(home, "hi");
    await sees(log(home), "Early 79");
    await eventually(gapBelow).toBe(0);

    await home.mouse.move(700, 400);
    await home.mouse.wheel(0, -400);
    await eventually(gapBelow).toBe(400);
    const before = await top();
    slow.release();
    await dots(home).waitFor({ state: "detached" });
    expect(await top()).toBe(before);
    await button(home, "Jump to latest").click();
    await eventually(gapBelow).toBe(0);
  });

  test("Markdown is drawn and code highlighted, while HTML, images and script links stay text", async ({
    hub,
    home,
    model,
  }) => {
    const requests = [];
    home.on("request", (request) => requests.push(request.url()));
    const reply = `**Bold** &amp; x<3 <img src="${hub.url}/beacon" onerror="alert(1)">\n\n![chart](${hub.url}/beacon) [click](javascript:alert(1))\n\n| A |\n|---|\n| b |\n\n\`\`\`js\nconst a = "<b>";\n\`\`\``;
    model.script("ceo", [says([reply])]);
    await say(home, "<i>hi</i>");
    await log(home).locator(".hljs-keyword").waitFor();

    expect(await log(home).locator("strong, td, .hljs-keyword, a").allInnerTexts()).toEqual([
      "Bold",
      "Image: chart",
      "b",
      "const",
    ]);
    expect(await log(home).innerText()).toMatch(/<i>hi<\/i>.*Bold & x<3 <img src=.*click.*const a = "<b>";/s);
    expect([await log(home).locator("img, i, b").count(), requests.filter((url) => url.includes("beacon"))]).toEqual([
      0,
      [],
    ]);
  });

  test("the dock opens over the page, remembers its width, and fills a phone", async ({ hub, home, model }) => {
    model.script("ceo", [says("Hello.")]);
    await home.goto(`${hub.url}/settings`);
    const dock = home.getByRole("complementary", { name: "Chat with the CEO" });
    const width = async (element) => (await element.boundingBox()).width;
    const pageWidth = await width(home.getByRole("main"));
    await button(home, "Chat with the CEO").click();
    await say(dock, "hi");
    await sees(dock, "Hello.");
    expect(await width(home.getByRole("main"))).toBe(pageWidth);

    await home.getByRole("separator", { name: "Dock width" }).hover();
    await home.mouse.down();
    await home.mouse.move(680, 400);
    await home.mouse.up();
    await home.reload();
    await button(home, "Chat with the CEO").click();
    expect(await width(dock)).toBeCloseTo(600, 1);

    await home.setViewportSize(viewports.phone);
    expect(await width(dock)).toBeCloseTo(375, 1);
    await composer(dock).press("Escape");
    await dock.waitFor({ state: "detached" });
  });

  test("after Stop a queued message can be sent as it is, and a failure offers to try again", async ({
    hub,
    home,
    model,
  }) => {
    model.script("ceo", [says(["Half", " more"], { holdUntil: forever }), refuses(401, "No"), says("Changed.")]);
    await say(home, "hi");
    await sees(log(home), "Half");
    await say(home, "No, do this");
    await sees(log(home), "Queued");
    await button(home, "Stop").click();
    await button(home, "Send now").click();
    await button(home, "Try again").click();
    await sees(log(home), "Changed.");
    expect((await hub.openChat()).texts("message")).toEqual(["hi", "Half", "No, do this", "Try again.", "Changed."]);
  });

  test("two tabs share one draft", async ({ hub, home }) => {
    const other = await home.context().newPage();
    await other.goto(hub.url);
    await composer(other).waitFor();
    await composer(home).fill("A long thought");
    await eventually(() => composer(other).inputValue()).toBe("A long thought");
  });

  test("a first load that fails is tried again, and showing earlier entries keeps the reader's place", async ({
    hub,
    home,
  }) => {
    const { id } = await hub.api.get("/api/conversations/ceo");
    await hub.store.write((tx) =>
      appendEntries(
        tx,
        id,
        Array.from({ length: 250 }, (_, index) => notice("info", "test", `Line ${index}.`)),
      ),
    );
    await home.route(/entries/, (route) => route.abort(), { times: 1 });
    await home.reload();
    await button(home, "Show earlier").scrollIntoViewIfNeeded();
    const y = async () => (await home.getByText("Line 210.").boundingBox()).y;
    const before = await y();
    await button(home, "Show earlier").click();
    await sees(home, "Line 110.");
    expect(await y()).toBe(before);
  });

  test("on a phone, following a link from the menu puts the dock away", async ({ home }) => {
    await home.setViewportSize(viewports.phone);
    await button(home, "Chat with the CEO").click();
    await button(home, "Menu").click();
    await home.getByRole("link", { name: "Settings" }).click();
    await home.getByRole("heading", { name: "Settings" }).waitFor();
    expect(await home.getByRole("complementary").count()).toBe(0);
  });
});
