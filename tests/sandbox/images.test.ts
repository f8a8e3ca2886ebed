import { describe, expect } from "vitest";
import { startAptRepository } from "../support/apt-repository.ts";
import { test as base, hasDocker } from "../support/fixtures.ts";
import { says } from "../support/model/replies.ts";
import { docker } from "../support/parts.ts";
import { startRegistry } from "../support/registry.ts";
import { openThread } from "../support/threads.ts";
import {
  blocks,
  containersOf,
  createProject,
  fileTask,
  finishes,
  openRun,
  resultsOfRun,
  runs,
  setPolicy,
  taskReaches,
  writes,
} from "../support/work.ts";
import { busyTask, listing, openStream, soon } from "./pool-fixtures.ts";

const path = "/api/projects/WEB/sandbox";

const test = base.extend({
  // It comes first so that it goes last, when no image is built on its own any more.
  apt: async ({ dataDir: _ }, use) => {
    const apt = await startAptRepository(["loaf", "bun"]);
    await use(apt);
    apt.stop();
  },

  hub: async ({ launch }, use) => {
    const hub = await launch({ engine: "docker" });
    await createProject(hub.api);
    await use(hub);
  },
});

async function endAll({ api }) {
  for (const { id } of (await listing(api)).items) await api.call("DELETE", `/api/sandboxes/${id}`);
}

/** What a command prints in a new task, in a new sandbox. */
async function cold(hub, command: string) {
  await endAll(hub);
  return (await resultsOfRun(hub, [runs(command)]))[0].text.split("\n[Exit code 0]")[0];
}

const buildOf = async ({ api }) => (await api.get(path)).build;

