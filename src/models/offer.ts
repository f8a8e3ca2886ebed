import { limits } from "../protocol/limits.ts";
import type { Model, NewModel, Offer } from "../protocol/models.ts";
import { type Catalogue, catalogueFor } from "./catalogue.ts";
import { choiceOf, type Endpoint } from "./endpoint.ts";
import { ModelFailure } from "./failures.ts";
import { listModels } from "./listing.ts";
import { windowInForce } from "./local-window.ts";

/** Assumed when nobody says: the least in which the main job works. */
const assumedWindow = 8000;
const anthropicCacheWriteFactor = 1.25;

/** Each maker's line that balances skill and price, best first. */
const recommendedLines = [/claude-sonnet-[\d.-]+$/, /gpt-[\d.]+(-sol)?$/, /gemini-[\d.]+-flash$/];

/** OpenAI's list gives no limits. Its reasoning models take far more than the usual, and may need it to think. */
const assumedOutputTokens = ({ kind }: Endpoint, id: string): number =>
  kind === "openai" && /^(gpt-[5-9]|o[3-9])(?!.*chat)/.test(id) ? 64_000 : limits.modelCall.outputTokens;

function complete(endpoint: Endpoint, given: NewModel, catalogue: Catalogue | undefined): Model {
  const known = catalogue?.(given.id) ?? {};
  const contextWindow = given.contextWindow ?? known.contextWindow ?? assumedWindow;
  const price = given.price ?? (choiceOf(endpoint).local ? { input: 0, output: 0 } : known.price);
  // Cadre asks Anthropic to cache, which costs more than plain input whether or not the price says so.
  const cacheWrite = endpoint.kind === "anthropic" && price ? price.input * anthropicCacheWriteFactor : undefined;
  return {
    id: given.id,
    contextWindow,
    maxOutputTokens: given.maxOutputTokens ?? Math.min(assumedOutputTokens(endpoint, given.id), contextWindow),
    vision: given.vision,
    efforts: given.efforts,
    defaultEffort: given.defaultEffort,
    price: price && { ...price, cacheWrite: price.cacheWrite ?? cacheWrite },
  };
}

/** Fills in the limits and prices that a person left out. */
export async function completeModels(endpoint: Endpoint, models: NewModel[]): Promise<Model[]> {
  const hasGaps = models.some(({ price, contextWindow }) => !price || !contextWindow);
  const catalogue = hasGaps ? await catalogueFor(endpoint) : undefined;
  return models.map((model) => complete(endpoint, model, catalogue));
}

/** Tries a connection and returns its models, ready to store, the recommended one first. */
export async function fetchOffer(endpoint: Endpoint): Promise<Offer> {
  const [listed, catalogue] = await Promise.all([listModels(endpoint), catalogueFor(endpoint)]);
  const [first] = listed;
  if (!first)
    throw new ModelFailure(
      "stop",
      `${endpoint.label} answered, but offers no chat model. Add or download one there, then try again.`,
    );
  if (endpoint.preset === "llama.cpp") first.contextWindow ??= await windowInForce(endpoint, first.id);

  const models = listed.map((model) => {
    const guessed = !(model.contextWindow ?? catalogue(model.id).contextWindow);
    const note = guessed
      ? "The server does not say how large this model's window is. Enter the real size."
      : model.note;
    return { ...complete(endpoint, model, catalogue), note };
  });
  const rank = ({ id, price }: Model): number => {
    const line = recommendedLines.findIndex((pattern) => pattern.test(id));
    return (price ? 0 : 100) + (line < 0 ? recommendedLines.length : line);
  };
  const newestFirst = (a: Model, b: Model): number => version(b).localeCompare(version(a), "en", { numeric: true });
  return { models: models.sort((a, b) => rank(a) - rank(b) || newestFirst(a, b)) };
}

/** Pads a bare major version, so that "gpt-6-sol" sorts below "gpt-6.1-sol". */
const version = ({ id }: Model): string => id.replace(/-(\d)(?![\d.]|-\d\b)/, "-$1.0").replace(/(\d)-(\d)\b/, "$1.$2");
