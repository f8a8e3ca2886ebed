import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect } from "vitest";
import { serve, setEgress } from "../sandbox/servers.ts";
import { hasDocker, test } from "../support/fixtures.ts";
import { callsTools } from "../support/model/replies.ts";
import { openThread } from "../support/threads.ts";
import { containersOf, createProject, runs } from "../support/work.ts";
import { connect, finds, lower, reads, referenceDir, resultsOf, storedIn, turn } from "./support.ts";

/** An npm registry whose one package, `everything`, is the reference server in a single file. */
async function serveReference(dir: string) {
  const manifest = { name: "everything", version: "1.0.0", bin: { everything: "bin/server.mjs" } };
  mkdirSync(join(dir, "package"), { recursive: true });
  writeFileSync(join(dir, "package/package.json"), JSON.stringify(manifest));
  await build({
    entryPoints: [join(referenceDir, "transports/stdio.js")],
    outfile: join(dir, "package/bin/server.mjs"),
    ...{ bundle: true, platform: "node", format: "esm" },
    banner: { js: 'import { createRequire as from } from "node:module"; const require = from(import.meta.url);' },
  });
  const tarball = execFileSync("tar", ["cz", "package"], { cwd: dir });
  const registry = await serve(({ url }, response) => {
    if (url === "/everything.tgz") return response.end(tarball);
    if (url !== "/everything") return response.writeHead(404).end();
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registry.url}/everything.tgz` } } };
    response.end(JSON.stringify({ name: "everything", "dist-tags": { latest: "1.0.0" }, versions }));
  });
  return registry;
}

/** A server in a few lines, which counts its calls, and does as the tool's name says. */
const small = `node -e '
let count = 0;
console.log("Listening");
require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = (result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  const tools = ["count", "crash", "flood", "hang"].map((name) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }));
  if (method === "initialize") answer({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "small", version: "1" } });
  if (method === "tools/list") answer({ tools });
  if (params?.name === "count") answer({ content: [{ type: "text", text: "Call " + ++count }] });
  if (params?.name === "flood") process.stdout.write("x".repeat(9 * 2 ** 20));
  if (params?.name === "crash") { console.error("Bad key " + process.env.KEY); process.exit(3); }
})'`;

const servicesUp = async (api) => (await api.get("/api/sandboxes")).items.filter(({ work }) => work.kind === "service");

test("the built-in engine says that it runs no programs, and the host runs nothing", async ({ hub, dataDir }) => {
  const service = await connect(hub.api, { command: `touch ${join(dataDir, "ran")}` });
  expect(service).toMatchObject({ state: "failed", problem: expect.stringContaining("built-in engine runs none") });
  expect(await resultsOf(hub, await hub.openChat(), [finds()])).toEqual([expect.stringContaining("choose Docker")]);
  expect(existsSync(join(dataDir, "ran"))).toBe(false);
});

describe.runIf(hasDocker)("a stdio server", () => {
  const key = "kept-from-the-agent";

  test("is fetched by npx under the project's policy, and runs beside the agent's sandbox in a pool of one", async ({
    launch,
    dataDir,
  }) => {
    const registry = await serveReference(join(dataDir, "registry"));
    const hub = await launch({ engine: "docker", env: { CADRE_SANDBOX_POOL_GIB: "2" } });
    await createProject(hub.api);
    const variables = { KEY: key, no_proxy: "", NO_PROXY: "", npm_config_update_notifier: "false" };
    const command = `npx -y --no-audit --fetch-retries 0 --registry ${registry.url} everything`;
    const service = await hub.api.post("/api/services", { name: "Tracker", command, variables });
    const tested = () => hub.api.post(`/api/services/${service.id}/test?project=WEB`);
    expect((await tested()).problem).toMatch(/exit code 1.*Cadre refused a connection to 127.0.0.1/s);
    expect(registry.connections).toBe(0);
    await setEgress(hub.api, { privateHosts: [registry.host] });
    expect(await tested()).toMatchObject({ state: "working", variables: Object.keys(variables) });

    await turn(hub.api, service, { project: "WEB" });
    const [, sum, environment, seen] = await resultsOf(
      hub,
      await openThread(hub.api),
      [
        runs("echo mine > a.txt"),
        reads("get-sum", { a: 2, b: 40 }),
        reads("get-env"),
        runs("cat a.txt; env | grep -c ^KEY=; ls ~/.npm"),
      ],
      "captain",
    );
    expect(sum).toContain("42");
    expect(environment).toContain('"KEY": "[hidden key]"');
    expect(seen).toMatch(/mine\n0\n.*No such file/s);
    expect(storedIn(dataDir)).not.toContain(key);
    expect(await servicesUp(hub.api)).toMatchObject([{ project: "WEB", state: "idle" }]);

    await hub.api.delete(`/api/services/${service.id}`);
    expect(await servicesUp(hub.api)).toEqual([]);
    await expect.poll(() => containersOf(dataDir).length, { timeout: 30_000 }).toBe(1);
    expect((await hub.api.get("/api/usage")).containerSeconds).toBeGreaterThan(0);
  });

  test("stays up between calls for one audience, and starts afresh after a failure", async ({ launch }) => {
    const hub = await launch({ engine: "docker" });
    await connect(hub.api, { command: small, variables: { KEY: key }, sharing: "members" });
    const chat = await hub.openChat();
    const twice = callsTools(...Array(2).fill(["read_service", { service: "Tracker", tool: "count" }]));
    expect((await resultsOf(hub, chat, [twice, reads("count")])).sort()).toEqual(["Call 1", "Call 2", "Call 3"]);
    const admin = await hub.addPerson("admin");
    expect(await resultsOf(hub, await openThread(admin, {}), [reads("count")])).toEqual(["Call 1"]);

    expect(
      await resultsOf(
        hub,
        chat,
        ["crash", "count", "flood", "count"].map((tool) => reads(tool)),
      ),
    ).toEqual([
      "Tracker failed. Its command ended with exit code 3.\nBad key [hidden key]",
      "Call 1",
      expect.stringContaining("over 8 MiB"),
      "Call 1",
    ]);
    lower({ callMs: 200 });
    expect(await resultsOf(hub, chat, [reads("hang")])).toEqual([expect.stringContaining("did not answer")]);
  });

  test("gives way when idle, and costs only its tools when there is no room or no hours", async ({ launch }) => {
    const hub = await launch({ engine: "docker", env: { CADRE_SANDBOX_POOL_GIB: "2" } });
    for (const name of ["One", "Two", "Three"]) await connect(hub.api, { name, command: small });
    expect(await servicesUp(hub.api)).toHaveLength(2);

    const chat = await hub.openChat();
    hub.model.script("ceo", [reads("hang", {}, "Three")]);
    const sent = await chat.send("Wait");
    const isBusy = async () => (await servicesUp(hub.api)).some(({ state }) => state === "busy");
    await expect.poll(isBusy, { timeout: 20_000 }).toBe(true);
    const thread = await openThread(hub.api, {});
    await hub.api.patch(`/api/conversations/${thread.id}`, { title: "Count" });
    const count = () => resultsOf(hub, thread, [reads("count", {}, "One")]);
    expect(await count()).toEqual([expect.stringContaining("No sandbox is free")]);
    await chat.stop();
    await chat.answered(sent);
    expect(await isBusy()).toBe(false);

    await hub.api.put("/api/hours", { monthlyHours: 0 });
    expect(await count()).toEqual([expect.stringMatching(/^One cannot be used now. .*hours/)]);
  });
});
