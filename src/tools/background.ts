import { z } from "zod";
import { defineTool, type Seat, type ToolContext, type ToolResult } from "../agent/tool.ts";
import { limits } from "../protocol/limits.ts";
import { actingModes } from "../protocol/modes.ts";
import { backgroundLimits, type RunnerOperations } from "../protocol/runner.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { describeEnd } from "../workspace/commands.ts";
import { provideAttachments } from "./attachments.ts";
import { type Command, commandResult, proposeCommand, spoolFor, TimeoutSeconds } from "./run-command.ts";
import { filesFor } from "./scope.ts";

/** Those whose turns are long enough to use a server that they start. */
const seats: Seat[] = ["run", "review", "delegate"];

/** Long enough to see a command fail at once. */
const firstLookMs = 2000;
const waitForTextMs = 60_000;
const stopMs = 10_000;

export const ProcessName = z.string().regex(/^[\w-]{1,40}$/, "Use up to 40 letters, digits, - and _");
const waitFor = z.string().min(1).max(200).optional();

async function look(ctx: ToolContext, asked: RunnerOperations["output"]["args"]): Promise<ToolResult> {
  const checkout = await filesFor(ctx);
  const { output, end, timeoutMs } = await checkout.readProcess(asked);
  const printed = spoolFor(ctx);
  printed.add(output);
  const missed = asked.until && !output.includes(asked.until) ? `, and has not printed “${asked.until}”` : "";
  if (!end) return commandResult(ctx, checkout, printed, { ending: `[${asked.name} is running${missed}]` });
  if (asked.stop && end.ending === "exited")
    return commandResult(ctx, checkout, printed, { ending: `[${asked.name} has stopped]` });
  const failed = end.exitCode !== 0 || end.ending !== "exited";
  return commandResult(ctx, checkout, printed, { ending: describeEnd(end, timeoutMs), failed });
}

export async function startProcess(
  ctx: ToolContext,
  checkout: Checkout,
  { name, command, waitFor, timeoutSeconds }: Command & { name: string; waitFor?: string },
  withSecrets = false,
): Promise<ToolResult> {
  await provideAttachments(ctx, checkout, command);
  const timeoutMs = timeoutSeconds ? Math.ceil(timeoutSeconds * 1000) : backgroundLimits.timeoutMs;
  await checkout.startProcess(name, command, timeoutMs, withSecrets);
  return look(ctx, { name, until: waitFor, waitMs: waitFor ? waitForTextMs : firstLookMs });
}

export const startProcessTool = defineTool({
  name: "start_process",
  description: `Run a server or watcher in the background, until your turn ends or waits, or for ${backgroundLimits.timeoutMs / 60_000} minutes. waitFor is text to await in its output.`,
  input: z.object({
    name: ProcessName,
    command: z.string().min(1),
    waitFor,
    timeoutSeconds: TimeoutSeconds.optional(),
  }),
  seats,
  modes: actingModes,
  effect: "acts",
  activity: "Starting a background process",
  describe: ({ name, command }) => ({ label: `Starting ${name} in the background`, command }),
  propose: proposeCommand,
  run: async (ctx, input) => startProcess(ctx, await filesFor(ctx), input),
});

export const readProcessTool = defineTool({
  name: "read_process",
  description: "Read a background process's new output.",
  input: z.object({
    name: ProcessName,
    waitFor,
    waitSeconds: z
      .number()
      .min(0)
      .max(limits.command.timeoutMs / 1000)
      .optional(),
  }),
  seats,
  modes: actingModes,
  // The process may have changed files, which are then saved.
  effect: "acts",
  activity: "Reading a process's output",
  describe: ({ name }) => ({ label: `Reading the output of ${name}` }),
  run(ctx, { name, waitFor, waitSeconds }) {
    const usualMs = waitFor ? waitForTextMs : 0;
    return look(ctx, {
      name,
      until: waitFor,
      waitMs: Math.ceil(waitSeconds === undefined ? usualMs : waitSeconds * 1000),
    });
  },
});

export const stopProcessTool = defineTool({
  name: "stop_process",
  description: "End a background process.",
  input: z.object({ name: ProcessName }),
  seats,
  modes: actingModes,
  effect: "acts",
  activity: "Stopping a background process",
  describe: ({ name }) => ({ label: `Stopping ${name}` }),
  run: (ctx, { name }) => look(ctx, { name, stop: true, waitMs: stopMs }),
});
