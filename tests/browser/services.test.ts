import { describe, expect } from "vitest";
import { requireOAuth } from "../services/oauth-server.ts";
import { allowing, calls, startFake } from "../services/support.ts";
import { says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, eventually, hasChromium, say, sees, signIn, test } from "./fixtures.ts";

describe.runIf(hasChromium)("connected services in a browser", () => {
  test("one is connected, signed in to, used in a new thread, turned on more widely and removed", async ({
    launch,
    page,
  }) => {
    const fake = await startFake();
    requireOAuth(fake);
    const hub = await launch(allowing(fake));
    await createProject(hub.api);
    await signIn(page, hub);
    const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
    const tracker = (within) => within.getByRole("checkbox", { name: /^Tracker/ });

    await page.goto(`${hub.url}/settings/services`);
    await button(main, "Connect a service").click();
    await dialog.getByLabel("Name").fill("Tracker");
    await dialog.getByLabel("Address", { exact: true }).fill("http://tracker.example.com/mcp");
    await button(dialog, "Connect").click();
    await sees(dialog, "The address must begin with https://.");
    expect(await faultsOf(page, "dialog")).toEqual([]);
    await dialog.getByLabel("Address", { exact: true }).fill(fake.url);
    await button(dialog, "Connect").click();
    await button(main, "Sign in").click();
    await sees(main, "2 tools");
    const address = page.url();
    const details = () => hub.api.get(`/api/services/${address.split("/").at(-1)}`);
    await main.getByLabel("Rule for search").selectOption("off");
    await eventually(async () => (await details()).tools[0].rule).toBe("off");
    expect(await faultsOf(page, "service")).toEqual([]);

    await button(main, "Edit").click();
    await button(dialog, "Save").click();
    await dialog.waitFor({ state: "detached" });
    expect(await details()).toMatchObject({ state: "working", credential: "sign_in" });

    await page.goto(`${hub.url}/threads/new-WEB`);
    await button(main, "Services: none on").click();
    await tracker(dialog).check();
    expect(await faultsOf(page, "composer")).toEqual([]);
    await page.keyboard.press("Escape");
    hub.model.script("captain", [calls("create", { query: "Login is broken" }), says("Filed it.")]);
    await say(main, "File the bug");
    await sees(main, "Use create in Tracker");
    await sees(main, 'query: "Login is broken"');
    await button(main, "Allow connected services this turn").waitFor();
    expect(await button(main, /^Always allow/).count()).toBe(0);
    await button(main, "Use the tool").click();
    await sees(main, "Filed it.");
    await button(main, "Services: 1 on").waitFor();
    expect(fake.calls).toHaveLength(1);

    await page.goto(`${hub.url}/projects/WEB/team`);
    await main
      .getByRole("button", { name: /Captain/ })
      .first()
      .click();
    await tracker(dialog).check();
    await eventually(async () => (await details()).uses).toEqual([{ project: "WEB", agent: "captain" }]);
    await page.goto(`${hub.url}/projects/WEB/settings`);
    await tracker(main).check();
    await eventually(async () => (await details()).uses).toContainEqual({ project: "WEB" });

    await page.goto(address);
    await button(main, "Remove…").click();
    await button(dialog, "Remove").click();
    await sees(main, "Nothing is connected yet");
  });

  test("a program's variables are never shown, and an edit keeps those that were left alone", async ({
    home: page,
    hub,
  }) => {
    const variables = { KEPT: "first-value", DROPPED: "second-value" };
    const { id } = await hub.api.post("/api/services", { name: "Files", command: "npx -y files", variables });
    const dialog = page.getByRole("dialog");
    await page.goto(`${hub.url}/settings/services/${id}`);
    await sees(page, "the built-in engine runs none");
    await button(page, "Edit").click();
    expect(await dialog.getByLabel("Value of variable 1").inputValue()).toBe("");
    await button(dialog, "Remove variable 2").click();
    await button(dialog, "Add a variable").click();
    await dialog.getByLabel("Name of variable 2").fill("ADDED");
    await dialog.getByLabel("Value of variable 2").fill("third-value");
    expect(await faultsOf(page, "program")).toEqual([]);
    const [request] = await Promise.all([
      page.waitForRequest((sent) => sent.method() === "PATCH"),
      button(dialog, "Save").click(),
    ]);
    expect(request.postDataJSON()).toEqual({ name: "Files", variables: { DROPPED: null, ADDED: "third-value" } });
    await eventually(async () => (await hub.api.get(`/api/services/${id}`)).variables).toEqual(["KEPT", "ADDED"]);
  });
});
