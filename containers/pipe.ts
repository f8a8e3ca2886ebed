import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunnerOperations } from "../src/protocol/runner.ts";
import { kill } from "./processes.ts";

type Operation = RunnerOperations["pipe"];
export type Pipe = (args: Operation["args"], stream: Duplex) => Promise<Operation["answer"]>;

const keptChars = 4000;
/** How long output may trail a program whose children keep its pipes open. */
const drainMs = 100;

/** Runs a program with `stream` as its stdin and stdout, until either ends. Only for a container. */
export function pipeIn(home: string): Pipe {
  return async ({ command, variables }, stream) => {
    mkdirSync(home, { recursive: true });
    // Short of memory, the kernel must pick the program and spare the runner.
    const program = spawn("bash", ["-c", `echo 1000 2>/dev/null >/proc/self/oom_score_adj\n${command}`], {
      cwd: home,
      env: { ...process.env, HOME: home, LANG: "C.UTF-8", npm_config_yes: "true", ...variables },
      detached: true,
    });
    const endAll = (): void => void (program.pid && kill(-program.pid));
    let errors = "";
    program.stderr.setEncoding("utf8").on("data", (text: string) => {
      errors = (errors + text).slice(-keptChars);
    });
    stream.once("close", endAll).pipe(program.stdin.on("error", () => {}));
    program.stdout.pipe(stream, { end: false });
    const drained = new Promise((resolve) => program.once("close", resolve));

    const [code, signal] = (await once(program, "exit")) as [number | null, NodeJS.Signals];
    await Promise.race([drained, sleep(drainMs)]);
    stream.off("close", endAll);
    endAll();
    program.stdout.unpipe(stream);
    return { exitCode: code ?? 128 + constants.signals[signal], errors: errors.toWellFormed() };
  };
}
