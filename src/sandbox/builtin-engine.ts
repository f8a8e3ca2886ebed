import { spawn } from "node:child_process";
import { mkdir, readFile, rm } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { Duplex } from "node:stream";
import type { Engine } from "./engine.ts";

/** Sandboxes without Docker: the runner as a child process, whose shell is an interpreter confined to the workspace. */
export async function builtinEngine(options: { dataDir: string; runnersDir: string }): Promise<Engine> {
  const root = join(options.dataDir, "sandboxes");
  const clear = (dir: string): Promise<void> => rm(dir, { recursive: true, force: true, maxRetries: 3 });
  await clear(root);
  const pids = new Map<string, number | undefined>();

  return {
    kind: "builtin",
    memoryBytes: async () => totalmem(),

    async memoryUsedBy(id) {
      const status = await readFile(`/proc/${pids.get(id)}/status`, "utf8").catch(() => "");
      return Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1]) * 1024 || null;
    },

    async launch({ id }) {
      const cwd = join(root, id);
      await mkdir(cwd, { recursive: true, mode: 0o700 });
      // None of the hub's environment goes with it, since that may hold keys.
      const child = spawn(process.execPath, [join(options.runnersDir, "builtin.js")], {
        cwd,
        env: { PATH: process.env.PATH },
      });
      pids.set(id, child.pid);
      const ended = new Promise((resolve) => child.once("close", resolve).once("error", resolve));
      let errors = "";
      child.stderr.setEncoding("utf8").on("data", (text: string) => {
        errors = (errors + text).slice(-1000);
      });
      return {
        channel: Duplex.from({ readable: child.stdout, writable: child.stdin }),
        errors: () => errors,
        async remove() {
          pids.delete(id);
          child.kill("SIGKILL");
          await ended;
          await clear(cwd);
        },
      };
    },
  };
}
