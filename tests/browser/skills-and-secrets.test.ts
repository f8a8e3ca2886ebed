import { strToU8, zipSync } from "fflate";
import { describe, expect } from "vitest";
import { addSkill, namesIn, skillText } from "../skills/support.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { createProject } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, hasChromium, say, sees, test } from "./fixtures.ts";

describe.runIf(hasChromium)("skills and secrets in a browser", () => {
  test("a skill is written, imported after a look inside, edited, disabled and deleted", async ({
    home: page,
    hub,
  }) => {
    await createProject(hub.api);
    const dialog = page.getByRole("dialog");
    await page.goto(`${hub.url}/settings/skills`);
    await sees(page, "There are no skills yet");
    await button(page, "Write a skill").click();
    await dialog.getByLabel("Name").fill("Release notes");
    await dialog.getByLabel("Description").fill("Use when a version ships.");
    await dialog.getByLabel("Instructions").fill("List what changed.");
    expect(await faultsOf(page, "skill-form")).toEqual([]);
    await button(dialog, "Save").click();
    await button(page, "Disable release-notes").waitFor();

    await page.goto(`${hub.url}/projects/WEB/settings`);
    await button(page, "Import skills").click();
    const pick = (name: string, content) =>
      dialog
        .locator("input[accept]")
        .setInputFiles({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
    await pick("SKILL.md", "Hello");
    await sees(dialog, "must begin with its name and description");
    await pick(
      "pdf.zip",
      zipSync({ "pdf/SKILL.md": strToU8(skillText("pdf", "<!-- unseen -->")), "pdf/run.sh": strToU8("echo hi") }),
    );
    await sees(dialog, "<!-- unseen -->");
    await dialog.getByText("run.sh").click();
    await sees(dialog, "echo hi");
    expect(await namesIn(hub.api, "WEB")).toEqual(["release-notes"]);
    expect(await faultsOf(page, "skill-preview")).toEqual([]);
    await button(dialog, "Install 1 skill").click();

    for (const text of ["Read it.", "Read it twice."]) {
      await button(page, /^pdf/).click();
      await dialog.getByLabel("Instructions").fill(text);
      await button(dialog, "Save").click();
      await dialog.waitFor({ state: "hidden" });
    }
    await button(page, "Disable pdf").click();
    await button(page, "Enable pdf").waitFor();
    expect(await faultsOf(page, "skill-list")).toEqual([]);
    await button(page, /^pdf/).click();
    expect(await dialog.getByLabel("Instructions").inputValue()).toBe("Read it twice.");
    await button(dialog, "Delete").click();
    await button(dialog, "Delete the skill").click();
    await button(page, "Enable pdf").waitFor({ state: "hidden" });
    expect(await namesIn(hub.api, "WEB")).toEqual(["release-notes"]);
  });

  test("# picks a skill, and an agent's skill is shown on its card", async ({ home: page, hub }) => {
    await Promise.all([addSkill(hub.api, "release-notes", { instructions: "List it." }), addSkill(hub.api, "tone")]);
    const files = [{ path: "scripts/check.sh", content: "echo checked" }];
    hub.model.script("ceo", [
      callsTool("write_skill", { name: "launch", description: "To launch.", instructions: "Count down.", files }),
    ]);
    await composer(page).pressSequentially("Use #no");
    await page.getByRole("listbox", { name: "Skills" }).getByText("#release-notes").waitFor();
    expect(await faultsOf(page, "skill-picker")).toEqual([]);
    await composer(page).press("Enter");
    expect(await composer(page).inputValue()).toBe("Use #release-notes ");
    await composer(page).press("Enter");
    await sees(page, "Using the skill release-notes");
    await sees(page.getByRole("list", { name: "Files" }), "Count down.");
    expect(await faultsOf(page, "skill-card")).toEqual([]);
  });

  test("a secret is entered on a card, and then rebound, added to and deleted in Settings", async ({
    home: page,
    hub,
  }) => {
    const reason = "To read your orders. It is under Account → API.";
    hub.model.script("ceo", [
      callsTool("ask_secret", { name: "SHOP_KEY", hosts: ["api.example.com"], reason, forCommands: true }),
      says("Thanks."),
    ]);
    await say(page, "Read my orders");
    const card = page.getByRole("region", { name: "Secret" });
    await card.getByLabel("Key", { exact: true }).fill("plumtree owl");
    await card.getByLabel("Sent only to").fill("*.com");
    expect(await faultsOf(page, "secret-card")).toEqual([]);
    await button(card, "Save to the vault").click();
    await sees(card, "Write a host such as");
    await card.getByLabel("Sent only to").fill("https://shop.example.com/v1");
    await button(card, "Save to the vault").click();
    await sees(card, "Saved as SHOP_KEY, for shop.example.com. Commands may not have it.");
    await sees(page, "Thanks.");
    expect(
      await page.evaluate(() => document.body.innerHTML + JSON.stringify([localStorage, sessionStorage])),
    ).not.toContain("plumtree");

    hub.model.script("ceo", [says("Kept.")]);
    await hub.api.post("/api/conversations/ceo/messages", { text: `ghp_${"a1B2".repeat(9)}` });
    await page.goto(`${hub.url}/settings/secrets`);
    const [dialog, list] = [page.getByRole("dialog"), page.getByRole("list", { name: "Secrets" })];
    async function saveFor(hosts: string) {
      await dialog.getByLabel("Sent only to").fill(hosts);
      await button(dialog, "Save").click();
      await sees(list, hosts);
    }
    await button(page, "Edit SHOP_KEY").click();
    await dialog.getByLabel("Commands may have it").check();
    await saveFor("a.example.com, b.example.com");
    await button(page, "Add a secret").click();
    await dialog.getByLabel("Name").fill("wiki login");
    await dialog.getByLabel("Kind").selectOption("sign-in");
    await dialog.getByLabel("Account", { exact: true }).fill("editor");
    await dialog.getByLabel("Password", { exact: true }).fill("plumtree owl");
    expect(await faultsOf(page, "secret-form")).toEqual([]);
    await saveFor("wiki.example.com");
    expect(await faultsOf(page, "secret-list")).toEqual([]);
    await button(page, /^Bind GITHUB_TOKEN/).click();
    await saveFor("git.example.com");
    await sees(page, "None is waiting");
    await button(page, "Delete SHOP_KEY").click();
    await button(dialog, "Delete the secret").click();
    await button(page, "Edit SHOP_KEY").waitFor({ state: "hidden" });
    expect((await hub.api.get("/api/secrets")).items).toMatchObject([
      { hosts: ["git.example.com"] },
      { name: "WIKI_LOGIN", hasAccount: true },
    ]);
  });
});
