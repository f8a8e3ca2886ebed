import { currentActor } from "../access/people.ts";
import { needsApproval } from "../chat/approvals.ts";
import type { Draft } from "../chat/entries.ts";
import type { Wait } from "../chat/waits.ts";
import type { ToolOutcome } from "../protocol/chat.ts";
import { CadreError, type ErrorCode } from "../protocol/errors.ts";
import { maskKeys } from "../protocol/keys.ts";
import { unlessAborted } from "../store/patience.ts";
import { clip } from "../store/text.ts";
import { readAttachment } from "./attachments.ts";
import { type Checked, isFailure, type Runnable } from "./calls.ts";
import { waitsFor } from "./endings.ts";
import { underFocus } from "./focus-rules.ts";
import { askedOf, type Logged } from "./history.ts";
import { holdsOutsideText } from "./outside.ts";
import { interruptedResult } from "./passages.ts";
import { type Ending, record } from "./record.ts";
import type { Call } from "./step.ts";
import type { ToolContext, ToolResult } from "./tool.ts";
import type { Turn } from "./turn.ts";

/** No agent can work round these, so they end the turn and go to the person. */
const forThePerson: ErrorCode[] = ["sandbox_unavailable", "hours_spent"];

/** What runs must be what a card showed, and a card shows no key. */
const cannotBeShown =
  "This call needs approval, and cannot be shown for it, since part of it looks like a key. Leave that out.";

/** How long a tool gets to wind up after Stop before the turn lets go of it. */
const graceMs = 5000;

/** What a step's calls share. `entries` is the log as the model saw it. */
export type Round = { entries: Logged[]; resultBytes: number; afterFailure: boolean };

type Answer = Pick<ToolResult, "outcome" | "reply" | "isQuiet"> & { draft: Draft; fatal?: CadreError };

type Asking = Pick<Wait, "ask" | "text">;

function resultDraft(turn: Turn, call: Call, outcome: ToolOutcome, result: ToolResult): Draft {
  const { text, commit, hasFullOutput, attachments, suggestions, todos, delegate, isOutside, loaded } = result;
  const tool = { phase: "result" as const, id: call.id, name: call.name, outcome, hasFullOutput, isOutside, loaded };
  return {
    type: "tool",
    author: turn.author,
    text,
    commit,
    attachments,
    suggestions,
    todos,
    delegate,
    automation: result.automation,
    lasting: result.lasting,
    tool,
  };
}

/**
 * Runs a step's calls and records each result as it comes. Calls that only read run together; the others
 * keep the order in which the model wrote them. Returns an ending if one of them ends the turn or asks a person.
 */
export async function runCalls(turn: Turn, calls: Checked[], round: Round): Promise<Ending | undefined> {
  const waiting = [...calls];
  let { afterFailure } = round;
  let hasSuggested = false;
  const skipRest = (text: string): Draft[] =>
    waiting.splice(0).map(({ call }) => resultDraft(turn, call, "interrupted", { text }));

  for (let next = waiting[0]; next; next = waiting[0]) {
    if (turn.controls.signal.aborted) {
      await record(turn, skipRest(interruptedResult));
      break;
    }
    const firstChange = waiting.findIndex(({ tool }) => tool?.effect !== "reads");
    const together = waiting.slice(0, firstChange < 0 ? waiting.length : Math.max(1, firstChange));
    const batch: Checked[] = [];
    for (const checked of together) {
      const cleared = await clear(turn, checked, { ...round, afterFailure });
      if ("call" in cleared) batch.push(cleared);
      else if (batch.length > 0) break;
      else {
        const open = waiting.map(({ call: { id, name } }) => ({ id, name }));
        return waitsFor(turn, { ...cleared, author: turn.author, calls: open });
      }
    }
    waiting.splice(0, batch.length);
    const answers = await Promise.all(batch.map((checked) => answer(turn, checked, { ...round, afterFailure })));
    const drafts = answers.map(({ draft }) => draft);
    afterFailure ||= drafts.some(isFailure);
    hasSuggested ||= drafts.some(({ suggestions }) => suggestions);

    const { outcome, reply } = answers.find((answered) => answered.outcome || answered.reply) ?? {};
    if (outcome || reply || answers.some(({ isQuiet }) => isQuiet)) {
      const lastWord: Draft[] = reply ? [{ type: "message", author: turn.author, status: "complete", ...reply }] : [];
      return { status: "done", outcome, drafts: [...drafts, ...skipRest("Not run: the turn had ended."), ...lastWord] };
    }
    // Suggested replies are an agent's last word, unless it has a failure to hear of.
    if (hasSuggested && !afterFailure && waiting.length === 0) return { status: "done", drafts };
    const fatal = answers.find((answered) => answered.fatal)?.fatal;
    await record(turn, fatal ? [...drafts, ...skipRest("Not run: an earlier call failed.")] : drafts);
    if (fatal) throw fatal;
  }
  turn.doing("");
  return undefined;
}

