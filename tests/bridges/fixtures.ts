import { expect } from "vitest";
import { test as base } from "../support/fixtures.ts";
import { connect, fakes } from "./connect.ts";

/** `app` is the fake. `dm` is a private chat with `ana`, whose account is the owner's. */
export const testIn = (name: string) =>
  base.extend({
    app: async ({ dataDir: _ }, use) => {
      const app = await fakes[name]();
      app.limitsRate = false;
      await use(app);
      await app.stop();
      expect(app.violations, "what the app would refuse, or what would ping or load a preview").toEqual([]);
    },
    ana: async ({ app, hub }, use) => use(await connect(hub.api, app)),
    dm: async ({ app, ana }, use) => use(app.dm(ana)),
  });

export const eachApp = Object.keys(fakes);
