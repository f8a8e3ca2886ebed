import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { Chat } from "../support/chat.ts";
import { test } from "../support/fixtures.ts";
import { cadreBin } from "../support/hub-process.ts";
import { says } from "../support/model/replies.ts";

test("a CommonJS library that is loaded late is read by its default export, which is all that the bundle gives it", () => {
  const dist = dirname(cadreBin);
  const chunks = readdirSync(dist)
    .filter((name) => name.endsWith(".js"))
    .map((name) => ({ name, code: readFileSync(join(dist, name), "utf8") }));
  const uses = chunks
    .filter(({ code }) => code.includes("export default require_"))
    .flatMap(({ name }) => chunks.flatMap(({ code }) => around(code, `import("./${name}")`)));

  expect(uses.length).toBeGreaterThan(0);
  expect(uses.filter((use) => !/\{default:\w+\}=await import\(|"\)\)\.default/.test(use))).toEqual([]);
});

function around(code, text) {
  const parts = code.split(text);
  return parts.slice(1).map((after, index) => parts[index].slice(-40) + text + after.slice(0, 10));
}

test("the built hub talks to a local model", async ({ hubProcess, model }) => {
  const api = await (await (await hubProcess()).start()).ownerApi();
  await api.post("/api/providers", { ...model.provider(), preset: "llama.cpp" });
  model.script("ceo", [says("Hello from this machine.")]);
  const chat = await Chat.open(api, "ceo");
  await chat.ask("hi");
  expect(chat.entries.at(-1).text).toBe("Hello from this machine.");
});