async function contextFor(turn: Turn, call: Call, round: Round): Promise<ToolContext> {
  const { ctx, ref, seat, conversation, project, agent, scopes, author, stage } = turn;
  const { store, vault, files, hours, repositories, imports, dataDir } = ctx;
  const asked = askedOf(round.entries, ref.id, turn.isRun);
  return {
    store,
    vault,
    files,
    hours,
    repositories,
    imports,
    dataDir,
    seat,
    mode: turn.choice?.mode,
    conversation,
    project,
    agent,
    scopes,
    signal: turn.controls.signal,
    ...round,
    hasReadOutsideText:
      asked.some(holdsOutsideText) || round.entries.some((entry) => entry.turnId === ref.id && holdsOutsideText(entry)),
    actor: await currentActor(store.read, ref.actorId),
    origin: {
      conversationId: ref.conversationId,
      callId: call.id,
      cause: ref,
      author,
      address: ref.address ?? undefined,
      turnId: ref.id,
    },
    sent: asked.flatMap(({ attachments }) => attachments ?? []),
    checkout: (of, options) => turn.checkout(of, options),
    readAttachment: (file) => readAttachment(turn, file),
    print: (text) => stage.print(call.id, text),
  };
}

/** The call as it may go ahead, or the card that must be answered first. */
async function clear(turn: Turn, checked: Checked, round: Round): Promise<Checked | Asking> {
  if (!checked.tool) return checked;
  const { tool } = checked;
  const refuse = (problem: string, isOutside?: boolean): Checked => ({
    call: checked.call,
    label: checked.label,
    problem,
    isOutside,
    outcome: "error",
  });
  try {
    const asking = await whatToAsk(turn, checked, round);
    return asking && checked.unmasked ? refuse(cannotBeShown) : (asking ?? checked);
  } catch (error) {
    if (error instanceof CadreError)
      return refuse(
        clip(maskKeys(error.message), round.resultBytes),
        tool.effect === "asks" ? undefined : tool.isOutside,
      );
    throw error;
  }
}

async function whatToAsk(turn: Turn, { call, tool, input }: Runnable, round: Round): Promise<Asking | undefined> {
  if (tool.effect === "asks") return tool.card(input, await contextFor(turn, call, round));
  const proposal = await tool.propose?.(input, await contextFor(turn, call, round));
  if (!proposal) return undefined;

  const { kind, sentence, isRisky, isPersonal, ...shown } = await underFocus(turn, proposal);
  const asked = { turnId: turn.ref.id, callId: call.id, kind, isRisky, isPersonal, inRun: turn.isRun };
  if (!(await needsApproval(turn.ctx.store.read, asked))) return undefined;
  return {
    ask: { kind: "approval", callKind: kind, tool: tool.name, input, isRisky, isPersonal, ...shown },
    text: sentence,
  };
}

async function answer(turn: Turn, checked: Checked, round: Round): Promise<Answer> {
  const { signal } = turn.controls;
  const { call, tool } = checked;
  if (!tool)
    return { draft: resultDraft(turn, call, checked.outcome, { text: checked.problem, isOutside: checked.isOutside }) };
  if (tool.effect === "asks") throw new Error("A question is answered by its card");

  turn.doing(checked.label);
  try {
    const running = tool.run(await contextFor(turn, call, round), checked.unmasked ?? checked.input);
    // A tool that was let go may yet come by a sandbox, which nobody else would give back.
    running.finally(() => signal.aborted && turn.releaseSandbox()).catch(() => {});
    const returned = await unlessAborted(running, signal, graceMs);
    const result = typeof returned === "string" ? { text: returned } : returned;
    const text = clip(maskKeys(result.text), round.resultBytes);
    const draft = resultDraft(turn, call, result.failed ? "error" : "ok", {
      isOutside: tool.isOutside,
      ...result,
      text,
    });
    const lasts = turn.choice && tool.effect === "records" && !tool.staysInLog && !result.failed;
    return {
      draft: lasts ? { ...draft, lasting: checked.label } : draft,
      outcome: result.outcome,
      reply: result.reply,
      isQuiet: result.isQuiet,
    };
  } catch (error) {
    if (signal.aborted) return { draft: resultDraft(turn, call, "interrupted", { text: interruptedResult }) };
    if (!(error instanceof CadreError)) {
      turn.ctx.log.error({ err: error, tool: call.name }, "a tool failed");
      return {
        draft: resultDraft(turn, call, "error", { text: "The tool failed inside Cadre. The hub's log has the cause." }),
      };
    }
    const draft = resultDraft(turn, call, "error", {
      text: clip(maskKeys(error.message), round.resultBytes),
      isOutside: tool.isOutside,
    });
    return { draft, fatal: forThePerson.includes(error.code) ? error : undefined };
  }
}
