import type { JSONObject } from "@ai-sdk/provider";
import type { Draft } from "../chat/entries.ts";
import { describeIssues } from "../protocol/errors.ts";
import { outcomeOf, resultsByCall } from "../protocol/tool-results.ts";
import { clip } from "../store/text.ts";
import type { Logged } from "./history.ts";
import { interruptedResult } from "./passages.ts";
import { type Call, callsOf, type Step } from "./step.ts";
import type { Tool } from "./tool.ts";
import type { Turn } from "./turn.ts";

/** A call that has been checked: ready to run, or with what the model must be told instead. */
export type Checked = { call: Call; label: string; command?: string } & (
  | { tool: Tool; input: never /** What runs, if it is not what the log shows. */; unmasked?: never }
  | { tool?: undefined; problem: string; isOutside?: boolean; outcome: "error" | "interrupted" }
);

export type Runnable = Extract<Checked, { tool: Tool }>;

export const isFailure = (result: Draft | Logged): boolean => outcomeOf(result) !== "ok";

/** Many models send null for an argument that they mean to leave out. */
const withoutNulls = (input: JSONObject): unknown =>
  JSON.parse(JSON.stringify(input), (_, value) => value ?? undefined);

/**
 * The log holds a call with its keys masked, but a file must be written and a command run as the model meant them.
 * `asWritten` is that, and it is never stored.
 */
export function checkCall({ toolset }: Turn, step: Step, call: Call, asWritten?: JSONObject): Checked {
  const tool = toolset.byName.get(call.name);
  const refuse = (problem: string): Checked => ({
    call,
    label: tool?.activity ?? "Trying a tool that does not exist",
    problem,
    outcome: "error",
  });
  if (!tool)
    return refuse(
      `There is no tool ${clip(call.name, 100)} here. You have: ${toolset.specs.map(({ name }) => name).join(", ")}.`,
    );
  if (step.cutShort)
    return refuse(
      "Your reply reached its length limit, so this call was not run. Send it again, in smaller parts if it is long.",
    );
  if (!call.input) return refuse("The arguments were not a valid JSON object. Send the call again.");

  const parsed = tool.input.safeParse(withoutNulls(call.input));
  if (!parsed.success) return refuse(`The arguments are not valid. ${describeIssues(parsed.error.issues)}`);
  const input = parsed.data as never;
  const needsKeys = call.masked && tool.effect === "acts";
  if (needsKeys && !asWritten) return refuse("This call held a key, which was not kept. Send the call again.");
  const { label, command } = tool.describe?.(input) ?? { label: tool.activity };
  return {
    call,
    tool,
    input,
    unmasked: needsKeys && asWritten ? (withoutNulls(asWritten) as never) : undefined,
    label: label.length > 120 ? `${label.slice(0, 119).toWellFormed()}…` : label,
    command: command && clip(command, 8192),
  };
}

/**
 * The calls of the turn's last step that have no result. After a wait for a person, none of them has begun.
 * After a restart, those that are safe to repeat are run again, up to the first that works in a sandbox:
 * that one is not, and what follows may have counted on it.
 */
export function unansweredCalls(
  turn: Turn,
  history: Logged[],
): { calls: Checked[]; afterFailure: boolean } | undefined {
  const at = history.findLastIndex(({ step }) => step);
  const { step, turnId } = history[at] ?? {};
  if (!step || turnId !== turn.ref.id) return undefined;
  const results = resultsByCall(history.slice(at));
  const open = callsOf(step)
    .filter(({ id }) => !results.has(id))
    .map((call) => checkCall(turn, step, call));
  if (open.length === 0) return undefined;

  const firstAct = turn.wasRestarted ? open.findIndex(({ tool }) => tool?.effect === "acts") : -1;
  const calls = open.map((checked, index) =>
    firstAct >= 0 && index >= firstAct
      ? { call: checked.call, label: checked.label, problem: interruptedResult, outcome: "interrupted" as const }
      : checked,
  );
  return { calls, afterFailure: [...results.values()].some(isFailure) };
}

export function callDraft({ author }: Turn, { call, label, command }: Checked): Draft {
  return { type: "tool", author, text: label, tool: { phase: "call", id: call.id, name: call.name, command } };
}
