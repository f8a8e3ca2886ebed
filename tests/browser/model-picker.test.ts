import { describe, expect } from "vitest";
import { held, says } from "../support/model/replies.ts";
import { lastSent, offer, partsOf } from "../support/models.ts";
import { runs } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, hasChromium, say, sees } from "./fixtures.ts";
import { answered, gone, logOn, test } from "./thread-fixtures.ts";

const trigger = (page, name = /^Model: /) => button(page, name);
const menu = (page) => page.getByRole("dialog", { name: "Model", exact: true });

async function choose(page, name: string) {
  await trigger(page).click();
  await button(menu(page), new RegExp(`^${name}`)).click();
  await gone(menu(page));
}

describe.runIf(hasChromium)("the model picker", { timeout: 90_000 }, () => {
  test("changes the model and its effort between messages, with the work carried over", async ({
    realThread: { hub },
    page,
    model,
  }) => {
    await offer(hub, "anthropic", "claude-opus-5");
    await offer(hub, "openai", "gpt-6-sol");
    await trigger(page, "Model: Auto, scripted").click();
    await sees(menu(page), "The agent's own model, or else the default");
    expect(await menu(page).getByRole("radiogroup").count()).toBe(0);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await trigger(page, "Model: claude-opus-5").click();
    expect(await menu(page).getByRole("radio", { name: "High (default)" }).isChecked()).toBe(true);
    await menu(page).getByRole("radio", { name: "Low" }).check();
    await trigger(page, "Model: claude-opus-5, Low effort").waitFor();
    expect(await faultsOf(page, "picker")).toEqual([]);
    await page.keyboard.press("Escape");

    model.script("captain", [{ ...runs("echo rye > bread.txt"), thinking: "Rye would be best." }, says("Baked.")]);
    await say(page, "Bake something");
    await answered(page, "Baked.");
    expect(lastSent(model, "captain")).toMatchObject({ model: "claude-opus-5", output_config: { effort: "low" } });

    await choose(page, "gpt-6-sol");
    model.script("captain", [runs("cat bread.txt"), says("It is rye.")]);
    await say(page, "What did you bake?");
    await answered(page, "It is rye.");
    const { raw, results } = model.requestsOf("captain").at(-1);
    expect([JSON.parse(raw).reasoning.effort, results[0]]).toEqual(["medium", expect.stringContaining("rye")]);
    expect([raw.includes("Bake something"), raw.includes("Rye would be best")]).toEqual([true, false]);

    await page.reload();
    await choose(page, "claude-opus-5");
    await trigger(page, "Model: claude-opus-5, Low effort").waitFor();
  });

  test("shows thinking while it is being written", async ({ thread: { hub }, page, model }) => {
    await offer(hub, "anthropic", "claude-opus-5");
    await choose(page, "claude-opus-5");
    const { reply, release } = held(["Baked", " it."], { thinking: "Rye would be best." });
    model.script("captain", [reply]);
    await say(page, "Bake something");
    await sees(logOn(page), "Rye would be best.");
    release();
    await answered(page, "Baked it.");
  });

  test("takes a model with a new chat's first message, and offers it to the project's next", async ({
    thread: { hub },
    page,
    model,
  }) => {
    await offer(hub, "openai", "gpt-6-sol");
    model.otherwise = says("Hello there.");
    await page.goto(`${hub.url}/threads/new-WEB`);
    await choose(page, "gpt-6-sol");
    await say(page, "Hello");
    await answered(page, "Hello there.");
    await page.goto(`${hub.url}/threads/new-WEB`);
    await trigger(page, "Model: gpt-6-sol").waitFor();
    await choose(page, "Auto");
    await say(page, "Hello");
    await answered(page, "Hello there.");
    expect(model.requestsOf("captain").map((request) => request.model)).toEqual(["gpt-6-sol", "scripted"]);
  });

  test("is curated from the approved list, by search, with prices and input kinds", async ({
    thread: { hub },
    page,
  }) => {
    await offer(
      hub,
      "openai",
      "gpt-6-sol",
      { id: "gpt-6-luna", price: { input: 0.25, output: 2 } },
      { id: "mystery", price: undefined },
    );
    await trigger(page).click();
    await button(page, "Manage models…").click();
    const dialog = page.getByRole("dialog", { name: "Manage models" });
    await dialog
      .getByRole("group", { name: "OpenAI", exact: true })
      .getByRole("checkbox", { name: /gpt-6-luna.*\$0.25 \/ \$2.*Reads images/ })
      .waitFor();
    expect(await dialog.getByRole("checkbox").count()).toBe(3);
    expect(await faultsOf(page, "manage")).toEqual([]);
    await dialog.getByRole("searchbox").fill("mystery");
    await sees(dialog, "No model matches.");
    await dialog.getByRole("searchbox").fill("SOL");
    await dialog.getByRole("checkbox").uncheck();
    await button(dialog, "Save").click();
    await gone(dialog);

    await page.reload();
    await trigger(page).click();
    await button(menu(page), /^gpt-6-luna/).waitFor();
    expect(await button(menu(page), /^gpt-6-sol/).count()).toBe(0);
  });

  test("says when the chosen model has gone, and a message refused for it is not lost", async ({
    thread: { hub, api },
    page,
  }) => {
    const [sol] = await offer(hub, "openai", "gpt-6-sol");
    await choose(page, "gpt-6-sol");
    await api.delete(`/api/providers/${partsOf(sol).providerId}`);
    await trigger(page, "Model: gpt-6-sol, no longer offered").waitFor();
    await say(page, "Still there?");
    await sees(page, /gpt-6-sol is not in Settings/);
    await sees(page, "Still there?");
    await choose(page, "Auto");
    await trigger(page, "Model: Auto, scripted").waitFor();
  });

  test("offers the levels that an admin gives a model, which need not become the default", async ({
    thread: { hub, id },
    page,
  }) => {
    await offer(hub, "openai-compatible", "qwen");
    await page.goto(`${hub.url}/settings/models`);
    const form = page.locator("form", { has: page.locator("option", { hasText: "qwen" }) }).first();
    await form.getByText("Effort levels: none").click();
    await form.getByLabel("Agents use it by default").uncheck();
    for (const name of ["Off", "High"]) await form.getByRole("checkbox", { name, exact: true }).check();
    await form.getByLabel("Default effort").selectOption("High");
    expect(await faultsOf(page, "settings")).toEqual([]);
    await button(form, "Save").click();
    await sees(page, "Saved");
    await page.goto(`${hub.url}/threads/${id}`);
    await trigger(page, "Model: Auto, scripted").waitFor();
    await choose(page, "qwen");
    await trigger(page).click();
    await menu(page).getByRole("radio", { name: "High (default)", checked: true }).waitFor();
    expect(await menu(page).getByRole("radio").count()).toBe(2);
  });
});
