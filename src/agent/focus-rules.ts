import { sourceOf } from "../automations/focus/rounds.ts";
import type { Proposal } from "./tool.ts";
import type { Turn } from "./turn.ts";

/** In a focus that may execute, a risky command asks every time, and so does a task, whose agent would never ask. */
export async function underFocus({ ctx, choice, conversation }: Turn, proposal: Proposal): Promise<Proposal> {
  if (choice?.focus !== "executes") return proposal;
  const { kind, command } = proposal;
  if (kind !== "commands") return kind === "tasks" ? { ...proposal, isPersonal: true } : proposal;
  // The command that is watched is the person's own.
  const watch = ctx.focus.of(conversation.id);
  const source = watch && sourceOf(watch.row);
  if (source && "command" in source && source.command === command?.trim()) return proposal;
  const { isRiskyCommand } = await import("../automations/focus/risk.ts");
  return !command || (await isRiskyCommand(command)) ? { ...proposal, isPersonal: true } : proposal;
}
