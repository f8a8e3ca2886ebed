import { describe, expect } from "vitest";
import { serve, setEgress } from "../sandbox/servers.ts";
import { hasDocker } from "../support/fixtures.ts";
import { createProject, resultsOfRun, runs } from "../support/work.ts";
import { faultsOf } from "./audit.ts";
import { button, hasChromium, sees, signIn, test } from "./fixtures.ts";

describe.runIf(hasChromium)("a project's network in a browser", () => {
  test("an admin lists hosts, is told which one will not do, and loses nothing typed", async ({ home: page, hub }) => {
    await createProject(hub.api);
    await page.goto(`${hub.url}/projects/WEB/settings`);
    const form = page.locator("form", { has: page.getByLabel("Sandboxes may reach") });
    await sees(page, "Commands on the built-in engine have no network");
    await form.getByLabel("Sandboxes may reach").selectOption("hosts");
    await form.getByLabel("Hosts", { exact: true }).fill("PyPI.org\n*.github.com, registry.npmjs.org\n");
    await form.getByLabel("Private hosts").fill("localhost");
    await button(form, "Save").click();
    await sees(form, "Private hosts: “localhost” will not do");
    expect(await faultsOf(page, "network")).toEqual([]);

    await form.getByLabel("Private hosts").fill("localhost:4873");
    await button(form, "Save").click();
    await sees(form, "Saved");
    const hosts = ["pypi.org", "*.github.com", "registry.npmjs.org"];
    expect(await hub.api.get("/api/projects/WEB/egress")).toMatchObject({
      mode: "hosts",
      hosts,
      privateHosts: ["localhost:4873"],
    });
    expect(await form.getByLabel("Hosts", { exact: true }).inputValue()).toBe(hosts.join("\n"));
  });

  test.runIf(hasDocker)(
    "a command's row in the run's log names the hosts that it reached",
    async ({ launch, page }) => {
      const [hub, site] = await Promise.all([launch({ engine: "docker" }), serve()]);
      await createProject(hub.api);
      await setEgress(hub.api, { privateHosts: [site.host] });
      await resultsOfRun(hub, [runs(`curl -s ${site.url}`)]);
      await signIn(page, hub);
      await page.goto(`${hub.url}/tasks/WEB-1?tab=log`);
      await button(page, /Running curl/).click();
      await sees(page, `Hosts reached: ${site.host}`);
    },
  );
});
