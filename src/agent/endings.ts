import { type Draft, notice } from "../chat/entries.ts";
import type { Wait } from "../chat/waits.ts";
import { pausedNote } from "../meter/budget.ts";
import { ModelFailure } from "../models/failures.ts";
import { CadreError } from "../protocol/errors.ts";
import { outcomeOf } from "../protocol/tool-results.ts";
import { clip } from "../store/text.ts";
import { limitCodes, stoppedNote } from "../tasks/status.ts";
import type { Logged } from "./history.ts";
import { type Ending, unfinishedReply } from "./record.ts";
import { type Step, wordsOf } from "./step.ts";
import type { Turn } from "./turn.ts";

const unexpected = "Something went wrong inside Cadre; the hub's log has the cause. Send again to carry on.";
const noAnswer = "The model gave no answer. Send again, or pick another model in Settings → Models.";
const tooLong = "The reply kept running into the model's length limit. Ask for less at a time.";

export function stopped(turn: Turn, isOrgPaused: boolean): Ending {
  const outcome = turn.isRun ? { kind: "paused" as const, reason: stoppedNote } : undefined;
  const why = isOrgPaused ? [notice("info", "org_paused", pausedNote)] : [];
  return { status: "interrupted", drafts: [...unfinishedReply(turn, "interrupted"), ...why], outcome };
}

/** A run that waits for a person blocks its task, which tells whoever asked for it. */
export function waitsFor(turn: Turn, wait: Wait): Ending {
  const reason = wait.ask.kind === "approval" ? `It asks for approval: ${wait.text}` : wait.text;
  return {
    status: "waiting",
    drafts: [],
    wait,
    outcome: turn.isRun ? { kind: "blocked", reason } : undefined,
  };
}

export function failed(isRun: boolean, error: unknown, drafts: Draft[] = []): Ending {
  const { code, message: reason } = error instanceof CadreError ? error : new CadreError("internal", unexpected);
  const isPassing = error instanceof ModelFailure && error.remedy === "retry";
  const outcome = limitCodes.includes(code)
    ? { kind: "paused" as const, reason, code }
    : { kind: isPassing ? ("outage" as const) : ("blocked" as const), reason };
  return { status: "failed", drafts: [...drafts, notice("error", code, reason)], outcome: isRun ? outcome : undefined };
}

/** The model has replied without calling a tool. That ends a chat well, and leaves a run's task unfinished. */
export function fellSilent(turn: Turn, history: Logged[], step: Step, drafts: Draft[]): Ending {
  const { isRun } = turn;
  // After its tools have run, a model may rightly have nothing to add.
  const hasActed = (): boolean => history.some((entry) => entry.turnId === turn.ref.id && outcomeOf(entry) === "ok");
  if (drafts.length === 0 && !turn.choice?.unattended && (isRun || !hasActed()))
    return failed(isRun, new CadreError("provider_failed", noAnswer));
  if (step.cutShort) return failed(isRun, new CadreError("limit_reached", tooLong), drafts);
  if (turn.seat === "consult")
    return { status: "done", drafts, outcome: { kind: "answered", text: wordsOf(step, "text") } };
  const reason = `The agent stopped without finishing. Its last words: ${clip(wordsOf(step, "text"), 2000)}`;
  return { status: "done", drafts, outcome: isRun ? { kind: "blocked", reason } : undefined };
}
