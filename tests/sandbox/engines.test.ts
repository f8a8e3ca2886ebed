import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { hasDocker, test } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";
import { docker } from "../support/parts.ts";
import { startRegistry } from "../support/registry.ts";
import { createProject, fileTask, finishes, openRun, resultsOfRun, runs, taskReaches } from "../support/work.ts";

const unset = { CADRE_SANDBOX: "" };

test("with Docker stopped at first run, the built-in engine stands in and a person is asked", async ({ launch }) => {
  const hub = await launch({ env: unset });
  expect(await hub.api.get("/api/sandbox")).toMatchObject({
    engine: "builtin",
    undecided: true,
    docker: { state: "stopped" },
  });
  await expect(hub.api.put("/api/sandbox", { engine: "docker" })).rejects.toThrow(
    /503.*Docker is not running. Start it/,
  );
  await hub.api.put("/api/sandbox", { engine: "builtin" });
  expect(await (await launch({ env: unset })).api.get("/api/sandbox")).toMatchObject({
    engine: "builtin",
    undecided: false,
  });
});

describe.runIf(hasDocker)("with Docker", () => {
  test("it is chosen at first run, and after that only a person changes it", async ({ launch }) => {
    const hub = await launch({ engine: "docker", env: unset });
    expect(await hub.api.get("/api/sandbox")).toMatchObject({
      engine: "docker",
      undecided: false,
      fixed: false,
      image: { state: "ready" },
    });
    await createProject(hub.api);
    expect((await resultsOfRun(hub, [runs("node -p 6*7")]))[0].text).toBe("42\n[Exit code 0]");

    await hub.api.put("/api/sandbox", { engine: "builtin" });
    expect((await resultsOfRun(hub, [runs("node -p 6*7")]))[0].text).toContain("Exit code 127");
    expect(hub.model.requests.at(-1).system).toContain("engine: Built-in");
    expect((await (await launch({ engine: "docker", env: unset })).api.get("/api/sandbox")).engine).toBe("builtin");
  });

  test.runIf(process.env.DOCKER_HOST?.startsWith("unix://"))(
    "a stopped engine is named where the person is looking, and work goes on once it is started",
    async ({ launch, dataDir, onTestFinished }) => {
      const socket = join(dataDir, "docker.sock");
      const hub = await launch({ engine: "docker", env: { DOCKER_HOST: `unix://${socket}` } });
      await createProject(hub.api);
      hub.model.script("ceo", [runs("ls"), says("Still here.")]);
      hub.model.script("captain", [runs("ls"), runs("ls"), finishes()]);
      const chat = await hub.openChat();
      expect([await chat.ask("Run ls"), await chat.ask("hi")]).toEqual(["failed", "done"]);
      expect(chat.notices()).toEqual([expect.stringMatching(/^Docker is not running. Start it/)]);
      await fileTask(hub.api);
      expect((await taskReaches(hub.api, "WEB-1", "blocked")).note).toMatch(/^Docker is not running/);

      // The real engine appears at that socket.
      const relay = createServer((from) =>
        from
          .on("error", () => {})
          .pipe(connect(process.env.DOCKER_HOST.slice(7)).on("error", () => {}))
          .pipe(from),
      );
      await once(relay.listen(socket), "listening");
      onTestFinished(() => void relay.close());
      await (await openRun(hub.api, "WEB-1")).send("Carry on.");
      await taskReaches(hub.api, "WEB-1", "done");
    },
  );

  test("an image that cannot be had is named, with the remedy", async ({ launch, dataDir, onTestFinished }) => {
    const registry = await startRegistry(dataDir);
    onTestFinished(registry.stop);
    const hub = await launch({ engine: "docker", env: { CADRE_SANDBOX_IMAGE: `${registry.host}/missing:1` } });
    hub.model.script("ceo", [runs("ls")]);
    const chat = await hub.openChat();
    await chat.ask("Run ls");
    expect(chat.notices()).toEqual([
      expect.stringMatching(/missing:1 is missing and could not be downloaded.*CADRE_SANDBOX_IMAGE/),
    ]);
    expect((await hub.api.get("/api/sandbox")).image.state).toBe("failed");
  });

  // Docker Desktop's engine has a loopback of its own, and cannot reach the registry.
  test.runIf(process.platform === "linux")(
    "a missing image is pulled with progress, and one without Node is explained",
    async ({ launch, dataDir, onTestFinished }) => {
      const registry = await startRegistry(dataDir);
      const image = `${registry.host}/empty:1`;
      onTestFinished(() => {
        registry.stop();
        docker("rmi", "--force", image);
      });
      const hub = await launch({ engine: "docker", env: { CADRE_SANDBOX_IMAGE: image } });
      hub.model.script("ceo", [runs("ls")]);
      const chat = await hub.openChat();
      await chat.ask("Run ls");

      const percents = chat
        .of("turn")
        .flatMap(({ turn }) => /image \((\d+)%/.exec(turn.activity ?? "")?.[1] ?? [])
        .map(Number);
      expect(percents.filter((percent) => percent > 0 && percent < 99).length).toBeGreaterThan(1);
      expect((await hub.api.get("/api/sandbox")).image.state).toBe("ready");
      expect(chat.notices()).toEqual([expect.stringContaining("Its image needs Node")]);
    },
  );
});
