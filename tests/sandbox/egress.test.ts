import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished } from "vitest";
import { egressLimits } from "../../src/protocol/egress.ts";
import { test as base, hasDocker } from "../support/fixtures.ts";
import { GitServer } from "../support/git/server.ts";
import { says } from "../support/model/replies.ts";
import { createProject, fileTask, resultsOfRun, runs, setPolicy, taskWhen, writes } from "../support/work.ts";
import { proxied, serve, serveRegistry, setEgress } from "./servers.ts";

const textsOf = async (hub, replies) => (await resultsOfRun(hub, replies)).map(({ text }) => text);

describe("a project's policy", () => {
  const path = "/api/projects/WEB/egress";

  base(
    "is the public internet until an admin changes it, and a save changes only what it names",
    async ({ launch }) => {
      const hub = await launch({ env: { CADRE_ALLOW_PRIVATE: "localhost:4873" } });
      await createProject(hub.api);
      const everywhere = ["localhost:4873"];
      expect(await hub.api.get(path)).toEqual({ mode: "public", hosts: [], privateHosts: [], everywhere });
      await setEgress(hub.api, { hosts: [" PyPI.org. ", "pypi.org", "*.GitHub.com"], privateHosts: ["0x7f.1:81"] });
      const saved = { mode: "hosts", hosts: ["pypi.org", "*.github.com"], privateHosts: ["127.0.0.1:81"] };
      expect(await setEgress(hub.api, { mode: "hosts" })).toEqual({ ...saved, everywhere });

      const [member, viewer, stranger] = await Promise.all([
        hub.addPerson("member", ["WEB"]),
        hub.addPerson("viewer", ["WEB"]),
        hub.addPerson("member"),
      ]);
      for (const api of [member, viewer])
        for (const change of [{ privateHosts: ["localhost:82"] }, { mode: "public" }])
          expect((await api.call("PUT", path, change)).status).toBe(403);
      expect(await member.get(path)).toEqual({ ...saved, everywhere: [] });
      expect((await stranger.call("GET", path)).status).toBe(404);
    },
  );

  base("refuses what is not a host, by field, and keeps what it had", async ({ hub }) => {
    await createProject(hub.api);
    for (const [change, words] of [
      [{ mode: "all" }, /mode/],
      [{ hosts: ["pypi.org", "https://pypi.org/simple"] }, /hosts.1.*will not do/],
      [{ hosts: ["*"] }, /hosts.0/],
      [{ privateHosts: ["localhost"] }, /privateHosts.0.*with its port/],
      [{ hosts: Array.from({ length: 201 }, (_, index) => `h${index}.example`) }, /at most 200/],
    ]) {
      const { status, body } = await hub.api.call("PUT", path, change);
      expect([status, body.error.message]).toEqual([400, expect.stringMatching(words)]);
    }
    expect(await hub.api.get(path)).toMatchObject({ mode: "public", hosts: [] });
  });
});

const test = base.extend({
  hub: async ({ launch }, use) => {
    const hub = await launch({ engine: "docker" });
    await createProject(hub.api);
    await use(hub);
  },
});

