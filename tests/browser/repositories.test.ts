import { describe, expect } from "vitest";
import { GitServer } from "../support/git/server.ts";
import { createProject, readFile } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { test as base, button, hasChromium, sees } from "./fixtures.ts";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const server = await GitServer.start();
    await use(server);
    server.stop();
  },
  hub: async ({ server, launch }, use) => use(await launch({ env: server.env })),
});

const choose = (page, name) => page.getByRole("radio", { name }).check();

describe.runIf(hasChromium)("repositories in a browser", () => {
  test("a project is made from a name and a team", async ({ home: page, hub }) => {
    await button(page, "New project").first().click();
    await page.getByLabel("Name", { exact: true }).fill("Café survey");
    await page.getByLabel("Team").selectOption("research");
    await page.getByLabel("Key", { exact: true }).press("Enter");
    await page.waitForURL("**/projects/CS");
    expect(await hub.store.read.project.findUnique({ where: { key: "CS" } })).toMatchObject({
      name: "Café survey",
      template: "research",
    });
  });

  test("an import says what is wrong, shows progress, and names what it found", async ({ home: page, hub, server }) => {
    const site = server.create("acme/website", { "README.md": "Hello", theme: { submodule: "1".repeat(40) } });
    await button(page, "New project").first().click();
    await choose(page, "A git URL");
    await page.getByLabel("Repository URL").fill(site.url);
    await button(page, "Import").click();
    await sees(page.getByRole("alert"), "add an access token");
    expect(await faultsOf(page, "new project")).toEqual([]);

    const shown = page.getByText(/^Fetching… \d/).waitFor();
    server.intercept = ({ method }) => method === "POST" && shown;
    await page.getByLabel("Access token").fill(server.token);
    await button(page, "Import").click();
    await sees(page, "It has 1 submodule");
    await page.keyboard.press("Enter");
    await page.waitForURL("**/projects/WEB");
    expect(await readFile(hub.api, "README.md")).toBe("Hello");
  });

  test("settings connect a remote, show its trouble, replace its token, and hand the work over", async ({
    home: page,
    hub,
    server,
  }) => {
    const site = server.create("acme/site", { "README.md": "Hello" });
    await createProject(hub.api);
    await page.goto(`${hub.url}/projects/WEB/settings`);
    await button(page, "Connect a repository").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Repository URL").fill(site.url);
    await dialog.getByLabel("Access token").fill(server.token);
    await dialog.getByLabel("Finished work").selectOption("branch");
    await button(dialog, "Connect").click();
    await sees(page, "In the vault");

    server.token = "the-next-token";
    await button(page, "Fetch now").click();
    await sees(page.getByRole("alert"), "refused the token");
    expect(await faultsOf(page, "repository settings")).toEqual([]);
    await button(page, "Change").click();
    await dialog.getByLabel("Access token").fill(server.token);
    await button(dialog, "Save").click();
    await page.getByText("refused the token").waitFor({ state: "detached" });
    expect((await hub.api.get("/api/projects/WEB/repository")).remote).toMatchObject({
      delivery: "branch",
      error: null,
    });

    await sees(page, `git clone ${hub.url}/git/WEB.git`);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Download .zip" }).click(),
    ]);
    expect([download.suggestedFilename(), await download.failure()]).toEqual([
      `WEB-${site.tip().slice(0, 7)}.zip`,
      null,
    ]);

    await button(page, "Disconnect").click();
    await button(dialog, "Disconnect").click();
    await sees(page, "kept in Cadre only");
  });
});
