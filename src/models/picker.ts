import type { Actor } from "../protocol/access.ts";
import { type Effort, scaleOf } from "../protocol/efforts.ts";
import { CadreError } from "../protocol/errors.ts";
import type { Model, Provider } from "../protocol/models.ts";
import type { Mode } from "../protocol/modes.ts";
import type { ApprovedModel, AutoModel, EffortChange, Shortlist } from "../protocol/picker.ts";
import { takesImages } from "../protocol/provider-choices.ts";
import { definePreference, type Preference } from "../store/preferences.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { findModel, nameOf, noLongerOffered, originOf } from "./active-model.ts";
import { readProviders } from "./providers.ts";
import { routedModels } from "./routing.ts";

/** What one person has picked: their shortlist, an effort for each model, and a model for each project. */
export type Picks = { listed: string[] | null; efforts: Record<string, Effort>; projects: Record<string, string> };

/** A provider with more than this, such as OpenRouter, would bury the rest of a picker that nobody has curated. */
const mostListedUnasked = 5;

const picksOf = ({ id }: Actor): Preference<Picks> =>
  definePreference<Picks>(`picks:${id}`, "person", { listed: null, efforts: {}, projects: {} });

export const readPicks = (db: Db, actor: Actor): Promise<Picks> => picksOf(actor).read(db);

async function changePicks(tx: Tx, actor: Actor, change: (picks: Picks) => Partial<Picks>): Promise<void> {
  const before = await readPicks(tx.db, actor);
  const after = { ...before, ...change(before) };
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  await picksOf(actor).set(tx, after);
  tx.emit({ type: "changed", resource: "person", id: actor.id });
}

export function requireApproved(providers: Provider[], origin: string): { provider: Provider; model: Model } {
  const found = findModel(providers, origin);
  if (!found) throw noLongerOffered(origin);
  if (found.model.price) return found;
  throw new CadreError("no_price", `${nameOf(origin)} has no price, so it cannot be chosen. Pick another model.`);
}

const withEntry = <T>(record: Record<string, T>, key: string, value?: T | null): Record<string, T> =>
  value ? { ...record, [key]: value } : Object.fromEntries(Object.entries(record).filter(([other]) => other !== key));

export const rememberModel = (tx: Tx, actor: Actor, projectId: string, model: string | null): Promise<void> =>
  changePicks(tx, actor, ({ projects }) => ({ projects: withEntry(projects, projectId, model) }));

/** It holds wherever that model answers the actor's threads. Choosing its default is choosing nothing. */
export async function chooseEffort(tx: Tx, actor: Actor, { model: origin, effort }: EffortChange): Promise<void> {
  const { provider, model } = requireApproved(await readProviders(tx.db), origin);
  const { levels = [], usual } = scaleOf(provider.kind, model) ?? {};
  if (effort && !levels.includes(effort)) {
    const takes = levels.length > 0 ? `takes an effort of ${levels.join(", ")}` : "has no effort to set";
    throw new CadreError("invalid", `${model.id} ${takes}.`);
  }
  await changePicks(tx, actor, ({ efforts }) => ({
    efforts: withEntry(efforts, origin, effort === usual ? null : effort),
  }));
}

/** An admin may have changed the model's levels or its default since. */
export function effortOn(provider: Provider, model: Model, { efforts }: Picks): Effort | undefined {
  const scale = scaleOf(provider.kind, model);
  return scale?.levels.find((level) => level === efforts[originOf(provider, model.id)] && level !== scale.usual);
}

/** Auto's rule: the agent's own model; failing that, in Light mode, the model for small jobs; otherwise the default. */
export async function autoModel(db: Db, agentModel: string | null, mode: Mode): Promise<AutoModel> {
  if (agentModel) return { model: agentModel, reason: "agent" };
  const providers = await readProviders(db);
  const small = mode === "light" && (await routedModels(db)).small;
  if (small && findModel(providers, small)?.model.price) return { model: small, reason: "small" };
  const found = findModel(providers);
  return { model: found && originOf(found.provider, found.model.id), reason: "default" };
}

/** Every model with a price, by provider. Until the actor has made a shortlist, those in use are listed. */
export async function listApprovedModels({ read: db }: Store, actor: Actor): Promise<ApprovedModel[]> {
  const [providers, picks, routed] = await Promise.all([readProviders(db), readPicks(db, actor), routedModels(db)]);
  return providers.flatMap((provider) => {
    const priced = provider.models.flatMap(({ price, ...model }) => (price ? { ...model, price } : []));
    return priced.map((model, index): ApprovedModel => {
      const origin = originOf(provider, model.id);
      const isFeatured =
        index === 0 ||
        priced.length <= mostListedUnasked ||
        model.id === provider.defaultModel ||
        [routed.small, ...routed.fallbacks].includes(origin);
      return {
        model: origin,
        name: model.id,
        provider: provider.label,
        contextWindow: model.contextWindow,
        price: model.price,
        inputs: takesImages(provider.kind, model) ? ["text", "image"] : ["text"],
        scale: scaleOf(provider.kind, model),
        effort: effortOn(provider, model, picks),
        listed: picks.listed?.includes(origin) ?? isFeatured,
      };
    });
  });
}

export async function setShortlist(store: Store, actor: Actor, { models }: Shortlist): Promise<ApprovedModel[]> {
  await store.write(async (tx) => {
    const providers = await readProviders(tx.db);
    for (const origin of models ?? []) requireApproved(providers, origin);
    await changePicks(tx, actor, () => ({ listed: models && [...new Set(models)] }));
  });
  return listApprovedModels(store, actor);
}
