import { hash } from "node:crypto";
import { rmSync } from "node:fs";
import { test as base, expect, inject } from "vitest";
import { createApiKey } from "../../src/access/api-keys.ts";
import { findOrMakeOwner } from "../../src/access/people.ts";
import { startHub } from "../../src/hub.ts";
import { createLog } from "../../src/log.ts";
import { shipped } from "../../src/paths.ts";
import { installationLabel } from "../../src/sandbox/docker-engine.ts";
import { readSettings } from "../../src/settings.ts";
import { newId } from "../../src/store/ids.ts";
import { installationId } from "../../src/store/installation.ts";
import { openStore } from "../../src/store/store.ts";
import { withKey } from "./api.ts";
import { Chat } from "./chat.ts";
import { HubProcess, hubEnvironment, scratchDir } from "./hub-process.ts";
import { ScriptedModel } from "./model/server.ts";
import { docker } from "./parts.ts";

export const hasDocker = inject("docker");
export const engines = [
  { engine: "builtin", present: true },
  { engine: "docker", present: hasDocker },
];

export const silentLog = createLog("silent");
const quickRetries = { firstMs: 30_000, betweenMs: 30_000, backOffMs: 5 };

type HubOptions = { engine?: string; env?: object; timing?: object; focusTiming?: object; provider?: object | null };

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  dataDir: async ({}, use) => {
    const dir = scratchDir();
    await use(dir);
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  },

  store: async ({ dataDir }, use) => {
    const store = openStore({ dataDir, migrationsDir: shipped.migrations, log: silentLog, exclusive: true });
    await use(store);
    await store.close();
  },

  model: async ({ dataDir: _ }, use) => {
    const model = await ScriptedModel.start();
    await use(model);
    await model.stop();
    expect(model.rejections, "requests that a provider would refuse").toEqual([]);
  },

  /** Starts the real hub in this process, on the test's data folder. Calling it again restarts it. */
  launch: async ({ dataDir, model }, use) => {
    const errors: string[] = [];
    const log = createLog("error", { write: (line) => errors.push(line) });
    let running;
    let label: string | undefined;
    /** The ids of those that it has made on Docker. */
    const images = () =>
      label ? docker("images", "--all", "--quiet", "--filter", `label=${label}`).split("\n").filter(Boolean) : [];
    await use(async ({ engine = "builtin", env, timing, focusTiming, provider }: HubOptions = {}) => {
      const isRestart = Boolean(running);
      await running?.stop();
      running = await startHub(
        readSettings(hubEnvironment(dataDir, engine, { CADRE_PORT: "0", ...env })),
        log,
        {
          ...quickRetries,
          ...timing,
        },
        focusTiming,
      );
      const { store } = running;
      if (engine === "docker" && hasDocker)
        label = `${installationLabel}=${await installationId(store)}-${hash("sha256", dataDir).slice(0, 8)}`;
      // Behind a public address, it is still reached on loopback.
      const url = env?.CADRE_PUBLIC_URL && env.CADRE_PORT ? `http://127.0.0.1:${env.CADRE_PORT}` : running.url;
      const signIn = async (actor) => withKey(url, (await createApiKey(store, actor, "test")).key);
      const api = await signIn(await store.write(findOrMakeOwner));
      if (provider || (provider === undefined && !isRestart))
        await api.post("/api/providers", provider ?? model.provider());
      return {
        ...running,
        api,
        model,
        images,
        openChat: (id = "ceo", after = 0) => Chat.open(api, id, after),
        async addPerson(role: string, projectKeys: string[] = []) {
          const memberships = { create: projectKeys.map((key) => ({ project: { connect: { key } } })) };
          return signIn(
            await store.write(({ db }) => db.person.create({ data: { id: newId(), name: role, role, memberships } })),
          );
        },
      };
    });
    await running?.stop();
    for (const id of images()) if (images().includes(id)) docker("rmi", "--force", id);
    expect(errors, "errors in the hub's log").toEqual([]);
  },

  hub: async ({ launch }, use) => use(await launch()),

  /** Makes a `cadre serve` process for the test's data folder, not yet started. */
  hubProcess: async ({ dataDir, model: _ }, use) => {
    const made: HubProcess[] = [];
    await use(async (engine = "builtin", env = {}) => {
      made.push(await HubProcess.create(dataDir, engine, env));
      return made.at(-1);
    });
    await Promise.all(made.map((hub) => hub.kill()));
  },
});
