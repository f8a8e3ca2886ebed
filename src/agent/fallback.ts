import { notice } from "../chat/entries.ts";
import { type ActiveModel, modelForCall } from "../models/active-model.ts";
import type { ModelFailure } from "../models/failures.ts";
import { fallbacksBesides, firstUsable } from "../models/routing.ts";
import { chooserOf } from "./chosen-model.ts";
import { keepUnfinished, record } from "./record.ts";
import { freshTuning, type Tuning } from "./sizing.ts";
import type { Turn } from "./turn.ts";

/** A turn stays with the model that it has fallen back to. The next turn tries the chosen one again. */
export async function modelOfTurn(turn: Turn, { failures }: Tuning): Promise<ActiveModel> {
  const { ctx, controls } = turn;
  const chain = failures.length > 0 ? await chainLeft(ctx.store, failures) : [];
  return (
    (await firstUsable(ctx, chain, controls.signal)) ??
    modelForCall(ctx, await chooserOf(ctx.store, turn), controls.signal)
  );
}

const chainLeft = (store: Turn["ctx"]["store"], given: { origin: string }[]): Promise<string[]> =>
  fallbacksBesides(
    store,
    given.map(({ origin }) => origin),
  );

export const hasFallback = async ({ ctx }: Turn, model: ActiveModel, { failures }: Tuning): Promise<boolean> =>
  (await chainLeft(ctx.store, [...failures, model])).length > 0;

/** Moves down the chain and says so, or throws if there is nowhere left to go. */
export async function fallBack(
  turn: Turn,
  from: ActiveModel,
  failure: ModelFailure,
  tuning: Tuning,
): Promise<ActiveModel> {
  const { ctx, controls } = turn;
  const failures = [...tuning.failures, { origin: from.origin, failure }];
  const next = await firstUsable(ctx, await chainLeft(ctx.store, failures), controls.signal);
  // If any of them may be back soon, a task should wait for that.
  if (!next) throw failures.findLast((each) => each.failure.remedy === "retry")?.failure ?? failure;

  // What was learnt about one model says nothing of the next.
  Object.assign(tuning, freshTuning(), { shortenedToBytes: undefined, failures });
  await keepUnfinished(turn);
  await record(turn, [
    notice("hint", "fallback", `${next.id} is answering in place of ${from.id}. ${failure.message}`),
  ]);
  return next;
}
