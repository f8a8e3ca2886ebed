import { describe, expect } from "vitest";
import { bakeryStory } from "../demo/script.ts";
import { engines } from "../support/fixtures.ts";
import { containersOf } from "../support/work.ts";
import { button, eventually, hasChromium, say, sees, signIn, test } from "./fixtures.ts";

describe.runIf(hasChromium)("a newcomer", () => {
  test.for(engines)(
    "goes from the printed link to a home page on main, on $engine",
    async ({ engine, present }, { hubProcess, model, page, dataDir, skip }) => {
      skip(!present);
      model.models = ["claude-sonnet-5-5"];
      model.otherwise = (request) => ({ paceMs: 10, ...bakeryStory(request) });
      const hub = await (await hubProcess(engine)).start();
      await page.goto(hub.link);

      await sees(page, "subscription is not an API key");
      await page.getByText("Use another address").click();
      await page.getByLabel("Address").fill(`${model.url}/v1`);
      await page.getByLabel("API key", { exact: true }).fill("sk-mistyped");
      await button(page, "Connect").click();
      await sees(page.getByRole("alert"), "did not accept the API key");
      await page.getByLabel("API key", { exact: true }).fill(model.key);
      await button(page, "Connect").click();
      expect(Number(await page.getByLabel("Input price").inputValue())).toBeGreaterThan(0);
      await button(page, "Meet the CEO").click();

      await say(page, "Set up a project for my bakery's website and build the home page");
      await sees(
        page,
        engine === "docker" ? "Docker sandbox: builds and tests" : "Built-in sandbox: no builds or tests",
      );
      await sees(page.getByRole("navigation", { name: "Main" }), "Bakery website");
      await sees(page, "Created WEB-1");
      await page.getByRole("link", { name: /WEB-1 completed/ }).click();
      // Another may have been started for the CEO while the person typed.
      const { items } = await page.evaluate(() => fetch("/api/sandboxes").then((answer) => answer.json()));
      expect(items.filter(({ project }) => project === "WEB")).toHaveLength(1);
      if (engine === "docker") expect(containersOf(dataDir)).toHaveLength(items.length);

      await page.getByRole("link", { name: "Log", exact: true }).click();
      await sees(page, "Writing index.html");
      await page.getByRole("link", { name: /Changes/ }).click();
      await sees(page, /\+\s+<h1>Bread, baked before dawn/);
      await page.getByRole("link", { name: "Board", exact: true }).click();
      await sees(page.getByRole("region", { name: "Done" }), "Build the home page");
      await page.getByRole("link", { name: "Files" }).click();
      await page.getByRole("link", { name: /style.css/ }).click();
      await sees(page, "Georgia");

      await page.getByTitle("Spent this month").click();
      const output = model.requests.reduce((sum, { usage }) => sum + usage.output, 0);
      await sees(page, `${output.toLocaleString("en-US")} tokens`);
      await sees(page, /^[1-9]\d* s$/);
    },
  );

  test("is asked about a stopped Docker, shown the local route, and must price an unknown model", async ({
    launch,
    model,
    page,
  }) => {
    const hub = await launch({ env: { CADRE_SANDBOX: "" }, provider: null });
    await signIn(page, hub);
    await sees(page, "Docker is installed but not running");
    await page.getByRole("radio", { name: /^Docker/ }).click();
    await sees(page.getByRole("alert"), "Docker is not running. Start it");
    await page.getByRole("radio", { name: /^Built-in/ }).click();
    await eventually(async () => (await hub.api.get("/api/sandbox")).undecided).toBe(false);

    await page.getByRole("radio", { name: /^Ollama/ }).click();
    await sees(page, "OLLAMA_CONTEXT_LENGTH");
    await page.getByRole("radio", { name: /^Other/ }).click();
    await page.getByLabel("Address").fill(`${model.url}/v1`);
    await page.getByLabel("API key, if it needs one").fill(model.key);
    await button(page, "Connect").click();
    await sees(page, "price is not known");
    for (const price of ["Input price", "Output price"]) await page.getByLabel(price).fill("0");
    await button(page, "Meet the CEO").click();
    await sees(page, "What shall we get done?");
    expect((await hub.api.get("/api/providers")).items[0].models[0].price).toEqual({ input: 0, output: 0 });
  });
});
