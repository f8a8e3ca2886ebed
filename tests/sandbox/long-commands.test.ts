import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, onTestFinished } from "vitest";
import { test as base, hasDocker } from "../support/fixtures.ts";
import { callsTool, says } from "../support/model/replies.ts";
import { docker } from "../support/parts.ts";
import {
  containersOf,
  createProject,
  fileTask,
  finishes,
  openRun,
  resultsOfRun,
  runs,
  taskReaches,
  writes,
} from "../support/work.ts";

const test = base.extend({
  start: async ({ launch }, use) =>
    use(async (env = {}, engine = "docker") => {
      const hub = await launch({ engine, env });
      await createProject(hub.api);
      return hub;
    }),
});

const textsOf = async (hub, replies) => (await resultsOfRun(hub, replies)).map(({ text }) => text);
const matching = (...all: (RegExp | string)[]) =>
  all.map((words) => (typeof words === "string" ? words : expect.stringMatching(words)));
const starts = (name: string, command: string, more = {}) =>
  callsTool("start_process", { name, command: `echo up; ${command}`, waitFor: "up", ...more });
const reads = (name: string, more = {}) => callsTool("read_process", { name, ...more });
const stops = (name: string) => callsTool("stop_process", { name });
const countsSleepers = runs("cat /proc/[0-9]*/comm 2>/dev/null | grep -c sleep || true");
const escapes = "(trap '' TERM; env -i setsid sh -c '(sleep 600 &) &' &)";

test("the built-in engine says what it cannot do", async ({ start }) => {
  expect(await textsOf(await start({}, "builtin"), [starts("dev", "sleep 5"), runs("npm install")])).toEqual(
    matching(/cannot run a process in the background.*Docker/, /built-in engine. It has no network/),
  );
});

test("chat is not offered background processes", async ({ start }) => {
  const hub = await start({}, "builtin");
  hub.model.script("ceo", [({ tools }) => says(`${tools.includes("run_command")} ${tools.includes("start_process")}`)]);
  const chat = await hub.openChat();
  await chat.ask("Hello");
  expect(chat.replies()).toEqual([["complete", "true false"]]);
});

for (const engine of hasDocker ? ["builtin", "docker"] : ["builtin"]) {
  test(`a command that fills its workspace loses only that step, on ${engine}`, async ({ start }) => {
    const hub = await start({ CADRE_SANDBOX_DISK_GIB: "0.02" }, engine);
    const fill = "seq 1 90000 > 0; for n in $(seq 400); do cp 0 $n; done; sleep 600";
    expect((await textsOf(hub, [writes("a", "kept"), runs(fill), runs("ls; cat a")])).slice(1)).toEqual(
      matching(/ended for filling its 20 MiB of disk/, "a\nkept\n[Exit code 0]"),
    );
  });
}

