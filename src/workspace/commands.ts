import { maskKeys } from "../protocol/keys.ts";
import { limits } from "../protocol/limits.ts";
import type { CommandEnd } from "../protocol/runner.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { clip, storable } from "../store/text.ts";

/** The line that follows a command's output. */
export function describeEnd(end: CommandEnd, timeoutMs: number, advice = ""): string {
  const { ending, exitCode, memoryBytes = limits.sandbox.memoryBytes } = end;
  if (ending === "timed_out") return `[Timed out after ${timeoutMs / 1000} seconds and was ended.${advice}]`;
  if (ending === "out_of_memory")
    return `[Out of memory: the sandbox has ${memoryBytes / 2 ** 20} MiB. Exit code ${exitCode}]`;
  return `[Exit code ${exitCode}]`;
}

/** How long the runner gets to end a command that ran out of time before the sandbox is given up. */
const graceMs = 10_000;

type Running = {
  timeoutMs: number;
  signal: AbortSignal;
  onOutput(text: string): void;
  secrets?: Record<string, string>;
};

export function runIn(
  sandbox: Sandbox,
  command: string,
  { timeoutMs, signal, onOutput, secrets }: Running,
): Promise<CommandEnd> {
  return sandbox.call(
    "command",
    { timeoutMs, secrets },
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
