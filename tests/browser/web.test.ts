import { describe, expect } from "vitest";
import { callsTool, says } from "../support/model/replies.ts";
import { png } from "../support/sample-files.ts";
import { searxng } from "../web/search-services.ts";
import { serves, sites } from "../web/site.ts";
import { faultsOf } from "./audit.ts";
import { button, hasChromium, say, sees, signIn, test } from "./fixtures.ts";

describe.skipIf(!hasChromium)("the web", () => {
  test.extend(sites)(
    "an admin connects a search service, and the agent's finds show in chat",
    async ({ page, launch, model, site }) => {
      const hub = await launch({ env: { CADRE_ALLOW_PRIVATE: site.host } });
      const url = `${site.url}/loaf.png`;
      await signIn(page, hub);
      await page.goto(`${hub.url}/settings/web`);
      await sees(page, "cannot search until you connect a service");
      site.pages = { "/search": searxng([], { hasJson: false }), "/loaf.png": serves("image/png", await png()) };
      await page.getByLabel("Address").fill(site.url);
      await page.getByLabel("Address").press("Enter");
      await sees(page, "Add json to search.formats");
      const faults = await faultsOf(page, "a refusal");

      site.pages["/search"] = searxng([{ url, title: "A loaf" }]);
      await button(page, "Connect").click();
      await sees(page, "Agents search with SearXNG.");
      await page.getByLabel("Search service").selectOption("brave");
      await page.getByLabel("API key").waitFor();
      faults.push(...(await faultsOf(page, "Brave")));
      expect(faults).toEqual([]);

      await page.goto(`${hub.url}/ceo`);
      model.script("ceo", [
        callsTool("search_web", { query: "a loaf" }),
        callsTool("read_page", { url: `${url}?size=large` }),
        says(`Here is [a loaf](${url}).`),
      ]);
      await say(page, "Find me a loaf");
      await sees(page, `Open a page at ${site.host}?`);
      await button(page, "Open it").click();
      await page.getByRole("img", { name: "loaf.png" }).waitFor();
      expect(await page.getByRole("link", { name: "a loaf", exact: true }).getAttribute("href")).toBe(url);

      await page.goto(`${hub.url}/settings/web`);
      await button(page, "Disconnect").click();
      await sees(page, "cannot search until you connect a service");
    },
  );
});
