import type { JSONObject } from "@ai-sdk/provider";
import { notice } from "../chat/entries.ts";
import { type ActiveModel, noteBlindness } from "../models/active-model.ts";
import { callModel, type Prompt } from "../models/call-model.ts";
import { ModelFailure } from "../models/failures.ts";
import { isInUse } from "../org/directory.ts";
import { levelOn, scaleOf } from "../protocol/efforts.ts";
import { CadreError } from "../protocol/errors.ts";
import { withFrame, withImages } from "./attachments.ts";
import { composePrompt } from "./compose.ts";
import { factsFor } from "./facts.ts";
import { fallBack, hasFallback, modelOfTurn } from "./fallback.ts";
import { type History, isIncoming } from "./history.ts";
import { keepUnfinished, record } from "./record.ts";
import { outputTokensFor, resultBytesFor, shorten, type Tuning } from "./sizing.ts";
import { callsOf, type Step, toStepParts } from "./step.ts";
import type { Turn } from "./turn.ts";

export type Thought = {
  step: Step;
  /** The arguments as the model wrote them, of each call in which a key was masked. */
  unmasked: Map<string, JSONObject>;
  /** How much of each tool result this model has room for. */
  resultBytes: number;
  /** The charge, which is to be awaited with the write that records the step. */
  settled: Promise<void>;
};

/** An image stays in the history, so a model that was wrongly thought to take them would otherwise never answer again. */
const blamesImages = ({ message }: ModelFailure): boolean => /image|vision|multimodal|too.large/i.test(message);

const isBlind = ({ message }: ModelFailure): boolean => /support|vision|multimodal/i.test(message);

/** Deleting a project or removing an agent halts their turns. This stops one that begins afterwards, whatever began it. */
async function requireStanding({ ctx, project, agent, isRun }: Turn): Promise<void> {
  if (!(await isInUse(ctx.store, project.id)))
    throw new CadreError("conflict", `${project.key} was moved to the Trash.`);
  if (agent.removedAt) {
    const advice = isRun ? " Assign the task to someone else, and resume it." : "";
    throw new CadreError("conflict", `${agent.name} has been removed from ${project.key}.${advice}`);
  }
}

/** One step's model call, streamed to the stage. */
export async function think(turn: Turn, loaded: History, tuning: Tuning): Promise<Thought> {
  const { ctx, ref, agent, conversation } = turn;
  const { signal } = turn.controls;
  await requireStanding(turn);
  let model = await modelOfTurn(turn, tuning);
  const isFirstStep = loaded.entries.findLast(({ step }) => step)?.turnId !== ref.id;
  const facts = isFirstStep && turn.choice?.mode !== "light" ? await factsFor(ctx.store, turn, ref.actorId) : undefined;

  for (let history = loaded; ; ) {
    const prompt = await composePrompt(ctx, turn, {
      model,
      tuning,
      history: withFrame(turn, history),
      turnId: ref.id,
      facts,
    });
    const hasImages = prompt.images.length > 0;
    const job = { conversation, model, scopes: turn.scopes, tuning };
    try {
      const reply = await ask(turn, model, hasImages ? await withImages(turn, prompt) : prompt, tuning);
      ctx.compactor.keepUp({ ...job, tuning: { ...tuning }, roomBytes: prompt.roomBytes }, prompt);
      const opening = isFirstStep && conversation.needsTitle && history.entries.find(isIncoming)?.text;
      if (opening) ctx.namer.nameSoon({ conversation, opening, model, scopes: turn.scopes });
      if (reply.cutShort) tuning.outputTokens *= 2;
      const { parts, unmasked } = toStepParts(reply.parts);
      const step = {
        origin: model.origin,
        seen: history.entries.at(-1)?.seq ?? 0,
        facts,
        parts,
        cutShort: reply.cutShort || undefined,
      };
      const resultBytes = resultBytesFor(model, tuning, callsOf(step).length);
      return { step, unmasked, settled: reply.settled, resultBytes };
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      if (hasImages && blamesImages(error)) {
        tuning.images = false;
        if (isBlind(error)) await noteBlindness(ctx, { ...agent, model: model.origin });
        await record(turn, [
          notice("hint", "unreadable", `The model is answering without the images. ${error.message}`),
        ]);
      } else if (error.remedy === "shorten" && !tuning.shortenedToBytes) {
        shorten(tuning, model, prompt);
        turn.doing("Compacting the conversation");
        await ctx.compactor.makeRoom({ ...job, roomBytes: Math.max(0, prompt.bytes - prompt.leastBytes) / 2 }, signal);
        history = await ctx.histories.load(conversation);
      } else if (error.remedy === "simplify" && tuning.reasoning) {
        tuning.reasoning = false;
        if (tuning.effort)
          await record(turn, [
            notice("hint", "effort", `${model.id} is answering without the effort that you chose. ${error.message}`),
          ]);
      } else if (error.remedy === "retry" || error.remedy === "switch") {
        model = await fallBack(turn, model, error, tuning);
      } else throw error;
    }
  }
}

async function ask(turn: Turn, model: ActiveModel, prompt: Prompt, tuning: Tuning): ReturnType<typeof callModel> {
  const { stage, toolset } = turn;
  // A thread names even the default, so that the level which its picker shows is the one that is used.
  const effort =
    turn.choice && tuning.reasoning ? levelOn(scaleOf(model.endpoint.kind, model), tuning.effort) : undefined;
  return callModel(turn.ctx, {
    model,
    prompt,
    outputTokens: outputTokensFor(model, tuning, prompt.bytes),
    reasoning: tuning.reasoning,
    effort,
    scopes: turn.scopes,
    lane: turn.lane,
    hasFallback: await hasFallback(turn, model, tuning),
    signal: turn.controls.signal,
    listener: {
      onText: (text) => stage.say(text),
      onReasoning: (text) => stage.think(text),
      onToolInput: (name) => turn.doing(toolset.byName.get(name)?.activity ?? ""),
      onBudgetWait: () => turn.doing("Waiting for room in the budget"),
      onProviderWait: () => turn.doing(`Waiting for ${model.endpoint.label}`),
      async onRetry() {
        await keepUnfinished(turn);
        turn.doing(`${model.endpoint.label} did not answer. Trying again`);
      },
    },
  });
}
