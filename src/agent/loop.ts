import { isRoom } from "../chat/addressing.ts";
import type { Draft } from "../chat/entries.ts";
import { takeSteers } from "../chat/turns.ts";
import { orgPaused, requireUnpaused } from "../meter/budget.ts";
import { connectModel } from "../models/active-model.ts";
import { CadreError } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { beginWork } from "../tasks/outcomes.ts";
import { stepsInWindow } from "../tasks/runs.ts";
import { reportUnreadable } from "./attachments.ts";
import { type Checked, callDraft, checkCall, unansweredCalls } from "./calls.ts";
import { chooserOf } from "./chosen-model.ts";
import { failed, fellSilent, stopped } from "./endings.ts";
import { loadNamedSkills } from "./named-skills.ts";
import { Pace } from "./pace.ts";
import { type Ending, keepUnfinished, record, recordEnding, unfinishedReply } from "./record.ts";
import { runCalls } from "./run-calls.ts";
import { freshTuning, resultBytesFor } from "./sizing.ts";
import { callsOf, type Step, wordsOf } from "./step.ts";
import { think } from "./think.ts";
import type { Turn } from "./turn.ts";
import { unfinishedIn } from "./unfinished.ts";

/** The one loop for every kind of conversation: build the prompt, call the model, run the tools, append, repeat. */
export async function runTurn(turn: Turn): Promise<void> {
  const { ctx, controls, ref } = turn;
  const { ending, settled } = await takeSteps(turn)
    .catch(async (error): Promise<Partial<Finish>> => {
      if (controls.suspended) return {};
      if (controls.signal.aborted) return { ending: stopped(turn, await orgPaused.get(ctx.store)) };
      if (!(error instanceof CadreError)) ctx.log.error({ err: error, turnId: ref.id }, "a turn failed");
      return { ending: failed(turn.isRun, error, unfinishedReply(turn, "failed")) };
    })
    .finally(() => turn.releaseSandbox());

  if (!ending) return keepUnfinished(turn);
  turn.stage.unsaved = false;
  await Promise.all([settled, recordEnding(ctx.store, ref, ending)]);
}

/** `settled` is the last step's charge, left to share a commit with the ending. */
type Finish = { ending: Ending; settled?: Promise<void> };

async function takeSteps(turn: Turn): Promise<Finish> {
  const { ctx, ref, controls } = turn;
  const { isRun } = turn;
  if (isRun) await beginWork(ctx.store, ref, turn.conversation);
  // The meter would refuse a model call, but a call that has just been approved needs none.
  await requireUnpaused(ctx.store);
  const stepsTaken = isRun ? await stepsInWindow(ctx.store.read, ref.conversationId) : 0;
  const tuning = freshTuning(turn.choice?.effort);
  const pace = new Pace(stepsTaken);

  for (let first = true; ; first = false) {
    if (!first && controls.queueChanged && !controls.signal.aborted) {
      controls.queueChanged = false;
      await ctx.store.write((tx) => takeSteers(tx, ref, turn.agent, isRoom(turn.conversation)));
    }
    const history = await ctx.histories.load(turn.conversation);
    const { entries } = history;
    const leftOver = first && unansweredCalls(turn, entries);
    if (leftOver) {
      const model = await connectModel(ctx, await chooserOf(ctx.store, turn));
      const ending = await runCalls(turn, leftOver.calls, {
        entries,
        resultBytes: resultBytesFor(model, tuning, leftOver.calls.length),
        afterFailure: leftOver.afterFailure,
      });
      if (ending) return { ending };
      continue;
    }

    controls.signal.throwIfAborted();
    if (await reportUnreadable(turn, entries)) continue;
    if (await loadNamedSkills(turn, entries, tuning)) continue;
    pace.beginStep(entries);
    if (isRun && turn.holdsSandbox) await ctx.hours.requireAllowance();
    const { step, unmasked, resultBytes, settled } = await think(turn, history, tuning);
    const calls = callsOf(step).map((call) => checkCall(turn, step, call, unmasked.get(call.id)));
    const drafts = stepDrafts(turn, step, calls);

    if (calls.length > 0) {
      await Promise.all([settled, record(turn, drafts)]);
      const ending = await runCalls(turn, calls, { entries, resultBytes, afterFailure: false });
      if (ending) return { ending };
      pace.noteCalls(calls);
    } else {
      const { nudge, isWaiting } = await unfinishedIn(turn, entries, drafts.length === 0);
      const prod = pace.prodAfter(step, nudge);
      if (!prod && isWaiting) return { ending: { status: "done", drafts, outcome: { kind: "delegated" } }, settled };
      if (!prod) return { ending: fellSilent(turn, entries, step, drafts), settled };
      await Promise.all([settled, record(turn, [...drafts, prod])]);
      turn.stage.clear();
    }
  }
}

/** The step's words, then its calls. The first entry carries the reply as the model gave it. */
function stepDrafts(turn: Turn, step: Step, calls: Checked[]): Draft[] {
  const text = wordsOf(step, "text");
  const unattended = turn.choice?.unattended;
  const marks =
    unattended && (calls.length > 0 ? { isAside: true } : unattended === "passes_on" && { isPassedOn: true });
  const words: Draft[] = text ? [{ type: "message", author: turn.author, text, status: "complete", ...marks }] : [];
  const [first, ...rest] = [...words, ...calls.map((checked) => callDraft(turn, checked))];
  if (!first) return [];
  return [
    { ...first, step: JSON.stringify(step), reasoning: maskKeys(wordsOf(step, "reasoning")) || undefined },
    ...rest,
  ];
}
