import { expect } from "vitest";
import { test } from "../support/fixtures.ts";
import { connect, fakes } from "./connect.ts";

test("an app's SDK is loaded only once that app is set up", async ({ hubProcess }) => {
  const hub = await (await hubProcess("builtin", { NODE_DEBUG: "module" })).start();
  const api = await hub.ownerApi();
  const loaded = () =>
    ["grammy", "@slack", "discord.js"].filter((name) => hub.output.includes(`node_modules/${name}/`));
  expect([(await api.get("/api/bridges")).items.map(({ state }) => state), loaded()]).toEqual([
    ["off", "off", "off"],
    [],
  ]);

  const telegram = await fakes.telegram();
  await connect(api, telegram);
  expect(loaded()).toEqual(["grammy"]);
  await hub.kill();
  await telegram.stop();
});
