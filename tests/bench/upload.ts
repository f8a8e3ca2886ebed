import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { limits } from "../../src/protocol/limits.ts";
import { upload } from "../support/sample-files.ts";
import { within } from "./rig.ts";

async function megabytes(pid: number) {
  const { stdout } = await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)]);
  return (Number(stdout) * 1024) / 1e6;
}

/** The most that the hub grows while it takes the largest file, sampled as fast as `ps` runs. */
export async function uploadMemory(rig) {
  const { hub, api } = await rig.newHub();
  const bytes = randomBytes(limits.attachment.bytes);
  await sleep(3000);
  const before = await megabytes(hub.child.pid);

  let [peak, isDone] = [before, false];
  const uploaded = upload(api, "large.bin", bytes).finally(() => {
    isDone = true;
  });
  while (!isDone) peak = Math.max(peak, await megabytes(hub.child.pid));
  await uploaded;
  await hub.kill();
  return [within("memory added by a 100 MiB upload", "MB", peak - before, 50)];
}
