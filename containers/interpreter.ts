// The thread on which the built-in engine interprets commands. Only the workspace and the attachments are real; the rest is memory.
import { parentPort, workerData } from "node:worker_threads";
import { Bash, InMemoryFs, MountableFs, ReadWriteFs } from "just-bash";
import { limits } from "../src/protocol/limits.ts";
import { attachmentsPath, workspacePath } from "../src/protocol/runner.ts";
import type { Interpreted } from "./interpreted-shell.ts";
import type { Folders } from "./runner.ts";

const base = new InMemoryFs();
await base.mkdir("/tmp");
const { workspace, attachments }: Folders = workerData;
const mounts = Object.entries({ [workspacePath]: workspace, [attachmentsPath]: attachments }).map(
  ([mountPoint, root]) => ({
    mountPoint,
    filesystem: new ReadWriteFs({ root, maxFileReadSize: limits.checkpoint.newBytes }),
  }),
);
const fs = new MountableFs({ base, mounts });
const bash = new Bash({ fs, cwd: workspacePath });

parentPort?.on("message", async (script: string) => {
  const result: Interpreted = await bash.exec(script, { rawScript: true }).then(
    ({ stdout, stderr, exitCode }) => ({ output: stdout + stderr, exitCode }),
    (error: Error) => ({ output: `bash: ${error.message}\n`, exitCode: 1 }),
  );
  parentPort?.postMessage(result);
});
