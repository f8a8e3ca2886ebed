import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { callsTool, says } from "../support/model/replies.ts";
import { sampleKey } from "../support/rooms.ts";
import { encryptedPdf, png } from "../support/sample-files.ts";
import { button, composer, eventually, hasChromium, say, sees, test } from "./fixtures.ts";

const staged = (page) => page.getByRole("list", { name: "Files to send" });

async function pick(page, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Attach files").click()]);
  await chooser.setFiles(files);
}

/** A drag from the desktop, which alone carries real folders. */
async function drop(page, paths) {
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 700,
      y: 300,
      data: { items: [], files: paths, dragOperationsMask: 1 },
    });
  }
}

describe.runIf(hasChromium)("attachments and keys", () => {
  test("files come by the paperclip, a dragged folder and a paste, outlive a reload, and reach the agent", async ({
    hub,
    home,
    model,
    dataDir,
  }) => {
    const folder = join(dataDir, "site");
    mkdirSync(join(folder, "data"), { recursive: true });
    writeFileSync(join(folder, "data", "売上.csv"), "\ufeff名前;額\r\n田中;1,5\r\n");
    writeFileSync(join(folder, ".env"), "hidden");
    model.script("ceo", [
      ({ heard }) => callsTool("read_file", { path: /\/var\S+売上.csv/.exec(heard)[0] }),
      says("Read."),
    ]);

    await pick(home, [{ name: "locked.pdf", mimeType: "application/pdf", buffer: encryptedPdf() }]);
    await drop(home, [folder]);
    await composer(home).evaluate(
      (box, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
        box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
      },
      [...(await png())],
    );
    await eventually(async () => (await staged(home).innerText()).match(/\d K?B/g)?.length).toBe(3);
    await home.reload();
    await button(home, "Send").click();

    await Promise.all([sees(home, "Read."), sees(home, /locked.pdf could not be read: it is encrypted/)]);
    const [{ attachments }] = (await hub.openChat()).entries;
    expect(attachments.map(({ name }) => name).sort()).toEqual(["locked.pdf", "shot.png", "site/data/売上.csv"]);
    expect([model.requests[1].results, await staged(home).count()]).toEqual([["名前;額\n田中;1,5\n"], 0]);
    await eventually(() => home.getByRole("img", { name: "shot.png" }).evaluate((image) => image.naturalWidth)).toBe(
      40,
    );
  });

  test("a file over the limit is refused before it uploads, and one on its way shows progress and holds the message", async ({
    home,
    dataDir,
  }) => {
    const uploads = [];
    await home.route(/\/api\/files$/, (route) => uploads.push(route));
    const huge = join(dataDir, "film.mov");
    writeFileSync(huge, "");
    truncateSync(huge, 101 * 2 ** 20);
    await pick(home, [huge]);
    await sees(home.getByRole("alert"), "It is 101.0 MB, and the limit is 100 MB.");

    await pick(home, [{ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("notes") }]);
    await home.getByRole("progressbar", { name: "Uploading notes.txt" }).waitFor();
    await say(home, "Here");
    await eventually(() => uploads.length).toBe(1);
    expect([await composer(home).inputValue(), await button(home, "Send").isDisabled()]).toEqual(["Here", true]);
    await uploads[0].abort();
    await home.unrouteAll();
    await button(home, "Try again").click();
    await sees(staged(home), "5 B");
    expect(await button(home, "Send").isDisabled()).toBe(true);
    await button(home, "Remove film.mov").click();
    expect(await button(home, "Send").isDisabled()).toBe(false);
  });

  test("a key gets a warning before it is sent, and is hidden once it is, while code goes as it is", async ({
    hub,
    home,
    model,
  }) => {
    model.otherwise = says("Noted.");
    await say(home, "api_key = settings.client_key");
    await sees(home, "Noted.");
    await say(home, `Use ${sampleKey} now`);
    const warning = home.getByRole("alert");
    await sees(warning, "This looks like an Anthropic key.");
    expect(await warning.getByRole("link").getAttribute("href")).toBe("/settings/models");
    await button(warning, "Edit").click();
    expect(await composer(home).evaluate((box) => box.value.slice(box.selectionStart, box.selectionEnd))).toBe(
      sampleKey,
    );
    expect((await hub.openChat()).texts("message")).toEqual(["api_key = settings.client_key", "Noted."]);

    await composer(home).press("Enter");
    await button(warning, "Send anyway").click();
    await sees(home, "Use [hidden key] now");
    await eventually(() => home.evaluate(() => JSON.stringify(localStorage) + document.body.innerHTML)).not.toContain(
      sampleKey,
    );
    await home.goto(`${hub.url}/settings/secrets`);
    await sees(home, /ANTHROPIC_KEY_\w+/);
  });
});
