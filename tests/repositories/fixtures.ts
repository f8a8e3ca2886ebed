import { test as base } from "../support/fixtures.ts";
import { GitServer } from "../support/git/server.ts";

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  server: async ({}, use) => {
    const server = await GitServer.start();
    await use(server);
    server.stop();
  },
  site: async ({ server }, use) => use(server.create("acme/site", { "README.md": "Hello\n" }, "trunk")),
  hub: async ({ server, launch }, use) => use(await launch({ env: server.env })),
});

export const settings = "/api/projects/WEB/repository";

export const tryImport = (api, repository: object, key = "WEB") =>
  api.call("POST", "/api/projects", { name: "Website", key, template: "solo", repository });

export const importProject = (api, repository: object) =>
  api.post("/api/projects", { name: "Website", key: "WEB", template: "solo", repository });

/** A reply that is made only after something has happened elsewhere. */
export const after = (happening: () => unknown, reply) => async () => {
  await happening();
  return reply;
};
