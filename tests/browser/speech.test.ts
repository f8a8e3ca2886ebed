import { describe, expect } from "vitest";
import { button, eventually, hasChromium, sees, test } from "./fixtures.ts";

describe.runIf(hasChromium)("the speech settings", () => {
  test("a listed price is filled in, an unknown one is asked for, and speech can be turned off", async ({
    hub,
    home,
    model,
  }) => {
    const { id: providerId } = await hub.api.post("/api/providers", model.provider("openai"));
    await home.goto(`${hub.url}/settings/models`);
    const price = home.getByLabel("Price", { exact: true });
    await home.getByLabel("Provider").selectOption("OpenAI");
    await home.getByLabel("Speech model").fill("whisper-1");
    await button(home, "Use for speech").click();
    await eventually(() => price.inputValue()).toBe("0.006");

    await home.getByLabel("Speech model").fill("homemade");
    await button(home, "Use for speech").click();
    await sees(home, "homemade has no known price");
    await price.fill("0");
    await button(home, "Use for speech").click();
    await sees(home, "agents read audio attachments with homemade");
    expect(await hub.api.get("/api/models/speech")).toEqual({ providerId, model: "homemade", usdPerMinute: 0 });

    await button(home, "Turn off").click();
    await sees(home, "Choose a speech model");
    expect(await hub.api.get("/api/models/speech")).toBeNull();
  });
});
