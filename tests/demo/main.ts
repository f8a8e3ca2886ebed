// The real product in a throw-away data folder, against a scripted model.
import { rmSync } from "node:fs";
import { HubProcess, scratchDir } from "../support/hub-process.ts";
import { ScriptedModel } from "../support/model/server.ts";
import { findDocker } from "../support/parts.ts";
import { bakeryReview, bakeryStory } from "./script.ts";

const interrupted = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));

const model = await ScriptedModel.start();
model.otherwise = (request) => ({ paceMs: 45, ...bakeryStory(request) });
model.reviews = bakeryReview;

const dataDir = scratchDir();
// A look should not begin with a large download, so Docker is used only if it has the image.
const engine = process.env.CADRE_SANDBOX || (findDocker() ? "builtin" : "docker");
const hub = await HubProcess.create(
  dataDir,
  engine,
  process.env.CADRE_PORT ? { CADRE_PORT: process.env.CADRE_PORT } : {},
);
try {
  await hub.start();
  await (await hub.ownerApi()).post("/api/providers", { ...model.provider(), label: "Scripted model", scripted: true });
  console.log(
    `\nThe demo is ready. Open this link, and send the first suggestion:\n\n  ${hub.link}\n\nCtrl+C ends it and deletes its data.`,
  );
  await interrupted;
} finally {
  await hub.kill();
  await model.stop();
  rmSync(dataDir, { recursive: true, force: true });
}
