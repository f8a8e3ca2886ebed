import { fork } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { HubProcess, scratchDir } from "../support/hub-process.ts";

/** The processes that a run of the bench needs, and the way to end them all. */
export async function buildRig(engine: string) {
  const dir = scratchDir();
  const hubs: HubProcess[] = [];
  const model = fork(new URL("./model-process.ts", import.meta.url));
  const [provider] = await once(model, "message");
  const relay = fork(new URL("./floor-process.ts", import.meta.url), [join(dir, "floor.db"), provider.baseUrl]);
  const [floorUrl] = await once(relay, "message");

  return {
    model,
    floor: { url: floorUrl },
    /** The built hub on a new data folder, with a model. */
    async newHub(env = {}) {
      const hub = await HubProcess.create(join(dir, `hub-${hubs.length}`), engine, env);
      hubs.push(hub);
      const api = await (await hub.start()).ownerApi();
      await api.post("/api/providers", provider);
      return { hub, api };
    },
    async close() {
      await Promise.all(hubs.map((hub) => hub.kill()));
      for (const child of [model, relay]) child.kill();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** `floor` is what the figure is compared with; `met` says whether its target holds. */
export type Figure = { figure: string; cadre: string; floor?: string; ratio?: string; target: string; met: boolean };

export function against(
  figure: string,
  unit: string,
  cadre: number,
  floor: number,
  target: { atMost?: number; atLeast?: number },
): Figure {
  const { atMost = Number.POSITIVE_INFINITY, atLeast = 0 } = target;
  const show = (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} ${unit}`;
  const ratio = cadre / floor;
  return {
    figure,
    cadre: show(cadre),
    floor: show(floor),
    ratio: ratio.toFixed(2),
    target: atLeast ? `≥ ${atLeast}×` : `≤ ${atMost}×`,
    met: ratio <= atMost && ratio >= atLeast,
  };
}

export function within(figure: string, unit: string, cadre: number, most: number): Figure {
  return {
    figure,
    cadre: `${cadre.toFixed(cadre < 100 ? 1 : 0)} ${unit}`,
    target: `≤ ${most} ${unit}`,
    met: cadre <= most,
  };
}
