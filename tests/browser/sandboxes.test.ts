import { describe, expect } from "vitest";
import { busyTask, smallPool, statesOf } from "../sandbox/pool-fixtures.ts";
import { createProject, setPolicy } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, composer, eventually, hasChromium, sees, signIn, test } from "./fixtures.ts";
import { card, openAt, stripOf } from "./task-fixtures.ts";

describe.runIf(hasChromium)("sandboxes", () => {
  test("focusing the composer starts one, which the list shows and an admin ends", async ({ hub, page }) => {
    await signIn(page, hub);
    await composer(page).click();
    await eventually(() => statesOf(hub.api)).toEqual(["HQ idle"]);

    await page.goto(`${hub.url}/settings/sandbox`);
    await sees(page.getByRole("list", { name: "Sandboxes" }), /HQ · Idle.* · up \d/);
    expect(await faultsOf(page, "sandboxes")).toEqual([]);
    await button(page, /^End the sandbox of HQ/).click();
    await button(page, "End sandbox").click();
    await sees(page, "No sandbox is running.");
  });

  test("a task says on its card and its page that its run, or its check, waits for one", async ({ launch, page }) => {
    const hub = await launch({ env: smallPool });
    await createProject(hub.api);
    await setPolicy(hub.api, { check: "true" });
    const first = await busyTask(hub, "WEB-1");
    await first.started();
    await (await busyTask(hub, "WEB-2")).says("(next)");

    const waits = "Waits for a sandbox (next)";
    await openAt(page, hub, "/tasks/WEB-2");
    await sees(stripOf(page), waits);
    await page.goto(`${hub.url}/projects/WEB`);
    await sees(card(page, "WEB-2"), waits);

    first.finish();
    await sees(card(page, "WEB-1"), waits);
    await page.goto(`${hub.url}/tasks/WEB-1`);
    await sees(stripOf(page), waits);
    await page.goto(`${hub.url}/settings/sandbox`);
    await sees(page.getByRole("list", { name: "Waiting for a sandbox" }), "Checking WEB-1");
  });

  test("a bad limit is refused by its label, and what was typed stays to be mended", async ({ hub, page }) => {
    await createProject(hub.api);
    await openAt(page, hub, "/projects/WEB/settings");
    await page.getByLabel("System packages").fill("ffmpeg, jq");
    await page.getByLabel("Memory (MiB)").fill("lots");
    await page.keyboard.press("Enter");
    await sees(page.getByRole("alert"), "Memory (MiB): Use a whole number from 256");
    expect(await faultsOf(page, "sandbox settings")).toEqual([]);

    await page.getByLabel("Memory (MiB)").fill("4096");
    await page.keyboard.press("Enter");
    await eventually(() => hub.api.get("/api/projects/WEB/sandbox")).toMatchObject({
      memoryMiB: 4096,
      packages: ["ffmpeg", "jq"],
    });
  });
});
