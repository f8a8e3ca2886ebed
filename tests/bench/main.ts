// Measures each target against its floor in one run. `npm run bench -- firstToken` runs only the named parts.

import { cpus } from "node:os";
import { findChromium, findDocker } from "../support/parts.ts";
import { manyAbilities } from "./abilities.ts";
import { chatApps } from "./apps.ts";
import { manyAutomations, noProc } from "./automations.ts";
import { bigBoard, bigRepository, dependency, parallelTasks } from "./board.ts";
import { firstRequest, firstToken, throughput } from "./chat.ts";
import { floodMemory, proxyDownload } from "./egress.ts";
import { quietFocus } from "./focus.ts";
import { javascript, startAndMemory } from "./footprint.ts";
import { bigLedger } from "./ledger.ts";
import { inTheBrowser, longFirstToken } from "./long-stream.ts";
import { fullPool, prewarmedCommand } from "./pool.ts";
import { buildRig, type Figure } from "./rig.ts";
import { coldTask, commandStep } from "./sandbox.ts";
import { search } from "./search.ts";
import { longThread, subagents } from "./threads.ts";
import { longTimeline } from "./timeline.ts";
import { uploadMemory } from "./upload.ts";

const [noDocker, noChromium] = [findDocker(), findChromium()];
const parts = [
  [firstToken],
  [throughput],
  [firstRequest],
  [manyAbilities],
  [chatApps],
  [longFirstToken],
  [inTheBrowser, noChromium],
  [commandStep, noDocker],
  [coldTask, noDocker],
  [fullPool, noDocker],
  [prewarmedCommand, noDocker],
  [proxyDownload, noDocker],
  [floodMemory, noDocker],
  [dependency],
  [parallelTasks, noDocker],
  [bigBoard, noChromium],
  [bigRepository, noDocker],
  [search],
  [longThread],
  [subagents],
  [quietFocus],
  [longTimeline, noChromium],
  [bigLedger, noChromium],
  [manyAutomations, noProc],
  [startAndMemory],
  [uploadMemory],
  [javascript, noChromium],
] as const;
const only = process.argv.slice(2);

const engine = noDocker ? "builtin" : "docker";
console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}, ${engine} engine`);
const rig = await buildRig(engine);
const figures: Figure[] = [];
try {
  for (const [measure, missing] of parts) {
    if (only.length > 0 && !only.includes(measure.name)) continue;
    if (missing) console.warn(`Skipping ${measure.name}. ${missing}`);
    else figures.push(...(await measure(rig)));
  }
} finally {
  await rig.close();
}
console.table(Object.fromEntries(figures.map(({ figure, ...row }) => [figure, row])), [
  "cadre",
  "floor",
  "ratio",
  "target",
  "met",
]);
process.exit(figures.every(({ met }) => met) ? 0 : 1);
