import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { CommandEnd } from "../protocol/runner.ts";
import type { Want } from "../sandbox/pool.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { clip, storable } from "../store/text.ts";

/** The line that follows a command's output. */
export function describeEnd({ ending, exitCode }: CommandEnd, timeoutMs: number, advice = ""): string {
  if (ending === "timed_out") return `[Timed out after ${timeoutMs / 1000} seconds and was ended.${advice}]`;
  if (ending === "out_of_memory")
    return `[Out of memory: the sandbox has ${limits.sandbox.memoryBytes / 2 ** 20} MiB. Exit code ${exitCode}]`;
  return `[Exit code ${exitCode}]`;
}

/** How long the runner gets to end a command that ran out of time before the sandbox is given up. */
const graceMs = 10_000;

type Running = { timeoutMs: number; signal: AbortSignal; onOutput(text: string): void };

export function runIn(
  sandbox: Sandbox,
  command: string,
  { timeoutMs, signal, onOutput }: Running,
): Promise<CommandEnd> {
  return sandbox.call(
    "command",
    { timeoutMs },
    {
      body: command,
      read: (stream) => stream.setEncoding("utf8").on("data", onOutput),
      maxBytes: limits.command.keptBytes,
      timeoutMs: timeoutMs + graceMs,
      signal,
    },
  );
}

export type Report = { passed: boolean; output: string };

/** For one of a project's own commands: whether it passed, and the head and tail of what it printed. */
export async function reportOn(
  run: (timeoutMs: number, onOutput: Running["onOutput"]) => Promise<CommandEnd>,
): Promise<Report> {
  const { timeoutMs, keptBytes } = limits.check;
  let printed = "";
  const end = await run(timeoutMs, (text) => {
    printed += text;
  });
  const output = `${clip(maskKeys(printed), keptBytes).trimEnd()}\n${describeEnd(end, timeoutMs)}`.trimStart();
  return { passed: end.ending === "exited" && end.exitCode === 0, output: storable(output) };
}

const setUpWith = new WeakMap<Sandbox, string>();

/** Runs the project's set-up command, unless this sandbox has had it. Says whether it did. */
export async function setUp(
  sandbox: Sandbox,
  { setup, signal, onProgress }: Want & { setup?: string | null },
): Promise<boolean> {
  if (!setup || setUpWith.get(sandbox) === setup) return false;
  onProgress("Setting up the sandbox");
  const { passed, output } = await reportOn((timeoutMs, onOutput) =>
    runIn(sandbox, setup, { timeoutMs, onOutput, signal }),
  );
  if (!passed) {
    throw new CadreError(
      "sandbox_unavailable",
      `The project's set-up command failed. Mend it in the project's settings, then resume.\n\n${clip(output, 1500)}`,
    );
  }
  setUpWith.set(sandbox, setup);
  return true;
}
