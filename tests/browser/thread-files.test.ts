import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { hasDocker } from "../support/fixtures.ts";
import { held, says } from "../support/model/replies.ts";
import { png, textPdf, wav } from "../support/sample-files.ts";
import { workspace } from "../support/thread-files.ts";
import { openThread } from "../support/threads.ts";
import { createProject, readFile, runs, taskReaches, writes } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { test as base, button, composer, eventually, hasChromium, say, sees, signIn } from "./fixtures.ts";

const test = base.extend({
  /** Opens a thread of a project that has these files. */
  begin: async ({ launch, page }, use) =>
    use(async (onMain = {}, engine = "builtin") => {
      const hub = await launch({ engine });
      await createProject(hub.api);
      async function land(contents) {
        const other = workspace(hub.api, await openThread(hub.api));
        await other.upload(contents);
        await taskReaches(hub.api, (await other.keep()).taskKey, "done");
      }
      if (Object.keys(onMain).length > 0) await land(onMain);
      const thread = await openThread(hub.api);
      await signIn(page, hub);
      await page.goto(`${hub.url}/threads/${thread.id}`);
      await composer(page).waitFor();
      return { hub, thread, land, files: workspace(hub.api, thread) };
    }),
});

const onDocker = test.runIf(hasDocker);
const heard = (model) => JSON.stringify(model.requestsOf("captain").at(-1).messages);
const summaryOf = (page) => page.getByRole("region", { name: "Changed files" });
const panelOf = (page) => page.getByRole("complementary", { name: "Files" });
const editorOf = (page) => page.getByRole("textbox", { name: /^Text of / });
const chipsOf = (page, name = "References to send") =>
  page.getByRole("list", { name, exact: true }).getByRole("listitem");
const widthOf = (image) => image.evaluate(({ naturalWidth }) => naturalWidth);

async function openFile(page, name) {
  if (!(await panelOf(page).isVisible())) await button(page, "Files").click();
  else if (await button(page, "Close the file").isVisible()) await button(page, "Close the file").click();
  await button(panelOf(page).getByRole("navigation"), name).click();
}

describe.runIf(hasChromium)("Changes", () => {
  onDocker("are listed, shown, undone and kept, and wait for the reply", async ({ begin, page, model }) => {
    const { hub, files } = await begin({ "a.txt": "one\ntwo\n", "b.txt": "B\n" }, "docker");
    const { reply, release } = held(["Nearly ", "done."]);
    model.script("captain", [runs("sed -i s/two/three/ a.txt; rm b.txt; printf '\\0\\1' > c.bin"), reply]);
    await say(page, "Change them");
    const summary = summaryOf(page);
    await eventually(() => summary.innerText()).toMatch(/3 files changed\s+\+1\s+−2/);
    expect(await button(summary, "Keep all").isDisabled()).toBe(true);
    release();

    await button(summary, /^3 files/).click();
    await button(summary, "Show changes").click();
    const diff = page.getByRole("complementary", { name: "Changes" });
    await sees(diff.getByRole("region", { name: "a.txt" }), "+ three");
    await sees(diff.getByRole("region", { name: "c.bin" }), "A binary file.");
    expect(await faultsOf(page, "diff")).toEqual([]);
    const [download] = await Promise.all([page.waitForEvent("download"), diff.getByText("Download .zip").click()]);
    expect(download.suggestedFilename()).toMatch(/^WEB-\w+\.zip$/);

    await button(summary, "Undo b.txt").click();
    await button(page.getByRole("dialog"), "Undo").click();
    await eventually(files.changed).toEqual(["modified a.txt", "added c.bin"]);
    await sees(summary, "2 files");
    await button(diff, "Keep a.txt").click();
    await page.getByRole("textbox", { name: "Title" }).fill("Count to three");
    await page.keyboard.press("Enter");
    expect((await taskReaches(hub.api, await keptAs(page), "done")).title).toBe("Count to three");
    expect(await readFile(hub.api, "a.txt")).toBe("one\nthree\n");
    await sees(summary, "1 file");
    await button(summary, "Undo all").click();
    await button(page.getByRole("dialog"), "Undo").click();
    await summary.waitFor({ state: "detached" });

    await button(page, "Files").click();
    await page.getByText("Removed in this thread").click();
    await button(panelOf(page), "c.bin").click();
    await button(page, "See its history").click();
    await button(page, /^Checkpoint by Captain/).click();
    await button(page, "Go back to this version").click();
    await eventually(files.changed).toEqual(["added c.bin"]);
  });

  const keptAs = async (page) => /WEB-\d+/.exec(await page.getByText(/kept the changes to/).innerText())[0];

  test("that conflict with main are refused by name, with the way out beside", async ({ begin, page }) => {
    const { files, land } = await begin({ "a.txt": "one\n" });
    await files.save("a.txt", "mine\n");
    await land({ "a.txt": "theirs\n" });
    await button(page, "Keep all").click();
    await button(page.getByRole("dialog"), "Keep").click();
    await sees(page.getByRole("alert"), "main has changed a.txt in the same places");
    await button(page, "Update from main").click();
    await sees(page.getByRole("log"), "Conflicts are marked in a.txt");
  });

  test("the editor and the diff are fetched only when they are opened", async ({ begin, page }) => {
    const { files } = await begin();
    await files.save("a.txt", "A");
    const scripts = [];
    page.on("response", (response) => response.request().resourceType() === "script" && scripts.push(response.text()));
    const fetched = async () => {
      const code = (await Promise.all(scripts)).join("");
      return { editor: code.includes("Text of "), diff: code.includes("No lines changed.") };
    };
    await page.reload();
    await summaryOf(page).waitFor();
    expect(await fetched()).toEqual({ editor: false, diff: false });
    await openFile(page, "a.txt");
    await editorOf(page).waitFor();
    await button(page, "Show changes").click();
    await sees(page, "+ A");
    expect(await fetched()).toEqual({ editor: true, diff: true });
  });
});

