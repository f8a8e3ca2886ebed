import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { serviceLimits } from "../../src/protocol/services.ts";
import { test as base } from "../support/fixtures.ts";
import { freePort } from "../support/hub-process.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { FakeService } from "./server.ts";

export const referenceDir = fileURLToPath(
  new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/", import.meta.url),
);

/** It would listen on every address of the machine, and takes no option against that. */
const onLoopback = `import { Server } from "node:net";
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, done) { return listen.call(this, Number(port), "127.0.0.1", done); };`;

/** The MCP project's reference server, for the length of the test. */
export async function startReference(transport: "streamableHttp" | "sse") {
  const port = await freePort();
  const preload = `data:text/javascript,${encodeURIComponent(onLoopback)}`;
  const child = spawn(process.execPath, ["--import", preload, join(referenceDir, "transports", `${transport}.js`)], {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  for (let said = ""; !said.includes(`port ${port}`); ) said += await once(child.stderr, "data");
  child.stderr.resume();
  return { host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}` };
}

export async function startFake(tools?: unknown[]) {
  const service = await FakeService.start(tools);
  onTestFinished(() => service.stop());
  return service;
}

export const allowing = (...servers: { host: string }[]) => ({
  env: { CADRE_ALLOW_PRIVATE: servers.map(({ host }) => host).join(",") },
});

/** A hub that may reach `fake`, which has a tool `search` that only reads and a tool `create`. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  fake: async ({}, use) => {
    const service = await FakeService.start();
    await use(service);
    service.stop();
  },
  hub: async ({ launch, fake }, use) => use(await launch(allowing(fake))),
});

export const turn = (api, { id }, target: object, isOn = true) =>
  api.put(`/api/services/${id}/switch`, { ...target, isOn });

export const retest = (api, { id }) => api.post(`/api/services/${id}/test`);

/** Adds a service, turns it on and tests it. */
export async function connect(api, fields: object, target: object | null = { project: "HQ" }) {
  const service = await api.post("/api/services", { name: "Tracker", ...fields });
  if (target) await turn(api, service, target);
  return retest(api, service);
}

const calling =
  (name: string) =>
  (tool: string, args?: unknown, service = "Tracker") =>
    callsTool(name, { service, tool, arguments: args });
export const reads = calling("read_service");
export const calls = calling("call_service");
export const finds = (input = {}) => callsTool("find_service_tools", input);

/** Has the agent make these replies in one turn, and gives the text of each result. */
export async function resultsOf({ model }, chat, replies, agent = "ceo") {
  const before = chat.results().length;
  model.script(agent, [...replies, says("Done.")]);
  const status = await chat.ask("Go on");
  if (status !== "done") throw new Error(`The turn is ${status}: ${JSON.stringify(chat.entries.at(-1))}`);
  return chat
    .results()
    .slice(before)
    .map(({ text }) => text);
}

export const lastCard = (chat) => chat.entries.findLast(({ card }) => card?.kind === "approval");

export const decide = (api, chat, decision = "once") =>
  api.post(`/api/conversations/${chat.id}/cards/${lastCard(chat).card.id}`, { decision });

/** For the length of the test, in a hub that runs in its process. */
export function lower(limits: Partial<typeof serviceLimits>) {
  const before = { ...serviceLimits };
  Object.assign(serviceLimits, limits);
  const restore = () => void Object.assign(serviceLimits, before);
  onTestFinished(restore);
  return restore;
}

/** Every byte that the hub has stored. */
export const storedIn = (dataDir: string) =>
  readdirSync(dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /\.db(-wal)?$|^original$/.test(entry.name))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join();
