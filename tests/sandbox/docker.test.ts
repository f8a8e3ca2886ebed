import { once } from "node:events";
import { describe, expect } from "vitest";
import { guardedDialler } from "../../src/connections/dialler.ts";
import { shipped } from "../../src/paths.ts";
import { connectDocker } from "../../src/sandbox/docker-client.ts";
import { dockerEngine } from "../../src/sandbox/docker-engine.ts";
import { DockerImage } from "../../src/sandbox/docker-image.ts";
import { Egress } from "../../src/sandbox/egress.ts";
import { Sandbox } from "../../src/sandbox/sandbox.ts";
import { test as base, hasDocker } from "../support/fixtures.ts";
import { callsTool } from "../support/model/replies.ts";
import { docker, sandboxImage } from "../support/parts.ts";
import {
  containersOf,
  createProject,
  fileTask,
  finishes,
  openRun,
  readFile,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";
import { proxied, serve } from "./servers.ts";

const test = base.extend({
  hub: async ({ launch }, use) => {
    const hub = await launch({ engine: "docker" });
    await createProject(hub.api);
    await use(hub);
  },

  /** A sandbox with limits small enough to reach quickly. */
  smallSandbox: async ({ dataDir: _ }, use) => {
    const client = await connectDocker(process.env.DOCKER_HOST);
    const id = crypto.randomUUID();
    const image = new DockerImage(client, sandboxImage, () => {});
    const engine = dockerEngine({
      docker: client,
      image,
      installation: id,
      runnersDir: shipped.runners,
      limits: { memoryBytes: 128 * 2 ** 20, processes: 128 },
    });
    const sandbox = await Sandbox.start(engine, { id, signal: new AbortController().signal, onProgress() {} });
    await use(sandbox);
    await sandbox.close();
  },

  inSmallSandbox: async ({ smallSandbox: sandbox }, use) => {
    await use(async (body) => {
      let output = "";
      const end = await sandbox.call(
        "command",
        { timeoutMs: 20_000 },
        { body, read: (stream) => stream.on("data", (data) => (output += data)) },
      );
      return { ...end, output };
    });
  },
});

const sleepers = "cat /proc/[0-9]*/comm | grep -c sleep";
const stubborn = "(trap '' TERM; sleep 600) & setsid sleep 600 & echo started; sleep 600";

describe.runIf(hasDocker)("docker", () => {
  test("a container is hardened, and is gone when the hub stops", async ({ hub, dataDir }) => {
    const [inside] = await resultsOfRun(hub, [
      runs("id -u; grep -E 'CapBnd|NoNewPrivs' /proc/self/status | cut -f2; ls /sys/class/net; find . -perm -o+w"),
    ]);
    expect(inside.text).toBe("1000\n0000000000000000\n1\nlo\n[Exit code 0]");
    const [{ HostConfig, Mounts }] = JSON.parse(docker("inspect", ...containersOf(dataDir)));
    expect([HostConfig, Mounts]).toMatchObject([
      { Init: true, Memory: 2 ** 31, PidsLimit: 512, NetworkMode: "none", LogConfig: { Type: "none" } },
      [],
    ]);
    expect(HostConfig.NanoCpus).toBeGreaterThan(0);

    await hub.stop();
    await expect.poll(() => containersOf(dataDir), { timeout: 10_000 }).toEqual([]);
  });

  test("output is live, and Stop ends the whole tree", async ({ hub }) => {
    hub.model.script("captain", [runs(stubborn), runs(sleepers), finishes()]);
    await fileTask(hub.api);
    const run = await openRun(hub.api, "WEB-1");
    await run.until(() => run.streamed("output") === "started\n");
    await run.stop();
    await taskReaches(hub.api, "WEB-1", "paused");
    await run.ask("Carry on.");
    expect(run.results()[1].text).toMatch(/^0\n/);
  });

  test("a time-out ends children that ignore SIGTERM or left the group, and spares an earlier command's", async ({
    hub,
  }) => {
    const results = await resultsOfRun(hub, [
      runs("sleep 600 &"),
      runs(stubborn, { timeoutSeconds: 1 }),
      runs(sleepers),
    ]);
    expect(results.map(({ text }) => text)).toEqual([
      "[Exit code 0]",
      expect.stringMatching(/^started\n\[Timed out/),
      "1\n[Exit code 0]",
    ]);
    expect((await resultsOfRun(hub, [runs(sleepers)]))[0].text).toMatch(/^0\n/);
  });

  test("300 commands that each leave an orphan all succeed under 128 processes, and no zombie remains", async ({
    inSmallSandbox,
  }) => {
    for (let count = 0; count < 300; count++)
      expect((await inSmallSandbox("(sleep 0.01 >/dev/null 2>&1 &)")).exitCode).toBe(0);
    expect((await inSmallSandbox("sleep 0.2; cat /proc/[0-9]*/status | grep -c zombie")).output).toBe("0\n");
  });

  test("running out of memory is told as such, and the next command works", async ({ inSmallSandbox }) => {
    expect(await inSmallSandbox("node -e 'Buffer.alloc(512 * 2 ** 20, 1)'")).toMatchObject({
      ending: "out_of_memory",
      exitCode: 137,
    });
    expect(await inSmallSandbox("echo fine")).toEqual({ ending: "exited", exitCode: 0, output: "fine\n" });
  });

  test("output that comes in bursts arrives byte for byte, every time", async ({ inSmallSandbox }) => {
    const expected = Array.from({ length: 40_000 }, (_, index) => `${index + 1} x\n`).join("");
    for (let count = 0; count < 25; count++)
      expect((await inSmallSandbox("seq 1 40000 | sed 's/$/ x/'")).output === expected).toBe(true);
  });

  test("a flood of output is capped, keeping its end", async ({ inSmallSandbox }) => {
    const { output, exitCode } = await inSmallSandbox("yes | head -c 50000000; echo the end");
    expect([exitCode, output.length <= 10 * 2 ** 20, output.slice(-8)]).toEqual([0, true, "the end\n"]);
  });

  test("a container that dies is a plain result, and the run goes on in a new one from its checkpoint", async ({
    hub,
  }) => {
    const results = await resultsOfRun(hub, [
      writes("a", "kept"),
      runs("echo lost > a; kill -9 $PPID; sleep 5"),
      runs("cat a"),
    ]);
    expect(results.slice(1).map(({ text }) => text)).toEqual([
      expect.stringContaining("ended unexpectedly"),
      "kept\n[Exit code 0]",
    ]);
  });

  test("a container whose channel carries garbage is given up at once", async ({ inSmallSandbox }) => {
    await expect(inSmallSandbox("yes garbage > /proc/$PPID/fd/1; sleep 600")).rejects.toThrow("ended unexpectedly");
  });

  test("the agent's own use of git is undisturbed, and cannot disturb checkpoints", async ({ hub }) => {
    const results = await resultsOfRun(hub, [
      runs("echo 1 > committed; git add .; git commit -qm mine; echo 1 > staged; git add staged; echo 1 > untracked"),
      runs("git branch --show-current; git status --short; git log -1 --format=%s"),
      runs(
        "git checkout -qb other; rm -rf .git; printf '#!/bin/sh' > run; chmod +x run; ln -s run link; touch $'bad\\xff'",
      ),
    ]);
    expect(results[1].text).toBe("task/WEB-1\nA  staged\n?? untracked\nmine\n[Exit code 0]");
    const [next] = await resultsOfRun(hub, [runs("ls -bF; git status --short")]);
    expect(next.text).toBe("bad\\377\ncommitted\nlink@\nrun*\nstaged\nuntracked\n[Exit code 0]");
  });

  test("a file past the limit of a checkpoint is left out by name, and the task cannot finish until it is mended", async ({
    hub,
  }) => {
    const results = await resultsOfRun(hub, [
      runs("echo 1 > small; truncate -s 201M big.bin"),
      finishes(),
      runs("rm big.bin"),
    ]);
    expect(await readFile(hub.api, "small", results[0].commit)).toBe("1\n");
    expect(results.slice(0, 2).map(({ text }) => text)).toEqual(
      Array(2).fill(expect.stringMatching(/NOT saved.*limit of 200 MiB.*big.bin/)),
    );
    expect(await readFile(hub.api, "small")).toBe("1\n");
  });

  test("a folder that becomes a link is kept, and a link reads as its target before any command has run", async ({
    hub,
  }) => {
    await resultsOfRun(hub, [
      writes("assets/a", "real"),
      runs("mv assets public; ln -s public assets; ln -s public/a alias"),
    ]);
    const results = await resultsOfRun(hub, [
      callsTool("read_file", { path: "alias" }),
      runs("echo 1 > b; git add b; git diff main --name-only"),
    ]);
    expect(results.map(({ text }) => text)).toEqual(["real", "b\n[Exit code 0]"]);
  });

  test("nothing but the runner's own name matches a search for processes", async ({ inSmallSandbox }) => {
    expect((await inSmallSandbox("cat /proc/1/cmdline /proc/$PPID/cmdline")).output).not.toMatch(/node|http|test|npm/);
  });

  test("background processes that use up the limit are ended, so that the next command can run", async ({
    inSmallSandbox,
  }) => {
    await inSmallSandbox(
      `node -e 'setInterval(() => { try { child_process.spawn("sleep", ["600"], { stdio: "ignore" }).on("error", () => {}) } catch {} }, 1)' >/dev/null 2>&1 &`,
    );
    await expect
      .poll(async () => (await inSmallSandbox("echo fine")).output, { timeout: 20_000, interval: 500 })
      .toMatch(/limit of processes.*\nfine\n$/);
  });

  test("a proxy left from a claim with egress is cut, and does not serve a later one without it", async ({
    smallSandbox,
    inSmallSandbox,
  }) => {
    const site = await serve(({ url }, response) => url === "/held" || response.end("hello"));
    const policy = async () => ({ mode: "public", hosts: [], privateHosts: [site.host] });
    const egress = new Egress(smallSandbox, guardedDialler({ allowPrivate: [] }), policy);
    await egress.forwardLoopback();
    expect((await inSmallSandbox(`echo $http_proxy > /tmp/proxy; curl -s ${site.url}`)).output).toBe("hello");
    const [[{ socket }]] = await Promise.all([
      once(site.server, "request"),
      inSmallSandbox(proxied(`curl -sp ${site.url}/held &`)),
    ]);

    egress.close();
    await new Promise((resolve) => socket.once("close", resolve));
    const { output } = await inSmallSandbox(
      `echo $http_proxy; curl -s ${site.url}; curl -sx $(</tmp/proxy) ${site.url}`,
    );
    expect([output, site.connections]).toEqual(["\nCommands here have no network access.\n", 2]);
  });

  test("a link from a container does not let the built-in engine out of its workspace", async ({
    hub,
    launch,
    dataDir,
  }) => {
    await resultsOfRun(hub, [runs(`ln -s ${dataDir} out; ln -s ${dataDir}/new dangling`)]);
    const results = await resultsOfRun(await launch({ engine: "builtin" }), [
      runs("ls out/"),
      callsTool("read_file", { path: "out/vault.key" }),
      writes("out/new", "1"),
      writes("dangling", "1"),
    ]);
    expect(results.map(({ tool }) => tool.outcome)).toEqual(["error", "error", "error", "error"]);
  });
});