describe.runIf(hasChromium)("The Files panel", () => {
  onDocker(
    "sends the open file and its lines, and offers a choice when the agent changes it",
    async ({ begin, page, model }) => {
      const { files } = await begin({ "a.txt": "one\ntwo\nthree\n" }, "docker");
      await openFile(page, "a.txt");
      await editorOf(page).fill("one\ntwo\nmine\n");
      await page.reload();
      await sees(page, "The agent sees a.txt · unsaved edits");
      await button(page, "Files").click();
      expect(await editorOf(page).inputValue()).toBe("one\ntwo\nmine\n");
      await editorOf(page).press("Control+Home");
      for (const key of ["ArrowDown", "Shift+ArrowDown", "Shift+End"]) await page.keyboard.press(key);
      await sees(page, "The agent sees a.txt · lines 2–3 · unsaved edits");

      const { reply, release } = held(["Nearly ", "done."], runs("echo theirs > a.txt"));
      model.script("captain", [reply, says("Changed it."), says("Hello.")]);
      await say(page, "Fix these lines");
      await sees(page, "Nearly");
      expect(heard(model)).toMatch(/a\.txt.*unsaved edits.*Lines 2 to 3 are selected.*two.*mine/);
      await button(page, "Save").click();
      await sees(page, "Not saved. The agent is at work.");
      release();
      await sees(page, "This file changed while you were editing it");
      expect(await editorOf(page).inputValue()).toBe("one\ntwo\nmine\n");
      expect(await faultsOf(page, "editor")).toEqual([]);
      await eventually(() => button(page, "Keep all").isEnabled()).toBe(true);
      await button(page, "Use the new version").click();
      await eventually(() => editorOf(page).inputValue()).toBe("theirs\n");

      await button(page, "History").click();
      await button(page, /edit, which was set aside/).click();
      await sees(page.getByRole("list", { name: "Versions" }), "mine");
      await button(page, "Go back to this version").click();
      await eventually(() => files.read("a.txt")).toBe("one\ntwo\nmine\n");

      await button(page, "Do not send the open file").click();
      await say(page, "Something else");
      await sees(page, "Hello.");
      expect(heard(model).match(/open beside the chat/g)).toHaveLength(1);
    },
  );

  test("keeping my version leaves the other in the history", async ({ begin, page }) => {
    const { files } = await begin({ "a.txt": "first" });
    await openFile(page, "a.txt");
    await editorOf(page).fill("mine");
    await files.save("a.txt", "theirs");
    await button(page, "Keep my version").click();
    await eventually(() => files.read("a.txt")).toBe("mine");
    expect(await files.read(`a.txt?commit=${(await files.versions("a.txt"))[1].commit}`)).toBe("theirs");
  });

  test("uploads a folder, keeps a file's bytes, and does not edit what is not UTF-8", async ({
    begin,
    page,
    dataDir,
  }) => {
    const { files } = await begin();
    const folder = join(dataDir, "lists");
    mkdirSync(folder);
    writeFileSync(join(folder, "excel.csv"), "\uFEFFa;b\r\n1;é");
    writeFileSync(join(folder, "old.txt"), "café", "latin1");
    writeFileSync(join(folder, "wide.txt"), "\uFEFFnaïve", "utf16le");
    writeFileSync(join(folder, ".env"), "hidden");
    await button(page, "Files").click();
    await sees(page, "No files yet");
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Upload a folder").click()]);
    await chooser.setFiles(folder);
    await button(panelOf(page), "lists").click();
    expect(await files.changed()).toEqual(["added lists/excel.csv", "added lists/old.txt", "added lists/wide.txt"]);

    await openFile(page, "excel.csv");
    await editorOf(page).press("Control+End");
    await page.keyboard.type("\n2;x");
    await page.keyboard.press("Control+s");
    const saved = async () => Buffer.from(await (await files.fetchFile("lists/excel.csv")).arrayBuffer()).toString();
    await eventually(saved).toBe("\uFEFFa;b\r\n1;é\r\n2;x");
    await button(page, "Save").waitFor({ state: "detached" });

    await openFile(page, "old.txt");
    await sees(page, "This file is not in UTF-8");
    expect(await editorOf(page).isEditable()).toBe(false);
    await openFile(page, "wide.txt");
    await eventually(() => editorOf(page).inputValue()).toBe("naïve");
    expect(await editorOf(page).isEditable()).toBe(false);

    await button(page, "Close the file").click();
    await button(page, "New file").click();
    await page.getByLabel("Path").fill("../out.txt");
    await page.keyboard.press("Enter");
    await sees(page, "is not in the workspace");
    await page.getByLabel("Path").fill("notes.txt");
    await page.keyboard.press("Enter");
    await page.getByRole("textbox", { name: "Text of notes.txt" }).waitFor();
  });

  test("takes a file that is dropped on a folder, and previews a PDF and a sound", async ({ begin, page }) => {
    const { files } = await begin({ "art/menu.pdf": textPdf("Rye"), "tune.wav": wav() });
    await button(page, "Files").click();
    const dataTransfer = await page.evaluateHandle(() => {
      const dropped = new DataTransfer();
      dropped.items.add(new File(["Hello"], "note.txt"));
      return dropped;
    });
    await button(panelOf(page), "art").dispatchEvent("drop", { dataTransfer });
    await eventually(files.changed).toEqual(["added art/note.txt"]);

    await openFile(page, "tune.wav");
    await eventually(() =>
      panelOf(page)
        .locator("audio")
        .evaluate(({ duration }) => duration),
    ).toBeCloseTo(1);
    await openFile(page, "art");
    const [framed] = await Promise.all([page.waitForResponse(/menu\.pdf\?shown/), openFile(page, "menu.pdf")]);
    expect([framed.request().resourceType(), framed.headers()["content-type"]]).toEqual([
      "document",
      "application/pdf",
    ]);
  });

  test("previews Markdown with its own links, a drawing, and a page that has no origin", async ({ begin, page }) => {
    const { hub } = await begin({
      "README.md": "# Bakery\n\n![Logo](art/logo.svg) See [the page](./art/../index.html).",
      "art/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>',
      "index.html": "<h1 style='color: red'>Open daily</h1>",
    });
    await openFile(page, "README.md");
    await eventually(() => widthOf(panelOf(page).getByRole("img", { name: "art/logo.svg" }))).toBe(40);
    await page.getByRole("link", { name: "the page" }).click();
    await sees(page.frameLocator("iframe"), "Open daily");
    expect(
      await page.locator("iframe").evaluate((frame) => [frame.getAttribute("sandbox"), frame.contentDocument]),
    ).toEqual(["", null]);

    await page.goto(`${hub.url}/projects/WEB/files?file=README.md`);
    await eventually(() => widthOf(page.getByRole("img", { name: "art/logo.svg" }))).toBe(40);
    await page.getByRole("link", { name: "the page" }).click();
    await page.getByRole("heading", { name: "index.html" }).waitFor();
  });
});

