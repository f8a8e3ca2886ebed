import { rmSync } from "node:fs";
import { createApiKey } from "../../src/access/api-keys.ts";
import { findOrMakeOwner } from "../../src/access/people.ts";
import { startHub } from "../../src/hub.ts";
import { createLog } from "../../src/log.ts";
import { readSettings } from "../../src/settings.ts";
import { anHourOf, noWaits } from "../focus/hour.ts";
import { withKey } from "../support/api.ts";
import { hubEnvironment, scratchDir } from "../support/hub-process.ts";
import { says } from "../support/model/replies.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { createProject } from "../support/work.ts";
import type { Figure } from "./rig.ts";

/** The hub runs in this process, on the built-in engine, since the command has no way to shorten a focus's waits. */
export async function quietFocus(): Promise<Figure[]> {
  const dir = scratchDir();
  const model = await ScriptedModel.start();
  model.otherwise = says("It has changed.");
  const settings = readSettings(hubEnvironment(dir, "builtin", { CADRE_PORT: "0" }));
  const { url, store, stop } = await startHub(settings, createLog("error"), undefined, noWaits);
  try {
    const api = withKey(url, (await createApiKey(store, await store.write(findOrMakeOwner), "bench")).key);
    await api.post("/api/providers", model.provider("openai-compatible", { vision: true }));
    await createProject(api);
    const figures: Figure[] = [];
    for (const [kind, anHour] of Object.entries(anHourOf)) {
      const [before, began] = [model.requests.length, performance.now()];
      const { thread, samples, change, end } = await anHour(api);
      const [calls, seconds] = [model.requests.length - before, (performance.now() - began) / 1000];
      // A focus that had stopped looking would be as quiet.
      await change();
      await thread.waitFor("It has changed.");
      await end();
      figures.push({
        figure: `Focus on an unchanging ${kind}: an hour's ${samples} samples, fed in ${seconds.toFixed(0)} s`,
        cadre: `${calls} model calls`,
        target: "none",
        met: calls === 0,
      });
    }
    return figures;
  } finally {
    await stop();
    await model.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}
