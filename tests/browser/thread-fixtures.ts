import { hasDocker } from "../support/fixtures.ts";
import { createProject } from "../support/work.ts";
import { test as base, composer, signIn } from "./fixtures.ts";

/** Makes WEB and a thread in it, and shows the thread's page. */
async function showThread(page, hub) {
  await createProject(hub.api);
  const { id } = await hub.api.post("/api/conversations", { kind: "thread", project: "WEB" });
  await signIn(page, hub);
  await page.goto(`${hub.url}/threads/${id}`);
  await composer(page).waitFor();
  return { id, hub, api: hub.api, path: `/api/conversations/${id}` };
}

export const test = base.extend({
  thread: async ({ hub, page }, use) => use(await showThread(page, hub)),
  /** On Docker, where there is one. */
  realThread: async ({ launch, page }, use) =>
    use(await showThread(page, await launch({ engine: hasDocker ? "docker" : "builtin" }))),
});

export const logOn = (page) => page.getByRole("log").first();
export const listed = (page) => page.getByRole("list", { name: "Threads" }).getByRole("link");
export const gone = (locator) => locator.waitFor({ state: "detached" });

/** The reply has come, and its turn is over. */
export async function answered(page, text) {
  await logOn(page).getByText(text).first().waitFor();
  await logOn(page).and(page.locator("[aria-busy=false]")).waitFor();
}
