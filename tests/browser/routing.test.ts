import { expect } from "vitest";
import { button, hasChromium, sees, signIn, test } from "./fixtures.ts";

test.runIf(hasChromium)(
  "an admin builds a chain of fallbacks and picks a model for small jobs",
  async ({ hub, model, page }) => {
    const [{ id: providerId, models }] = (await hub.api.get("/api/providers")).items;
    await hub.api.patch(`/api/providers/${providerId}`, {
      models: [model.models[0], "middling", "tiny"].map((id) => ({ ...models[0], id })),
    });
    await signIn(page, hub);
    await page.goto(`${hub.url}/settings/models`);
    const form = page.locator("form", { hasText: "Model for small jobs" });
    for (const [label, name] of [
      ["Fallback 1", "middling"],
      ["Fallback 2", "tiny"],
      ["Model for small jobs", "tiny"],
    ])
      await form.getByLabel(label).selectOption({ label: name });
    await button(form, "Save").click();
    await sees(form, "Saved");
    const [middling, tiny] = ["middling", "tiny"].map((name) => ({ providerId, model: name }));
    expect(await hub.api.get("/api/models/routing")).toEqual({ fallbacks: [middling, tiny], small: tiny });
  },
);
