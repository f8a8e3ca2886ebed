import { expect } from "vitest";
import { callsTool, says } from "../support/model/replies.ts";
import { threadAbout } from "../support/threads.ts";
import { runs } from "../support/work.ts";
import { hasChromium, say, sees } from "./fixtures.ts";
import { answered, logOn, test } from "./thread-fixtures.ts";

/** Links to the first place that the search found. */
const linksTo =
  (words: string) =>
  ({ results }) =>
    says(`It is in [${words}](${/\/\S+at=\d+/.exec(results[0])[0]}).`);

test.runIf(hasChromium)(
  "an agent finds what was decided in another chat, and its link opens the place",
  { timeout: 90_000 },
  async ({ realThread: { hub, id }, page, model }) => {
    const found = page.getByRole("region", { name: "Around the message found" });
    const prices = await threadAbout(hub, "Price list", "What should rye cost?", "We settled on 4.50 for a loaf.");
    model.script("ceo", [says("The oven comes on Friday.")]);
    await (await hub.openChat()).ask("When?");

    model.script("captain", [
      runs("echo 'rye: ?' > prices.txt"),
      callsTool("read_chat", { query: "loaf" }),
      linksTo("the price list"),
    ]);
    await say(page, "Go back to the chat about the price of a loaf");
    await answered(page, "It is in");
    await logOn(page).getByRole("link", { name: "the price list" }).click();
    await sees(found, "We settled on 4.50 for a loaf.");
    expect(new URL(page.url()).pathname).toBe(`/threads/${prices.id}`);

    await page.goto(`${hub.url}/threads/${id}`);
    model.script("captain", [
      callsTool("read_chat", { query: "oven" }),
      linksTo("your chat with the CEO"),
      says("[Out](//example.org) [in](/api/me)."),
    ]);
    await say(page, "And the oven?");
    await answered(page, "your chat with the CEO");
    await say(page, "Any other link?");
    await answered(page, "Out in.");
    expect(
      await logOn(page)
        .getByRole("link", { name: /^(Out|in)$/ })
        .count(),
    ).toBe(0);
    await logOn(page).getByRole("link", { name: "your chat with the CEO" }).click();
    await sees(found, "The oven comes on Friday.");
  },
);
