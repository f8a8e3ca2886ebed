import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Logger } from "pino";
import { mebibytes } from "../../files/reading.ts";
import { shipped } from "../../paths.ts";
import { CadreError } from "../../protocol/errors.ts";
import { webLimits } from "../../protocol/web.ts";
import { atMost } from "../../store/patience.ts";
import { BrowserProxy, type Routes } from "./browser-proxy.ts";
import type { CameraAnswer, CameraJob, Sighting, View } from "./camera-job.ts";
import { findChromium, noChromium } from "./chromium.ts";

export type CameraContext = { log: Logger; chromium?: string };

const { atOnce, timeoutMs, loadedBytes } = webLimits.screenshot;
const inTurn = atMost(atOnce);
/** How long the camera gets to close Chromium. */
const graceMs = 3000;

/** Each screenshot has a process, a Chromium and a profile of its own, and none of them outlives it. */
export async function takeScreenshot(
  ctx: CameraContext,
  view: View,
  routes: Routes,
  signal: AbortSignal,
): Promise<Sighting & { image: Buffer }> {
  const executablePath = findChromium(ctx.chromium);
  if (!executablePath) throw new CadreError("invalid", noChromium);
  return inTurn(async () => {
    signal.throwIfAborted();
    const folder = await mkdtemp(join(tmpdir(), "cadre-"));
    const output = join(folder, "screenshot");
    const proxy = await BrowserProxy.open(routes);
    try {
      const answer = await runCamera(ctx, { ...view, executablePath, proxy: proxy.settings, folder, output }, signal);
      const unreached = [...proxy.failures].map(([host, why]) => `${host} was not reached. ${why}`);
      if (proxy.isOverloaded) unreached.push(`The page was cut off after ${mebibytes(loadedBytes)}.`);
      if ("failure" in answer) throw new CadreError("provider_failed", [answer.failure, ...unreached].join("\n"));
      if (answer.isUnconfined)
        ctx.log.warn("Chromium ran without its own sandbox, which this machine or user does not allow");
      return { ...answer, problems: [...unreached, ...answer.problems], image: await readFile(output) };
    } finally {
      proxy.close();
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    }
  });
}

async function runCamera({ log }: CameraContext, job: CameraJob, stop: AbortSignal): Promise<CameraAnswer> {
  // It gets none of the hub's environment, which may hold keys. It ends when its stdin closes.
  const env = { PATH: process.env.PATH, HOME: job.folder, TMPDIR: job.folder };
  const child = spawn(process.execPath, ["--max-old-space-size=384", shipped.camera], { env, detached: true });
  child.stdin.on("error", () => {}).write(`${JSON.stringify(job)}\n`);
  let timer = setTimeout(end, timeoutMs);
  function end(): void {
    child.stdin.destroy();
    clearTimeout(timer);
    timer = setTimeout(() => child.kill("SIGKILL"), graceMs);
  }
  stop.addEventListener("abort", end);
  try {
    const [, answer, errors] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
    stop.throwIfAborted();
    if (answer) return JSON.parse(answer);
    if (errors) log.warn({ errors: errors.slice(-2000) }, "Chromium took no screenshot");
    return {
      failure: errors
        ? "Chromium failed, and the hub's log has the cause."
        : `The page was not drawn within ${timeoutMs / 1000} s.`,
    };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", end);
  }
}
