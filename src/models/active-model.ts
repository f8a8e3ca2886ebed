import type { LanguageModelV3 } from "@ai-sdk/provider";
import { CadreError } from "../protocol/errors.ts";
import type { Model, Price } from "../protocol/models.ts";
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
  endpoint: Endpoint;
  sdk: LanguageModelV3;
};

const current = cachedUntilChange("provider", async (db) => ({
  provider: (await readProviders(db)).find(({ defaultModel }) => defaultModel),
  connected: undefined as ActiveModel | undefined,
}));

/** The default model, connected once for each change of the settings. */
export async function connectDefaultModel(ctx: ProviderContext): Promise<ActiveModel> {
  const slot = await current(ctx.store);
  if (slot.connected) return slot.connected;

  const { provider } = slot;
  const model = provider?.models.find(({ id }) => id === provider.defaultModel);
  if (!provider || !model)
    throw new CadreError("no_model", "No model is set up yet. Add one in Settings → Models, then send again.");
  const { price } = model;
  if (!price) {
    throw new CadreError(
      "no_price",
      `${model.id} has no known price, so it cannot be held to a budget. Give it one in Settings → Models; zero is a price.`,
    );
  }
  const endpoint = await endpointOf(ctx, provider);
  const sdk = await dialects[endpoint.kind].connect(endpoint, model.id);
  slot.connected = { ...model, price, origin: `${provider.id}/${model.id}`, endpoint, sdk };
  return slot.connected;
}

/** The model for the next call. A local server may have been restarted with another window, so it is asked each time. */
export async function modelForCall(ctx: ProviderContext, signal: AbortSignal): Promise<ActiveModel> {
  const model = await connectDefaultModel(ctx);
  if (!choiceOf(model.endpoint).local) return model;
  // If the server is down, the call itself says so.
  const contextWindow = await windowInForce(model.endpoint, model.id, signal).catch(() => undefined);
  return contextWindow ? { ...model, contextWindow } : model;
}

/** The provider has said that its model takes no images. That holds until the settings change or the hub restarts. */
export async function noteBlindness(ctx: ProviderContext): Promise<void> {
  (await connectDefaultModel(ctx)).vision = false;
}