describe.runIf(hasDocker)("a project's limits and image", { timeout: 60_000 }, () => {
  test("its limits hold in its containers, and out of memory names its own", async ({ hub, dataDir }) => {
    await expect(hub.api.patch(path, { memoryMiB: 512 * 1024 })).rejects.toThrow(/400.*memoryMiB: Docker has only/);
    await resultsOfRun(hub, [runs("true")]);
    await hub.api.patch(path, { memoryMiB: 256, cpus: 0.75, processes: 100 });
    const [result] = await resultsOfRun(hub, [runs("node -e 'Buffer.alloc(512 * 2 ** 20, 1)'")]);
    expect(result.text).toContain("Out of memory: the sandbox has 256 MiB");

    await soon(() => containersOf(dataDir)).toHaveLength(1);
    const [{ HostConfig }] = JSON.parse(docker("inspect", ...containersOf(dataDir)));
    expect(HostConfig).toMatchObject({ Memory: 2 ** 28, NanoCpus: 0.75e9, PidsLimit: 100 });
    const { items, pool } = await listing(hub.api);
    expect([items[0].memoryLimitBytes, pool.countedBytes]).toEqual([2 ** 28, 2 ** 27]);
    expect(items[0].memoryBytes).toSatisfy((bytes) => bytes > 2 ** 20 && bytes < 2 ** 28);
  });

  test("work under way keeps its sandbox through a change, and nothing else gets it", async ({ hub }) => {
    const task = await busyTask(hub, "WEB-1", { next: [runs("echo still here")] });
    await task.started();
    await hub.api.patch(path, { processes: 100 });
    task.finish();
    await task.run.until(() => task.run.results()[1]);
    expect(task.run.results()[1].text).toMatch(/^still here/);
    await soon(async () => (await listing(hub.api)).items).toEqual([]);
  });

  test("an image that cannot be had is named in the settings", async ({ hub, dataDir, onTestFinished }) => {
    const registry = await startRegistry(dataDir);
    onTestFinished(registry.stop);
    await hub.api.patch(path, { image: `${registry.host}/missing:1` });
    await soon(() => buildOf(hub)).toEqual({
      state: "failed",
      detail: expect.stringMatching(/missing:1 is missing.*the project's settings/),
    });
  });
});

describe.runIf(hasDocker)("system packages", { timeout: 90_000 }, () => {
  test("they are installed once, through the proxy, and outlive sandboxes and the hub", async ({
    apt,
    hub,
    launch,
  }) => {
    await hub.api.put("/api/projects/WEB/egress", { privateHosts: [apt.host] });
    await hub.api.patch(path, { image: apt.image, packages: ["loaf"] });
    const confined = "loaf; id -u; grep CapBnd /proc/self/status | cut -f2; ls /sys/class/net";
    expect(await cold(hub, confined)).toBe("I am loaf\n1000\n0000000000000000\nlo");
    expect((await buildOf(hub)).state).toBe("ready");
    const [first] = hub.images();

    const again = await launch({ engine: "docker" });
    expect([await cold(again, "loaf"), apt.downloads]).toEqual(["I am loaf", ["loaf"]]);

    await again.api.patch(path, { packages: ["bun"] });
    expect(await cold(again, "bun; command -v loaf || true")).toBe("I am bun");
    await soon(hub.images).toEqual([expect.not.stringMatching(first)]);

    await again.api.delete("/api/projects/WEB");
    await soon(async () => (await again.api.call("DELETE", "/api/trash/WEB")).status).toBe(204);
    await soon(hub.images).toEqual([]);
    await soon(() => again.store.read.sandboxSettings.count()).toBe(0);
  });

  test("they obey the project's network policy, and a failure says why and can be tried again", async ({
    apt,
    hub,
  }) => {
    await hub.api.patch(path, { image: apt.image, packages: ["loaf"] });
    await soon(async () => (await buildOf(hub)).state).toBe("failed");
    if (process.platform === "linux")
      expect((await buildOf(hub)).detail).toContain(`Cadre refused a connection to ${apt.host}`);
    expect([apt.downloads, hub.images()]).toEqual([[], []]);

    await hub.api.put("/api/projects/WEB/egress", { privateHosts: [apt.host] });
    await hub.api.post(`${path}/rebuild`);
    await soon(async () => (await buildOf(hub)).state).toBe("ready");

    await hub.api.patch(path, { packages: ["no-such-thing"] });
    hub.model.script("captain", [runs("true")]);
    await fileTask(hub.api);
    expect((await taskReaches(hub.api, "WEB-1", "blocked")).note).toMatch(
      /system packages could not be installed.*Unable to locate package no-such-thing/s,
    );
  });

  test("an installation shows as a sandbox that is starting, and ends with it", async ({ apt, hub, dataDir }) => {
    const asked = apt.hang();
    await hub.api.put("/api/projects/WEB/egress", { privateHosts: [apt.host] });
    await hub.api.patch(path, { image: apt.image, packages: ["loaf"] });
    await asked;
    expect([(await buildOf(hub)).state, (await listing(hub.api)).items]).toMatchObject([
      "building",
      [{ state: "starting" }],
    ]);
    await endAll(hub);
    await soon(async () => [(await buildOf(hub)).state, containersOf(dataDir)]).toEqual(["missing", []]);
    expect((await hub.api.get("/api/usage")).containerSeconds).toBeGreaterThan(0);
  });
});

describe.runIf(hasDocker)("the set-up command's result", { timeout: 90_000 }, () => {
  const setup = "mkdir -p node_modules; echo $RANDOM$RANDOM $(cat package.json) > node_modules/stamp";
  const stamp = (hub) => cold(hub, "cat node_modules/stamp");

  test("it is cached until the command, a manifest or a script that it names changes, or an admin says", async ({
    hub,
  }) => {
    await resultsOfRun(hub, [writes("package.json", "one"), writes("old", "1"), writes("bin/prepare.sh", "true")]);
    await setPolicy(hub.api, { setup });
    const seen = [await stamp(hub)];
    expect((await buildOf(hub)).setupCachedAt).toBeDefined();
    await resultsOfRun(hub, [runs("mv old new")]);
    expect(await cold(hub, "cat node_modules/stamp; echo *; git status --short -uno")).toBe(
      `${seen[0]}\nbin new node_modules package.json`,
    );

    for (const change of [
      () => resultsOfRun(hub, [writes("package.json", "two")]),
      () => setPolicy(hub.api, { setup: `sh bin/prepare.sh; ${setup}` }),
      () => resultsOfRun(hub, [writes("bin/prepare.sh", ": changed")]),
      () => hub.api.post(`${path}/rebuild`),
    ]) {
      await change();
      const fresh = await stamp(hub);
      expect(seen).not.toContain(fresh);
      seen.push(fresh);
    }
    await soon(hub.images).toHaveLength(1);
    await endAll(hub);
    await setPolicy(hub.api, { setup: null });
    await soon(hub.images).toEqual([]);
  });

  test("it holds nothing of a task's unreviewed work or of a chat, and a chat gets none of it", async ({ hub }) => {
    await resultsOfRun(hub, [writes("package.json", "reviewed")]);
    hub.model.script("WEB-2", [
      runs("echo unreviewed > package.json; mkdir node_modules; touch node_modules/task ~/task"),
      blocks("Which one?"),
      runs("cat node_modules/stamp"),
      blocks("And now?"),
    ]);
    await fileTask(hub.api);
    await taskReaches(hub.api, "WEB-2", "blocked");
    await setPolicy(hub.api, { setup });
    // It is set up in a sandbox that has been used, and next in a new one at a commit that is not on main.
    await resultsOfRun(hub, [runs("true")]);
    await endAll(hub);
    const run = await openRun(hub.api, "WEB-2");
    await run.ask("Carry on.");
    expect([run.results()[2].text, hub.images()]).toEqual([expect.stringContaining(" unreviewed"), []]);

    const chat = await hub.openChat(await openStream(hub));
    const inChat = async (command) => {
      hub.model.script("captain", [runs(command), says("Done.")]);
      await chat.ask("Run it");
      return chat.results().at(-1).text;
    };
    await inChat("touch ~/chat");
    const look = "ls ~ node_modules; cat node_modules/stamp";
    const [made, cached] = [await cold(hub, look), await cold(hub, look)];
    expect([cached, /task|chat|unreviewed/.test(cached)]).toEqual([made, false]);
    expect(await inChat("ls")).toBe("package.json\n[Exit code 0]");
  });

  test("a thread's prewarmed sandbox starts from it", async ({ hub }) => {
    await setPolicy(hub.api, { setup });
    const cached = await stamp(hub);
    await endAll(hub);
    const { id } = await hub.api.post("/api/conversations", { kind: "thread", project: "WEB" });
    expect(await hub.api.post(`/api/conversations/${id}/prewarm`)).toEqual({ started: true });
    hub.model.script("captain", [runs("cat node_modules/stamp"), says("Done.")]);
    const thread = await hub.openChat(id);
    await thread.ask("Run it");
    expect(thread.results()[0].text).toContain(cached);
    expect((await listing(hub.api)).items).toHaveLength(1);
  });

  test.for(["cache", "prewarmed sandbox"])(
    "a member's thread at HQ finds none of HQ's files in its %s",
    async (where, { hub }) => {
      const { api, model } = hub;
      if (where === "cache") await api.patch("/api/projects/HQ/policy", { setup: "true" });
      for (const [at, reply] of [writes("payroll.txt", "wages"), runs("true")].entries()) {
        await api.post("/api/projects/HQ/sandbox/rebuild");
        model.script("ceo", [reply, finishes()]);
        await api.post("/api/projects/HQ/tasks", { title: "Payroll", assignee: "ceo" });
        await taskReaches(api, `HQ-${at + 1}`, "done");
      }
      await endAll(hub);
      if (where !== "cache") expect(await api.post("/api/conversations/ceo/prewarm")).toEqual({ started: true });

      const thread = await openThread(await hub.addPerson("member", ["WEB"]), {});
      model.script("ceo", [
        runs("git cat-file --batch-all-objects --batch | grep -aoE 'payroll|wages'; ls"),
        says("Done."),
      ]);
      await thread.ask("Look around");
      expect(thread.results()[0].text).toContain("Exit code 0");
      expect(thread.results()[0].text).not.toMatch(/payroll|wages/);
    },
  );

  test("work that breaks it fails its check, and its author gets a sandbox in which to mend it", async ({ hub }) => {
    await setPolicy(hub.api, { setup: "! grep -s broken package.json", check: "true" });
    hub.model.script("captain", [
      writes("package.json", "broken"),
      finishes(),
      writes("package.json", "fine"),
      finishes(),
    ]);
    await fileTask(hub.api);
    await taskReaches(hub.api, "WEB-1", "done");
    expect(hub.model.requests[2].raw).toContain("set-up command fails with these changes");
  });
});
