import { describe, expect } from "vitest";
import { callsTool, callsTools, forever, held, refuses, says } from "../support/model/replies.ts";
import { delegates, delegatesOf, errand, filesOf } from "../support/threads.ts";
import { createProject, runs, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, dockOf, eventually, hasChromium, say, sees } from "./fixtures.ts";
import { answered, gone, listed, logOn, test } from "./thread-fixtures.ts";

const endless = says(["Digging", " on"], { holdUntil: forever });
const line = (page, title) => page.getByRole("region", { name: `Subagent: ${title}` });
const summary = (page, title) => button(line(page, title), new RegExp(`^${title}`));
const strip = (page) => page.getByRole("region", { name: "Subagents" });

describe.runIf(hasChromium)("subagents", () => {
  test("each is one line, is steered or stopped alone, fails as failed, and has its changes applied as a batch", async ({
    realThread: { api, id, path },
    page,
    model,
  }) => {
    const first = held(["Styling", " now."], { calls: runs("echo A > a.css; echo B > b.css").calls });
    model.script("Style it", [first.reply, ({ messages }) => says(`Heard ${messages.at(-1).text}`)]);
    model.script("Dig", [endless]);
    model.script("Broken", [refuses(400, "Bad model.")]);
    model.script("captain", [
      callsTools(
        ["delegate", errand("Style it", { changesFiles: true })],
        ["delegate", errand("Dig")],
        ["delegate", errand("Broken")],
      ),
    ]);
    model.otherwise = says("Noted.");
    await say(page, "Split this up");
    await sees(line(page, "Broken"), "Bad model.");
    await sees(summary(page, "Broken"), "Failed");

    await summary(page, "Style it").click();
    await sees(line(page, "Style it"), "Styling");
    await say(line(page, "Style it"), "make it green");
    await sees(line(page, "Style it"), "Read before the next step");
    expect(await faultsOf(page, "subagent in place")).toEqual([]);
    await button(line(page, "Dig"), "Open alongside").click();
    await sees(dockOf(page), "Digging");
    await page.getByRole("navigation", { name: "Shortcuts" }).waitFor();
    expect(await faultsOf(page, "subagent alongside")).toEqual([]);
    await button(line(page, "Dig"), "Stop this subagent").click();
    await sees(summary(page, "Dig"), "Stopped");
    await button(page, "Close the pane").click();
    await sees(summary(page, "Style it"), "Working");

    first.release();
    await sees(summary(page, "Style it"), /Captain · 2 steps · \d+ s · Done/);
    await gone(line(page, "Style it").getByRole("log"));
    await eventually(async () => (await api.get(path)).working).toBe(false);
    await page.reload();
    await button(page, "Report from “Style it”").click();
    await sees(logOn(page), "Heard make it green");
    expect(await page.locator("[data-bubble]").allTextContents()).toEqual(["Split this up"]);
    expect(await faultsOf(page, "subagents at rest")).toEqual([]);

    await button(strip(page), "Apply").click();
    await button(strip(page), "Undo").waitFor();
    expect(await filesOf(api, id)).toEqual({ "a.css": "A\n", "b.css": "B\n" });
    await button(strip(page), "Undo").click();
    await sees(strip(page), "changes undone");
    expect(await filesOf(api, id)).toEqual({});
    await summary(page, "Style it").click();
    await sees(line(page, "Style it"), "Styling now.");
  });

  test("one's approval shows in its line, on the dashboard and at its own address", async ({
    thread: { api, id, hub, path },
    page,
    model,
  }) => {
    const pause = held(["About", " to."], { calls: writes("a.txt", "A").calls });
    await api.put(`${path}/approvals`, { mode: "manual" });
    model.script("Write", [pause.reply, says("Written.")]);
    model.script("captain", [delegates("Write", { changesFiles: true })]);
    model.otherwise = says("Noted.");
    await say(page, "Go");
    await button(page, "Send it").click();
    await answered(page, "Noted.");
    pause.release();
    await line(page, "Write").getByRole("region", { name: "Approval" }).waitFor();
    await listed(page).getByRole("img", { name: "Needs you" }).waitFor();
    expect(await faultsOf(page, "subagent asks")).toEqual([]);

    const [subagent] = await delegatesOf(api, id);
    await page.getByRole("link", { name: "1 needs you" }).click();
    await page.getByRole("region", { name: "Needs you" }).getByRole("heading").getByRole("link").click();
    await sees(dockOf(page), "A subagent of");
    await button(page, "Open as a page").click();
    await page.waitForURL(`${hub.url}/threads/${subagent.id}`);
    await page.getByRole("region", { name: "Approval" }).getByRole("button").first().click();
    await sees(page, "Written.");
    await gone(page.getByRole("link", { name: "1 needs you" }));
  });

  test("Send now waits for one unless it is sent anyway, and Stop ends those that work alone", async ({
    thread,
    page,
    model,
  }) => {
    model.script("Dig", [endless]);
    model.script("Dig more", [endless]);
    model.script("captain", [delegates("Dig"), endless, delegates("Dig more"), says("Sent another.")]);
    await say(page, "Go");
    await sees(summary(page, "Dig"), "Working");
    await sees(logOn(page), "Digging");
    await say(page, "Change course");
    await button(page, "Send now").click();
    await sees(page, "Sends when the agent finishes");
    await button(page, "Send anyway").click();
    await answered(page, "Sent another.");
    await sees(strip(page), "1 subagent at work");
    await button(page, "Stop").click();
    await gone(button(page, "Stop"));
    expect((await delegatesOf(thread.api, thread.id)).map(({ status }) => status)).toEqual(["stopped", "stopped"]);
  });

  test("opening one alongside from the dock leads to the page, where the files take its place", async ({
    thread: { id },
    page,
    model,
  }) => {
    model.script("Dig", [endless]);
    model.script("captain", [delegates("Dig"), says("Sent.")]);
    await button(page, "Move to the dock").click();
    await say(dockOf(page), "Go");
    await button(line(page, "Dig"), "Open alongside").click();
    await page.waitForURL(`**/threads/${id}`);
    await sees(page.getByRole("complementary", { name: "Dig" }), "Digging");
    await button(page, "Files").click();
    await page.getByRole("complementary", { name: "Files" }).waitFor();
    expect(await dockOf(page).count()).toBe(1);
    await button(page, "Close the pane").click();
    await page.getByRole("navigation", { name: "Main" }).waitFor();
  });

  test("a linked thread has an arrow, and links both ways", async ({ thread: { api, id }, page, model }) => {
    await createProject(api, "APP");
    model.script("captain", [callsTool("ask_project", { project: "APP", ...errand("Which port?") })]);
    model.otherwise = ({ system }) => says(system.includes("of APP") ? "Port 8080." : "Noted.");
    await composer(page).fill("Ask @APP for its port");
    await button(page, "Send").click();
    await sees(summary(page, "Which port"), /Captain of APP.*Done/);
    await listed(page).filter({ hasText: "Which port?" }).getByRole("img", { name: "Linked" }).waitFor();
    await page.getByRole("link", { name: "Open the linked thread" }).click();
    await sees(logOn(page), "Port 8080.");
    expect(await faultsOf(page, "linked thread")).toEqual([]);
    await page.getByText("Asked from").locator("..").getByRole("link").click();
    await page.waitForURL(`**/threads/${id}`);
  });
});
