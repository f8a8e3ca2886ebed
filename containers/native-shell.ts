import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pipeIn } from "./pipe.ts";
import { crowdingTree, isTreeAlive, kill, killTree, markTree, memoryKills, processLimit } from "./processes.ts";
import type { Shell } from "./runner.ts";

/** How long output may trail a command whose background children keep its pipes open. */
const drainMs = 50;
const watchMs = 250;

/** Real bash. It must only ever run inside a container: `reset` ends every process that it can see. */
export function nativeShell(workspace: string, home: string): Shell {
  let commands = 0;
  const printers = new Map<number, (text: string) => void>();
  /** What became of an earlier command's processes, for the next command to say. */
  let unsaid = "";

  async function makeRoom(): Promise<void> {
    const tree = crowdingTree();
    if (!tree) return;
    const reached = `[The sandbox reached its limit of processes (${processLimit}), so`;
    const print = printers.get(tree);
    if (print) print(`\n${reached} this command was ended.]\n`);
    else unsaid = `${reached} those that an earlier command left were ended.]\n`;
    // A fork that was under way may slip through, and the dead count until the init has reaped them.
    for (let tries = 0; tries < 250 && isTreeAlive(tree); tries++) {
      killTree(tree);
      await sleep(20);
    }
  }
  let makingRoom = Promise.resolve();
  const watch = (): Promise<void> => {
    makingRoom = makingRoom.then(makeRoom);
    return makingRoom;
  };
  setInterval(watch, watchMs).unref();

  return {
    pipe: pipeIn(home),

    reset() {
      kill(-1);
      unsaid = "";
    },

    async run(script, { timeoutMs, stop, print, environment, inBackground }) {
      await watch();
      print(unsaid);
      unsaid = "";
      const tree = ++commands;
      const file = join(home, `.command-${tree}`);
      for (const dir of [workspace, home]) mkdirSync(dir, { recursive: true });
      writeFileSync(file, script);
      const killsBefore = memoryKills();
      // Short of memory, the kernel must pick the command and spare the runner.
      const prelude = `echo 1000 2>/dev/null >/proc/self/oom_score_adj; ${markTree(tree)}`;
      const bash = spawn("bash", ["-c", `${prelude}; eval "$(<${file})"`], {
        cwd: workspace,
        env: { ...process.env, HOME: home, CI: "true", GIT_PAGER: "cat", LANG: "C.UTF-8", ...environment },
        stdio: ["ignore", "pipe", "pipe"],
        detached: true,
      });
      // However busy its commands are, the runner must get its turn to end them.
      if (bash.pid) setPriority(bash.pid, constants.priority.PRIORITY_LOW);
      printers.set(tree, print);
      const pipes = [bash.stdout, bash.stderr];
      for (const pipe of pipes) pipe.setEncoding("utf8").on("data", print);
      const drained = new Promise((resolve) => bash.once("close", resolve));

      let timedOut = false;
      const endTree = (): void => {
        // Once bash has gone, its number may be another group's.
        if (bash.pid && bash.exitCode === null && bash.signalCode === null) kill(-bash.pid);
        killTree(tree);
      };
      const timer = setTimeout(() => {
        timedOut = true;
        endTree();
      }, timeoutMs);
      stop.addEventListener("abort", endTree);
      if (stop.aborted) endTree();
      try {
        const [code, signal] = (await once(bash, "exit")) as [number | null, NodeJS.Signals];
        const isEnding = (): boolean => timedOut || stop.aborted;
        while ((inBackground || isEnding()) && isTreeAlive(tree)) {
          if (isEnding()) killTree(tree);
          await sleep(isEnding() ? 10 : watchMs);
        }
        await Promise.race([drained, sleep(drainMs)]);
        const exitCode = code ?? 128 + constants.signals[signal];
        // The count is the whole container's, and much may have happened beside a background process.
        const ranOut = memoryKills() > killsBefore && !(inBackground && (exitCode === 0 || stop.aborted));
        return { exitCode, ending: timedOut ? "timed_out" : ranOut ? "out_of_memory" : "exited" };
      } finally {
        clearTimeout(timer);
        stop.removeEventListener("abort", endTree);
        printers.delete(tree);
        for (const pipe of pipes) pipe.off("data", print).resume();
        rmSync(file, { force: true });
      }
    },
  };
}