describe.runIf(hasDocker)("long commands on docker", () => {
  test("a dev server is started, used, read and stopped", async ({ start }) => {
    const server = `node -e 'http.createServer((q, r) => { console.log("GET", q.url); r.end("page") }).listen(3000, () => console.log("ready"))'`;
    const fetches = runs("curl -s localhost:3000/home");
    expect(
      await textsOf(await start(), [
        callsTool("start_process", { name: "dev", command: server, waitFor: "ready" }),
        fetches,
        reads("dev", { waitFor: "GET" }),
        reads("dev", { waitFor: "never", waitSeconds: 0.1 }),
        stops("dev"),
        fetches,
        reads("dev"),
      ]),
    ).toEqual([
      "ready\n[dev is running]",
      "page\n[Exit code 0]",
      "GET /home\n[dev is running]",
      "[dev is running, and has not printed “never”]",
      "[dev has stopped]",
      "[Exit code 7]",
      "No process is called dev. Running: none.",
    ]);
  });

  test("a background process tells how it ended, and what it wrote is saved", async ({ start }) => {
    const results = await resultsOfRun(await start(), [
      reads("early"),
      callsTool("start_process", { name: "bad", command: "echo 1 > made; echo oops; exit 3" }),
      starts("late", `${escapes}; sleep 600`, { timeoutSeconds: 1 }),
      reads("late", { waitSeconds: 15 }),
      countsSleepers,
    ]);
    expect(results.map(({ text }) => text)).toEqual(
      matching(/^No process is called early/, "oops\n[Exit code 3]", /^up/, /Timed out after 1 s/, "0\n[Exit code 0]"),
    );
    expect(results[1]).toMatchObject({ commit: expect.any(String), tool: { outcome: "error" } });
  });

  test("names are unique, the number is limited, and a flood keeps only its end", async ({ start }) => {
    const others = [1, 2, 3, 4, 5, 6, 7].map((index) => starts(`p${index}`, "sleep 600"));
    const [flood, twice, ...rest] = await textsOf(await start(), [
      starts("loud", "yes | head -c 30000000; echo the end; sleep 600", { waitFor: "the end" }),
      starts("loud", "true"),
      ...others,
      starts("ninth", "true"),
    ]);
    expect([flood, twice, rest.at(-1)]).toEqual(
      matching(/^\[… \d+ characters not kept.*the end\n\[loud is running\]$/s, /already running/, /At most 8/),
    );
  });

  test("a time-out and stop_process end what left by double fork, setsid and env -i, and nothing else", async ({
    start,
  }) => {
    const results = await textsOf(await start(), [
      starts("daemon", escapes),
      runs(`${escapes}; sleep 600`, { timeoutSeconds: 1 }),
      countsSleepers,
      stops("daemon"),
      countsSleepers,
    ]);
    expect(results.slice(1)).toEqual(matching(/Timed out/, /^1\n/, "[daemon has stopped]", /^0\n/));
  });

  test("background processes end with the turn, at Stop too", async ({ start, dataDir }) => {
    const hub = await start();
    const waits = reads("dev", { waitSeconds: 600 });
    hub.model.script("captain", [starts("dev", `${escapes}; sleep 600`), waits, countsSleepers, waits, finishes()]);
    await fileTask(hub.api);
    const run = await openRun(hub.api, "WEB-1");
    await run.until(() => run.entries.some(({ tool }) => tool?.name === "read_process"));
    const containers = containersOf(dataDir);
    await run.stop();
    await taskReaches(hub.api, "WEB-1", "paused");
    await run.ask("Carry on.");
    expect(
      run
        .results()
        .slice(1, 4)
        .map(({ text }) => text),
    ).toEqual(matching(/^Interrupted/, /^0\n/, /^No process is called dev/));
    expect(containersOf(dataDir)).toEqual(containers);
  });

  test("flood after flood leaves nothing behind in the hub's memory", async ({ start }) => {
    setFlagsFromString("--expose-gc");
    const collectGarbage = runInNewContext("gc");
    const held: number[] = [];
    const floods = () => {
      // Buffers are freed by the second collection.
      for (const _ of [1, 2]) collectGarbage();
      const { heapUsed, external } = process.memoryUsage();
      held.push(heapUsed + external);
      return runs("yes | head -c 30000000");
    };
    await resultsOfRun(await start(), Array(7).fill(floods));
    // Each flood brings 10 MiB.
    expect(held.at(-1) - held[1]).toBeLessThan(10 * 2 ** 20);
  });

  test("a fork bomb is ended by itself, and the dev server beside it lives", async ({ start }) => {
    const results = await textsOf(await start(), [
      starts("dev", "sleep 600"),
      runs("bomb() { bomb | bomb & }; bomb 2>/dev/null; tail -f /dev/null"),
      runs("echo fine"),
      reads("dev"),
    ]);
    expect(results.slice(1)).toEqual(
      matching(/limit of processes \(512\), so this command was ended/, "fine\n[Exit code 0]", "[dev is running]"),
    );
  });

  test("running out of memory is a plain result that gives the limit, and the run goes on", async ({ start }) => {
    const hub = await start();
    await hub.api.patch("/api/projects/WEB/sandbox", { memoryMiB: 256 });
    const hog = "node -e 'Buffer.alloc(512 * 2 ** 20, 1)'";
    const ranOut = /\[Out of memory: the sandbox has 256 MiB/;
    expect(await textsOf(hub, [runs(hog), starts("hog", hog, { waitFor: "never" }), runs("echo fine")])).toEqual(
      matching(ranOut, ranOut, "fine\n[Exit code 0]"),
    );
  });

  test("a container that is killed between steps is told of, with its background process", async ({
    start,
    dataDir,
  }) => {
    const results = await textsOf(await start(), [
      writes("a", "kept"),
      starts("dev", "sleep 600"),
      () => {
        docker("kill", ...containersOf(dataDir));
        return reads("dev");
      },
      runs("cat a"),
    ]);
    expect(results.slice(2)).toEqual(matching(/ended unexpectedly.*background process/, "kept\n[Exit code 0]"));
  });

  test("an engine that goes away and comes back costs one step", async ({ start, dataDir }) => {
    const path = join(dataDir, "engine.sock");
    const engine = await inFrontOfDocker(path);
    const hub = await start({ DOCKER_HOST: `unix://${path}` });
    hub.model.script("captain", [writes("a", "kept"), runs("echo lost | tee a; sleep 600"), runs("cat a"), finishes()]);
    await fileTask(hub.api);
    const run = await openRun(hub.api, "WEB-1");
    await run.until(() => run.streamed("output") === "lost\n");
    engine.stop();
    await run.until(() => run.of("turn").some(({ turn }) => turn.activity?.includes("engine to come back")));
    await engine.start();

    await taskReaches(hub.api, "WEB-1", "done");
    await run.until(() => run.results()[2]);
    expect(
      run
        .results()
        .slice(1, 3)
        .map(({ text }) => text),
    ).toEqual(matching(/ended unexpectedly/, "kept\n[Exit code 0]"));
  });
});

/** A socket that leads to the tests' engine, and can vanish as a restarting engine's does. */
async function inFrontOfDocker(path: string) {
  const real = process.env.DOCKER_HOST?.replace("unix://", "") ?? "/var/run/docker.sock";
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: real, allowHalfOpen: true });
    for (const socket of [client, engine]) sockets.add(socket.on("error", () => {}));
    client.pipe(engine).pipe(client);
  });
  const start = () => once(server.listen(path), "listening");
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(stop);
  await start();
  return { start, stop };
}
