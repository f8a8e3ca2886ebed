import { expect, onTestFinished } from "vitest";
import { describeTools, noteOn } from "../../src/tools/service-words.ts";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { addManyAbilities, startRoomyService } from "./many.ts";
import { allowing, finds, resultsOf } from "./support.ts";

test("with 100 skills and 200 tools, a first request grows by at most 4 KB and asks no server", async ({ launch }) => {
  const service = await startRoomyService();
  onTestFinished(() => service.stop());
  const hub = await launch(allowing(service));
  async function firstRequestOf(api) {
    await resultsOf(hub, await Chat.open(api), []);
    return hub.model.requests.at(-1).raw;
  }
  const bare = await firstRequestOf(await hub.addPerson("admin"));
  await addManyAbilities(hub.api, service);
  const asked = service.requests;
  const full = await firstRequestOf(hub.api);
  expect(full).toContain("Service number 9");
  expect(Buffer.byteLength(full) - Buffer.byteLength(bare)).toBeLessThanOrEqual(4000);
  expect(service.requests).toBe(asked);

  const [all] = await resultsOf(hub, await hub.openChat(), [finds()]);
  expect(all.match(/^Service number \d: tool_/gm)).toHaveLength(200);
});

test("the note and a list of tools keep to their room, however many there are", () => {
  const names = Array.from({ length: 500 }, (_, at) => ({ name: `${"語".repeat(28)}${at}` }));
  expect(Buffer.byteLength(noteOn(names))).toBeLessThan(600);
  expect(noteOn(names)).toMatch(/and 49\d more\.$/);
  const tools = names.map((_, at) => ({ service: "Wiki", name: `tool_${at}`, description: "Does it.", schema: {} }));
  for (const isRanked of [true, false]) {
    const listed = describeTools(tools, 2000, isRanked);
    expect(Buffer.byteLength(listed)).toBeLessThanOrEqual(2000);
    expect(listed).toMatch(/\d+ more are not shown/);
  }
});
