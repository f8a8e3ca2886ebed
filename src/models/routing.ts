import { requireAdmin } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { ModelChoice, Routing } from "../protocol/models.ts";
import { definePreference } from "../store/preferences.ts";
import type { Db, Store } from "../store/store.ts";
import { type ActiveModel, findModel, isCallable, modelForCall } from "./active-model.ts";
import { type ProviderContext, readProviders } from "./providers.ts";

const routing = definePreference<Routing>("routing", "provider", { fallbacks: [], small: null });

const originOf = ({ providerId, model }: ModelChoice): string => `${providerId}/${model}`;

/** As stored, so some may have been removed since. */
export async function routedModels(db: Db): Promise<{ fallbacks: string[]; small?: string }> {
  const { fallbacks, small } = await routing.read(db);
  return { fallbacks: fallbacks.map(originOf), small: small ? originOf(small) : undefined };
}

/** A model that has been removed since it was chosen is left out. */
export async function getRouting(store: Store): Promise<Routing> {
  const [{ fallbacks, small }, providers] = await Promise.all([routing.get(store), readProviders(store.read)]);
  const exists = (choice: ModelChoice): boolean => Boolean(findModel(providers, originOf(choice)));
  return { fallbacks: fallbacks.filter(exists), small: small && exists(small) ? small : null };
}

export async function setRouting(store: Store, actor: Actor, change: Partial<Routing>): Promise<Routing> {
  requireAdmin(actor, "choose fallback models");
  await store.write(async (tx) => {
    const providers = await readProviders(tx.db);
    for (const choice of [...(change.fallbacks ?? []), ...(change.small ? [change.small] : [])]) {
      const found = findModel(providers, originOf(choice));
      if (!found) throw new CadreError("invalid", `That provider has no model ${choice.model}.`);
      if (!found.model.price)
        throw new CadreError("no_price", `${choice.model} has no known price. Give it one first.`);
    }
    await routing.set(tx, { ...(await routing.read(tx.db)), ...change });
  });
  return getRouting(store);
}

/** The chain's models that can be called and that a turn has not given up on, in order. */
export async function fallbacksBesides(store: Store, failed: string[]): Promise<string[]> {
  const left: string[] = [];
  for (const origin of (await routing.get(store)).fallbacks.map(originOf))
    if (!failed.includes(origin) && (await isCallable(store, origin))) left.push(origin);
  return left;
}

/** The first of these that can still be called. */
export async function firstUsable(
  ctx: ProviderContext,
  origins: string[],
  signal: AbortSignal,
): Promise<ActiveModel | undefined> {
  for (const model of origins) {
    try {
      return await modelForCall(ctx, { handle: "", model }, signal);
    } catch (error) {
      if (!(error instanceof CadreError)) throw error;
    }
  }
  return undefined;
}

/** The cheaper model for jobs that nobody reads, such as compaction, if one is chosen. */
export async function smallModel(ctx: ProviderContext, signal: AbortSignal): Promise<ActiveModel | undefined> {
  const { small } = await routing.get(ctx.store);
  return firstUsable(ctx, small ? [originOf(small)] : [], signal);
}