describe.runIf(hasDocker)("from a container", () => {
  test("a loopback server is unreachable by every route until an admin allows it, and again once they stop", async ({
    hub,
  }) => {
    const site = await serve();
    const spellings = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"];
    const byHand = (line: string) =>
      `(exec 3<>/dev/tcp/127.0.0.1/\${http_proxy##*:}; printf '${line} HTTP/1.1\\r\\nHost: example.org\\r\\n\\r\\n' >&3; head -1 <&3)`;
    const routes = [
      `curl -s ${site.url}`,
      `curl -s --noproxy '*' http://localhost:${site.port}`,
      `echo >/dev/tcp/127.0.0.1/${site.port}`,
      "export no_proxy= NO_PROXY=",
      ...spellings.flatMap((name) => [
        `curl -gsf http://${name}:${site.port}`,
        `curl -gs --proxytunnel http://${name}:${site.port}`,
        byHand(`CONNECT ${name}:${site.port}`),
        byHand(`GET http://${name}:${site.port}/`),
      ]),
      `curl -sf ${hub.url}/healthz`,
    ];
    const everyWay = runs(`curl -s ${site.url}; ${proxied(`curl -s ${site.url}; curl -sp ${site.url}`)}`);
    let connectionsBefore = -1;
    const [devices, closed, open, closedAgain] = await textsOf(hub, [
      runs("ls /sys/class/net"),
      runs(routes.join("\n")),
      async () => {
        connectionsBefore = site.connections;
        await setEgress(hub.api, { privateHosts: [site.host] });
        return everyWay;
      },
      () => setEgress(hub.api, { privateHosts: [] }).then(() => everyWay),
    ]);

    expect([devices, connectionsBefore]).toEqual(["lo\n[Exit code 0]", 0]);
    expect(closed.match(/^HTTP.*/gm)).toEqual(Array(10).fill("HTTP/1.1 403 Forbidden"));
    expect(closed).toContain(`refused a connection to ${site.host}. It is a loopback, private or reserved address`);
    expect(closed).toContain(`refused a connection to ${new URL(hub.url).host}.`);
    expect(open).toBe(`hello\nhello\nhello\n[Hosts reached: ${site.host}]\n[Exit code 0]`);
    expect([closedAgain.includes("hello"), site.connections]).toEqual([false, 3]);
  });

  test("npm install, git clone and curl work through the proxy, and the log lists the hosts", async ({
    hub,
    dataDir,
  }) => {
    const [registry, git] = await Promise.all([serveRegistry(join(dataDir, "registry")), GitServer.start()]);
    onTestFinished(() => git.stop());
    git.isPublic = true;
    const { url } = git.create("acme/lib", { "README.md": "Cloned\n" });
    await setEgress(hub.api, { mode: "hosts", privateHosts: [registry.host, git.host] });

    const install = `npm install --silent --no-audit --cafile ca.pem --registry ${registry.url} greet`;
    const [, variables, ...results] = await textsOf(hub, [
      writes("ca.pem", registry.cert),
      runs("env | grep -i '^[a-z]*_proxy' | sed 's/:[0-9]*$//' | LC_ALL=C sort"),
      runs(proxied(`${install} && node node_modules/greet`)),
      runs(proxied(`git clone -q ${url} /tmp/lib && cat /tmp/lib/README.md`)),
      runs(proxied(`curl -sS --cacert ca.pem ${registry.url}/greet.tgz | tar xzO package/index.js`)),
    ]);
    expect(variables.match(/^\w+/gm).join(" ")).toBe("HTTPS_PROXY HTTP_PROXY NO_PROXY http_proxy https_proxy no_proxy");
    expect(results).toEqual([
      expect.stringContaining(`greetings\n[Hosts reached: ${registry.host}]\n[Exit code 0]`),
      `Cloned\n[Hosts reached: ${git.host}]\n[Exit code 0]`,
      `console.log('greetings')\n[Hosts reached: ${registry.host}]\n[Exit code 0]`,
    ]);
  });

  test("the agent is told why, even when the program says nothing", async ({ hub }) => {
    const [site, gone] = await Promise.all([serve(), serve()]);
    gone.server.close();
    const under =
      (policy, { url }) =>
      async () => {
        await setEgress(hub.api, policy);
        return runs(proxied(`curl -sp ${url}`));
      };
    expect(
      await textsOf(hub, [
        under({ mode: "hosts", hosts: [] }, site),
        under({ mode: "hosts", hosts: [site.host] }, site),
        under({ mode: "none", privateHosts: [site.host] }, site),
        under({ mode: "public", privateHosts: [gone.host] }, gone),
      ]),
    ).toEqual(
      [
        /^\[Cadre refused.*not on this project's list of hosts/,
        /^\[Cadre refused.*An admin can name it as a private host/,
        /^\[Cadre refused.*no network access/,
        /^\[Could not reach.*ECONNREFUSED/,
      ].map((words) => expect.stringMatching(words)),
    );
    expect(site.connections).toBe(0);
  });

  test("a change of policy applies to a running command's next connection", async ({ hub }) => {
    const site = await serve((_, response) => setEgress(hub.api, { mode: "none" }).then(() => response.end("hello\n")));
    await setEgress(hub.api, { privateHosts: [site.host] });
    const [result] = await textsOf(hub, [runs(proxied(`curl -sf ${site.url} ${site.url}`))]);
    expect([result, site.connections]).toEqual([expect.stringMatching(/^hello\n.*\n.*no network access/), 1]);
  });

  test("bytes arrive exactly, both ways and many at once, and no proxy header gets out", async ({ hub }) => {
    const file = randomBytes(5_000_000);
    const headers = new Set<string>();
    const site = await serve(async (request, response) => {
      for (const name of Object.keys(request.headers)) headers.add(name);
      if (request.method === "GET") response.write(file);
      response.end(request.method === "GET" ? undefined : `${hash("sha256", await buffer(request))}\n`);
    });
    await setEgress(hub.api, { privateHosts: [site.host] });
    const trip = `curl -sS $how ${site.url} | curl -sS $how -T - ${site.url}`;
    const [result] = await textsOf(hub, [
      runs(proxied(`for n in 1 2 3 4 5 6; do for how in -p --http1.1; do ${trip} & done; done; wait`)),
    ]);
    expect(result.split("\n").slice(0, -2)).toEqual(Array(12).fill(hash("sha256", file)));
    expect([...headers].filter((name) => name.startsWith("proxy"))).toEqual([]);
  });

  test("a download that is cut off fails, and one that is not read holds the server back", async ({ hub }) => {
    let sentBytes = 0;
    const site = await serve(async ({ url }, response) => {
      if (url === "/cut") return response.write("part", () => response.socket.resetAndDestroy());
      const chunk = Buffer.alloc(2 ** 16);
      for (; !response.destroyed; sentBytes += chunk.length) if (!response.write(chunk)) await once(response, "drain");
    });
    await setEgress(hub.api, { privateHosts: [site.host] });
    const [cut] = await textsOf(hub, [
      runs(proxied(`for how in -p --http1.1; do curl -sf $how ${site.url}/cut >/dev/null || echo failed; done`)),
      runs(proxied(`curl -sp ${site.url} | sleep 2 & curl -s ${site.url} | sleep 2; wait`)),
    ]);
    expect(cut).toMatch(/^failed\nfailed\n/);
    // The kernel's buffers on the way hold this much. Unchecked, two seconds would move several hundred megabytes.
    expect(sentBytes).toBeGreaterThan(2 ** 20);
    expect(sentBytes).toBeLessThan(50 * 2 ** 20);
    await expect.poll(() => new Promise((done) => site.server.getConnections((_, count) => done(count)))).toBe(0);
  });

  test("connections past the limit wait their turn", async ({ hub }) => {
    const held = [];
    let [served, mostAtOnce] = [0, 0];
    const site = await serve((_, response) => {
      mostAtOnce = Math.max(mostAtOnce, held.push(response));
      if (served + held.length < egressLimits.connections) return;
      // A moment's more, in which any that got past the limit would arrive.
      setTimeout(() => (served += held.splice(0).map((waiting) => waiting.end("x")).length), 200);
    });
    await setEgress(hub.api, { privateHosts: [site.host] });
    const [result] = await textsOf(hub, [
      runs(proxied(`curl -s -Z --parallel-immediate --parallel-max 200 '${site.url}/[1-200]' 2>/dev/null | wc -c`)),
    ]);
    expect([result.split("\n")[0], mostAtOnce]).toEqual(["200", egressLimits.connections]);
  });

  test("thousands of connections that end, break or are refused do not wear the sandbox out", async ({ hub }) => {
    const site = await serve(({ url }, response) => {
      if (url.startsWith("/cut")) response.socket.resetAndDestroy();
      else response.setHeader("connection", "close").end("x");
    });
    const closed = await serve();
    await setEgress(hub.api, { privateHosts: [site.host] });
    const many = (how: string, url: string) =>
      runs(proxied(`curl -sf -Z --parallel-immediate ${how} '${url}[1-2000]' 2>/dev/null | wc -c`));
    const results = await textsOf(hub, [
      many("-p", `${site.url}/cut`),
      many("-p", `${closed.url}/`),
      many("-p", `${site.url}/`),
      many("", `${site.url}/`),
    ]);
    expect(results.map((text) => text.split("\n")[0])).toEqual(["0", "0", "2000", "2000"]);
  });

  test("the set-up command and the check have egress, and a refusal of the first is explained", async ({ hub }) => {
    const asked: string[] = [];
    const site = await serve(({ url }, response) => response.end(String(asked.push(url))));
    const fetches = (path: string) => proxied(`curl -sf ${site.url}${path}`);
    await setPolicy(hub.api, { setup: fetches("/setup"), check: fetches("/check") });
    hub.model.script("captain", [runs("true")]);
    await fileTask(hub.api);
    const { note } = await taskWhen(hub.api, "WEB-1", ({ note }) => note?.includes("set-up command failed"));
    expect(note).toContain(`Cadre refused a connection to ${site.host}`);

    await setEgress(hub.api, { privateHosts: [site.host] });
    await resultsOfRun(hub, [writes("a", "1")]);
    expect(new Set(asked)).toEqual(new Set(["/setup", "/check"]));
  });

  test("a command in chat has no proxy, and cannot use the runner's by finding its port", async ({ hub }) => {
    const site = await serve();
    await setEgress(hub.api, { privateHosts: [site.host] });
    const port = `$((16#$(awk '$4 == "0A" { print substr($2, 10) }' /proc/net/tcp)))`;
    const command = `env | grep -ci _proxy; curl -s ${site.url}; curl -s -x 127.0.0.1:${port} ${site.url}`;
    hub.model.script("ceo", [runs(command, { project: "WEB" }), says("Done.")]);
    const chat = await hub.openChat();
    await chat.ask("Look");
    expect([chat.results()[0].text, site.connections]).toEqual([
      "0\nCommands here have no network access.\n[Exit code 0]",
      0,
    ]);
  });
});
