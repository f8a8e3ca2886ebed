import type { LanguageModelV3 } from "@ai-sdk/provider";
import { CadreError } from "../protocol/errors.ts";
import type { Model, Price, Provider } from "../protocol/models.ts";
import { cachedUntilChange } from "../store/cache.ts";
import { dialects } from "./dialects.ts";
import { choiceOf, type Endpoint } from "./endpoint.ts";
import { windowInForce } from "./local-window.ts";
import { endpointOf, type ProviderContext, readProviders } from "./providers.ts";

/** A model that is ready to be called. */
export type ActiveModel = Model & {
  price: Price;
  /** Signatures and reasoning go back only to the origin that made them. */
  origin: string;
  provider: Pick<Provider, "id" | "callsAtOnce">;
  endpoint: Endpoint;
  sdk: LanguageModelV3;
};

/** An agent, as far as its choice of a model goes. With `isPicked`, a person chose it in a thread. */
export type Chooser = { handle: string; model: string | null; isPicked?: boolean };

const current = cachedUntilChange("provider", async (db) => ({
  providers: await readProviders(db),
  connected: new Map<string, ActiveModel>(),
}));

export const originOf = ({ id }: Provider, modelId: string): string => `${id}/${modelId}`;
export const nameOf = (origin: string): string => origin.slice(origin.indexOf("/") + 1);

export const noLongerOffered = (origin: string): CadreError =>
  new CadreError(
    "no_model",
    `${nameOf(origin) || "That model"} is not in Settings → Models. Pick another model for this thread.`,
  );

/** `origin` is `PROVIDER_ID/MODEL`. Without one, the default model. */
export function findModel(
  providers: Provider[],
  origin?: string | null,
): { provider: Provider; model: Model } | undefined {
  for (const provider of providers) {
    const model = provider.models.find(({ id }) =>
      origin ? originOf(provider, id) === origin : id === provider.defaultModel,
    );
    if (model) return { provider, model };
  }
  return undefined;
}

/** Whether the model is still on offer, and has a price. */
export const isCallable = async (store: ProviderContext["store"], origin: string): Promise<boolean> =>
  Boolean(findModel((await current(store)).providers, origin)?.model.price);

/** The default never stands in for a model that is gone: it may cost more, or send the work to another company. */
function missing(agent?: Chooser): CadreError {
  if (!agent?.model)
    return new CadreError("no_model", "No model is set up yet. Add one in Settings → Models, then send again.");
  if (agent.isPicked) return noLongerOffered(agent.model);
  return new CadreError(
    "no_model",
    `@${agent.handle} is set to use ${nameOf(agent.model)}, which is no longer in Settings → Models. Choose another on the project's Team page.`,
  );
}

/** The agent's own model or else the default, connected once for each change of the settings. */
export async function connectModel(ctx: ProviderContext, agent?: Chooser): Promise<ActiveModel> {
  const { providers, connected } = await current(ctx.store);
  const found = findModel(providers, agent?.model);
  if (!found) throw missing(agent);
  const { provider, model } = found;
  const origin = originOf(provider, model.id);
  const known = connected.get(origin);
  if (known) return known;

  const { price } = model;
  if (!price) {
    throw new CadreError(
      "no_price",
      `${model.id} has no known price, so it cannot be held to a budget. Give it one in Settings → Models; zero is a price.`,
    );
  }
  const endpoint = await endpointOf(ctx, provider);
  const sdk = await dialects[endpoint.kind].connect(endpoint, model.id);
  const active = { ...model, price, origin, provider, endpoint, sdk };
  connected.set(origin, active);
  return active;
}

/** The model for the next call. A local server may have been restarted with another window, so it is asked each time. */
export async function modelForCall(ctx: ProviderContext, agent: Chooser, signal: AbortSignal): Promise<ActiveModel> {
  const model = await connectModel(ctx, agent);
  if (!choiceOf(model.endpoint).local) return model;
  // If the server is down, the call itself says so.
  const contextWindow = await windowInForce(model.endpoint, model.id, signal).catch(() => undefined);
  return contextWindow ? { ...model, contextWindow } : model;
}

/** The provider has said that its model takes no images. That holds until the settings change or the hub restarts. */
export async function noteBlindness(ctx: ProviderContext, agent: Chooser): Promise<void> {
  (await connectModel(ctx, agent)).vision = false;
}
