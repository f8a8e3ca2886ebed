import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { engineFacts } from "../src/protocol/engines.ts";
import { limits } from "../src/protocol/limits.ts";
import type { Folders, Shell } from "./runner.ts";

export type Interpreted = { output: string; exitCode: number };

const notFoundExitCode = 127;
const killedExitCode = 137;

/** Bash as interpreted by just-bash, on a thread that can be ended however busy it is. Output comes at the end. */
export function interpretedShell(folders: Folders): Shell {
  let worker: Worker | undefined;
  let endCommand = (): void => {};
  return {
    reset: () => endCommand(),
    noBackground:
      "The built-in engine cannot run a process in the background. An admin can switch to Docker in Settings.",

    async run(script, { timeoutMs, stop, print }) {
      worker ??= new Worker(new URL("./interpreter.js", import.meta.url), {
        workerData: folders,
        resourceLimits: { maxOldGenerationSizeMb: limits.sandbox.memoryBytes / 2 ** 20 },
        // The process's stdout is the channel to the hub.
        stdout: true,
      });
      const running = worker;
      const deadline = new AbortController();
      const end = (): void => deadline.abort();
      const timer = setTimeout(end, timeoutMs);
      stop.addEventListener("abort", end);
      endCommand = end;
      try {
        running.postMessage(script);
        const [{ output, exitCode }] = (await once(running, "message", { signal: deadline.signal })) as [Interpreted];
        print(output);
        if (exitCode === notFoundExitCode) print(`[This is the built-in engine. ${engineFacts.builtin.cannot}]\n`);
        return { ending: "exited", exitCode };
      } catch (error) {
        worker = undefined;
        await running.terminate();
        if (deadline.signal.aborted) return { ending: "timed_out", exitCode: killedExitCode };
        if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
        return { ending: "out_of_memory", exitCode: killedExitCode };
      } finally {
        clearTimeout(timer);
        stop.removeEventListener("abort", end);
      }
    },
  };
}
