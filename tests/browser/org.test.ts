import { describe, expect } from "vitest";
import { agentAt, documentOf, handlesOf, save } from "../org/support.ts";
import { says } from "../support/model/replies.ts";
import { createTeam, streamWith } from "../support/rooms.ts";
import { fileTask } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, dockOf, eventually, hasChromium, sees, signIn, test } from "./fixtures.ts";

async function open(page, hub, path: string) {
  await createTeam(hub.api);
  await signIn(page, hub);
  await page.goto(`${hub.url}/projects/WEB/${path}`);
  return { main: page.getByRole("main"), dialog: page.getByRole("dialog") };
}

describe.skipIf(!hasChromium)("the org's pages", () => {
  test("an agent is hired, edited beside another editor, given a model, disabled and removed", async ({
    page,
    hub,
    model,
  }) => {
    const { api } = hub;
    const { main, dialog } = await open(page, hub, "team");
    const team = main.getByRole("list", { name: "Reports to Captain" });
    await button(main, "Hire").click();
    await dialog.getByLabel("Name").fill("Copy writer");
    await dialog.getByLabel("Role").fill("Writes the menu");
    await dialog.getByLabel("Instructions").fill("Write plainly.");
    const faults = await faultsOf(page, "hiring");
    await button(dialog, "Hire").click();
    await sees(team, "@copy-writer");
    model.script("copy-writer", [says("Rye, £4.")]);
    await (await hub.openChat((await streamWith(api, "copy-writer")).id)).ask("One line, please");

    await button(team, "Copy writer").press("Enter");
    await dialog.getByLabel("Instructions").fill("Mine.");
    await api.patch(agentAt("copy-writer"), {
      name: "Poet",
      instructions: "Theirs.",
      was: { name: "Copy writer", instructions: "Write plainly." },
    });
    await sees(dialog, "Theirs.");
    await button(dialog, "Save").click();
    await sees(dialog, "so nothing was saved");
    faults.push(...(await faultsOf(page, "a clash")));
    await button(dialog, "Keep mine").click();
    await dialog.getByLabel("Model").selectOption({ index: 1 });
    await dialog.getByLabel("Enabled").uncheck();
    await button(dialog, "Save").click();
    await sees(team, "Disabled");
    expect((await api.get("/api/projects/WEB/agents")).items.at(-1)).toMatchObject({
      name: "Poet",
      instructions: "Mine.",
      enabled: false,
      model: expect.stringMatching(/\/scripted$/),
    });
    faults.push(...(await faultsOf(page, "the chart")));

    await button(team, "Poet").click();
    await button(dialog, "Remove…").click();
    await button(dialog, "Remove").click();
    await eventually(() => team.getByRole("listitem").count()).toBe(3);
    expect(await handlesOf(api)).not.toContain("copy-writer");
    await button(main, "Poet").click();
    await sees(dockOf(page), "Rye, £4.");
    expect(faults).toEqual([]);
  });

  test("a document is written, outlives a reload and someone else's save, and is taken back to an earlier version", async ({
    page,
    hub,
  }) => {
    const { api } = hub;
    const { main, dialog } = await open(page, hub, "documents");
    await sees(main, "No brief yet");
    const faults = await faultsOf(page, "no documents");
    await button(main, "New document").click();
    await dialog.getByLabel("Name").fill("Menu & prices");
    await page.keyboard.press("Enter");
    const editor = main.getByRole("textbox", { name: "Menu & prices" });
    await editor.fill("Rye is **mine** <img src=x>");
    await save(api, "Menu & prices", "Rye is theirs", { version: 1 });
    await page.reload();
    await sees(main, "Rye is theirs");
    expect(await editor.inputValue()).toContain("**mine**");
    faults.push(...(await faultsOf(page, "a clash")));

    await button(main, "Keep mine").click();
    await editor.press("Control+Enter");
    await main.locator("strong", { hasText: "mine" }).waitFor();
    expect(await main.locator("img").count()).toBe(0);
    await main.getByLabel("Version", { exact: true }).selectOption("2");
    await button(main, "Restore this version").click();
    await button(main, "Edit").waitFor();
    expect(await documentOf(api, "Menu & prices")).toMatchObject({ version: 4, text: "Rye is theirs" });
    faults.push(...(await faultsOf(page, "a document")));

    await button(main, "Delete the document").click();
    await button(dialog, "Delete").click();
    await sees(main, "No brief yet");
    expect([faults, (await api.get("/api/projects/WEB/documents")).items]).toEqual([[], []]);
  });

  test("a project is renamed, briefed, deleted after seeing what goes, restored, and deleted for good", async ({
    page,
    hub,
  }) => {
    const { api } = hub;
    const { main, dialog } = await open(page, hub, "settings");
    await fileTask(api, "Later", { status: "backlog" });
    await main.getByLabel("Name", { exact: true }).fill("Bakery");
    await button(main, "Rename").click();
    await main.getByLabel("Brief").fill("A bakery in Leeds.");
    await main.getByLabel("Brief").press("Control+Enter");
    await eventually(() => main.getByText("Saved", { exact: true }).count()).toBe(2);
    const faults = await faultsOf(page, "settings");

    await button(main, "Delete project…").click();
    await sees(dialog, "1 task, 1 document, 4 agents");
    faults.push(...(await faultsOf(page, "deleting")));
    await button(dialog, "Move to Trash").click();
    await button(main, "Restore").waitFor();
    await eventually(() => page.getByRole("link", { name: /Bakery/ }).count()).toBe(0);
    faults.push(...(await faultsOf(page, "the Trash")));
    await button(main, "Restore").click();
    await sees(main, "Later");
    expect((await documentOf(api, "Brief")).text).toBe("A bakery in Leeds.");

    await api.delete("/api/projects/WEB");
    await page.getByRole("link", { name: "Trash" }).click();
    await button(main, "Delete for good…").click();
    await button(dialog, "Delete for good").click();
    await sees(main, "The Trash is empty");
    expect(faults).toEqual([]);
  });
});