describe.runIf(hasChromium)("References", () => {
  onDocker("are picked with @ or dragged in, and stay with their own message", async ({ begin, page, model }) => {
    const { hub, files } = await begin({ "src/price.ts": "1", "menu.md": "Rye" }, "docker");
    await hub.api.post("/api/projects", { name: "Printing", key: "PRINT", template: "solo" });
    const other = await openThread(hub.api);
    await hub.api.patch(`/api/conversations/${other.id}`, { title: "Old prices" });
    await files.save("prices.csv", "2");
    const { reply, release } = held(["One ", "moment."], runs("cat prices.csv"));
    model.script("captain", [reply, says("Compared.")]);

    await composer(page).pressSequentially("Check @pri");
    const options = page.getByRole("listbox").getByRole("option");
    await eventually(() => options.allInnerTexts()).toEqual([
      expect.stringContaining("prices.csv"),
      expect.stringContaining("price.ts"),
      expect.stringContaining("@PRINT"),
    ]);
    expect(await faultsOf(page, "picker")).toEqual([]);
    await page.keyboard.press("Enter");
    expect([await composer(page).inputValue(), await chipsOf(page).allInnerTexts()]).toEqual([
      "Check prices.csv ",
      ["prices.csv"],
    ]);
    await page.keyboard.press("Enter");
    await sees(page, "One");

    await page.getByRole("link", { name: /Old prices/ }).dragTo(composer(page));
    await button(page, "Files").click();
    await button(panelOf(page), "menu.md").dragTo(composer(page));
    expect(await chipsOf(page).allInnerTexts()).toEqual(["Old prices", "menu.md"]);
    await say(page, "And these");
    const sent = () => chipsOf(page, "References").allInnerTexts();
    await eventually(sent).toEqual(["prices.csv", "Old prices", "menu.md"]);
    release();
    await sees(page, "Compared.");
    expect(heard(model)).toMatch(/Check prices.*subject.*prices\.csv.*And these.*subject.*Old prices.*menu\.md/);
    await page.reload();
    await eventually(sent).toEqual(["prices.csv", "Old prices", "menu.md"]);
  });

  test("one that has gone is refused by name, and the message comes back whole", async ({ begin, page }) => {
    const { files } = await begin();
    await files.save("draft.md", "D");
    await composer(page).pressSequentially("See @dra");
    await page.getByRole("option", { name: "draft.md" }).click();
    await files.undo();
    await sees(chipsOf(page), "gone");
    await page.keyboard.press("Enter");
    await sees(page, "draft.md is no longer there");
    await button(page, "Edit").click();
    expect(await composer(page).inputValue()).toBe("See draft.md");
    await button(page, "Remove draft.md").waitFor();
  });

  test("a thread's first message can refer to the project's files", async ({ begin, page, model }) => {
    const { hub } = await begin({ "menu.md": "Rye" });
    model.script("captain", [says("Read it.")]);
    await page.goto(`${hub.url}/threads/new-WEB`);
    await composer(page).pressSequentially("Read @me");
    await page.getByRole("option", { name: "menu.md" }).click();
    await page.keyboard.press("Enter");
    await sees(page, "Read it.");
    expect(heard(model)).toMatch(/subject of this message.*menu\.md/);
  });

  test("a reply links real files, shows images and plays audio, and loads nothing from elsewhere", async ({
    begin,
    page,
    model,
  }) => {
    const { hub } = await begin({ "chart.png": await png(), "tune.wav": wav() });
    const elsewhere = `${hub.url}/elsewhere.png`;
    const text = `I wrote src/app.ts, not \`src/none.ts\`. Hear \`tune.wav\`.\n\n![Chart](chart.png) ![Far](${elsewhere})`;
    model.script("captain", [writes("src/app.ts", "let a;"), says(text)]);
    const asked = [];
    page.on("request", (request) => asked.push(request.url()));
    await say(page, "Show me");
    const log = page.getByRole("log");
    await eventually(() => widthOf(log.getByRole("img", { name: "chart.png" }))).toBeGreaterThan(0);
    expect(await log.locator("audio").evaluate((audio) => audio.play().then(() => audio.duration))).toBeCloseTo(1);
    expect(await log.getByRole("link", { name: "src/none.ts" }).count()).toBe(0);
    expect(asked).not.toContain(elsewhere);
    await log.getByRole("link", { name: "src/app.ts" }).click();
    expect(await editorOf(page).inputValue()).toBe("let a;");

    asked.length = 0;
    await page.reload();
    await log.getByRole("link", { name: "src/app.ts" }).waitFor();
    expect(asked.filter((url) => url.endsWith("/existing-files")).length).toBeLessThanOrEqual(2);
  });
});
