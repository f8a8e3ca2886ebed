import { z } from "zod";
import { defineTool, everySeat, type Proposal, type ToolContext, type ToolResult } from "../agent/tool.ts";
import { maskingLines } from "../chat/masked-output.ts";
import { OutputSpool } from "../chat/output-spool.ts";
import { limits } from "../protocol/limits.ts";
import { ProjectKey } from "../protocol/org.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { describeEnd } from "../workspace/commands.ts";
import { provideAttachments } from "./attachments.ts";
import { withCheckpoint } from "./saving.ts";
import { filesFor } from "./scope.ts";

/** Left free in a result for how the command ended and what was not kept. */
const footerBytes = 600;

/** A short command names itself. Of a script, people are told only that it is one. */
const gistOf = (command: string): string => (/^[^\n;]{1,60}$/.test(command.trim()) ? command.trim() : "a script");

export const proposeCommand = (
  { command, project }: { command: string; project?: string },
  turn: Pick<ToolContext, "project" | "seat" | "mode">,
): Proposal => ({
  kind: "commands",
  sentence: `Run a command in the sandbox of ${project ?? turn.project.key}`,
  action: "Run the command",
  consequence:
    turn.seat === "run" || (turn.mode && (project ?? turn.project.key) === turn.project.key)
      ? "Its changes to files are kept on this work's own branch."
      : "It runs on a scratch copy, whose changes are dropped.",
  command,
});

export const spoolFor = ({ dataDir, origin: { conversationId, callId }, resultBytes }: ToolContext): OutputSpool =>
  new OutputSpool({ dataDir, conversationId, callId }, resultBytes - footerBytes);

/** What was printed, then the line `ending`, with a checkpoint of what changed. */
export async function commandResult(
  ctx: ToolContext,
  checkout: Checkout,
  printed: OutputSpool,
  { ending, failed }: { ending: string; failed?: boolean },
): Promise<ToolResult> {
  const { shown, hasFullOutput } = await printed.end();
  const text = `${shown}${shown && !shown.endsWith("\n") ? "\n" : ""}${ending}`;
  return withCheckpoint(ctx, checkout, { text, hasFullOutput, failed });
}

export const TimeoutSeconds = z
  .number()
  .positive()
  .max(limits.command.longestMs / 1000);

export type Command = { command: string; timeoutSeconds?: number };

export async function runCommand(
  ctx: ToolContext,
  checkout: Checkout,
  { command, timeoutSeconds }: Command,
  withSecrets = false,
): Promise<ToolResult> {
  const timeoutMs = timeoutSeconds ? Math.ceil(timeoutSeconds * 1000) : limits.command.timeoutMs;
  await provideAttachments(ctx, checkout, command);
  const printed = spoolFor(ctx);
  const show = maskingLines(ctx.print);
  const onOutput = (text: string): void => {
    printed.add(text);
    show(text);
  };
  const end = await checkout.runCommand(command, timeoutMs, onOutput, withSecrets);
  const ending = describeEnd(end, timeoutMs, " Raise timeoutSeconds if it needs longer.");
  return commandResult(ctx, checkout, printed, { ending, failed: end.exitCode !== 0 || end.ending !== "exited" });
}

export const runCommandTool = defineTool({
  name: "run_command",
  description: "Run a bash command in the project's root, in the sandbox. Each call is a new shell.",
  input: z.object({
    command: z.string().min(1),
    timeoutSeconds: TimeoutSeconds.optional(),
    project: ProjectKey.optional(),
  }),
  seats: everySeat,
  effect: "acts",
  activity: "Running a command",
  describe: ({ command }) => ({ label: `Running ${gistOf(command)}`, command }),
  propose: proposeCommand,
  run: async (ctx, input) => runCommand(ctx, await filesFor(ctx, input.project), input),
});
