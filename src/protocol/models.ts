import { z } from "zod";
import { efforts } from "./efforts.ts";
import { mostFallbacks } from "./provider-choices.ts";

export const ProviderKind = z.enum(["anthropic", "openai", "google", "openai-compatible"]);
export type ProviderKind = z.infer<typeof ProviderKind>;

export const Preset = z.enum(["openrouter", "ollama", "llama.cpp"]);
export type Preset = z.infer<typeof Preset>;

const Rate = z.number().min(0).max(100_000);
const Rates = z.object({ input: Rate, output: Rate, cacheRead: Rate.optional(), cacheWrite: Rate.optional() });

/** Dollars per million tokens. A call whose input passes a tier's `aboveTokens` is priced wholly at that tier. */
export const Price = Rates.extend({
  tiers: z.array(Rates.extend({ aboveTokens: z.number().int().min(1) })).optional(),
});
export type Price = z.infer<typeof Price>;

export const Effort = z.enum(efforts);

/** `PROVIDER_ID/MODEL`. */
export const ModelRef = z.string().min(1).max(400);

export const Model = z.object({
  id: z.string().trim().min(1).max(200),
  contextWindow: z.number().int().min(1).max(100_000_000),
  maxOutputTokens: z.number().int().min(1).max(100_000_000),
  vision: z.boolean().optional(),
  /** The levels that it takes, in place of what Cadre knows of it. With none, it is taken not to reason. */
  efforts: z.array(Effort).max(efforts.length).optional(),
  defaultEffort: Effort.optional(),
  /** A model without one is refused until someone gives it one. */
  price: Price.optional(),
});
export type Model = z.infer<typeof Model>;

/** What is left out is filled in from the provider and the catalogue. */
export const NewModel = Model.partial({ contextWindow: true, maxOutputTokens: true });
export type NewModel = z.infer<typeof NewModel>;

export const Connection = z.object({
  kind: ProviderKind,
  preset: Preset.optional(),
  baseUrl: z.url({ protocol: /^https?$/ }).optional(),
  apiKey: z.string().trim().max(4096).optional(),
});
export type Connection = z.infer<typeof Connection>;

export const NewProvider = Connection.extend({
  label: z.string().trim().min(1).max(80).optional(),
  /** The first becomes the default. Left out, the provider is asked for its list. */
  models: z.array(NewModel).min(1).max(1000).optional(),
  /** How many calls it is sent at once. With `null`, one for a local preset and otherwise any number. */
  callsAtOnce: z.number().int().min(1).max(1000).nullish(),
  /** Replies come from a script, and the web app says so. */
  scripted: z.boolean().optional(),
});
export type NewProvider = z.infer<typeof NewProvider>;

/** Only what is sent changes. */
export const ProviderChange = NewProvider.pick({
  label: true,
  baseUrl: true,
  apiKey: true,
  models: true,
  callsAtOnce: true,
});
export type ProviderChange = z.infer<typeof ProviderChange>;

export const Provider = z.object({
  id: z.string(),
  kind: ProviderKind,
  preset: Preset.optional(),
  label: z.string(),
  baseUrl: z.string(),
  hasKey: z.boolean(),
  scripted: z.boolean(),
  callsAtOnce: z.number().optional(),
  models: z.array(Model),
  /** Set on the one provider that holds the default model. */
  defaultModel: z.string().optional(),
});
export type Provider = z.infer<typeof Provider>;

export const ModelChoice = z.object({ providerId: z.string(), model: z.string() });
export type ModelChoice = z.infer<typeof ModelChoice>;

/** `fallbacks` are tried in order when an agent's model cannot answer. `small` does the jobs that nobody reads. */
export const Routing = z.strictObject({
  fallbacks: z.array(ModelChoice).max(mostFallbacks),
  small: ModelChoice.nullable(),
});
export type Routing = z.infer<typeof Routing>;

/** The model that turns recordings into text, and its price in dollars for a minute of audio. */
export const SpeechModel = z.object({
  providerId: z.string(),
  model: Model.shape.id,
  usdPerMinute: z.number().min(0).max(100),
});
export type SpeechModel = z.infer<typeof SpeechModel>;

/** A price that is left out comes from the catalogue. Strict, since a misspelt one would be passed over. */
export const SpeechChoice = SpeechModel.partial({ usdPerMinute: true }).strict();
export type SpeechChoice = z.infer<typeof SpeechChoice>;

/** What a working connection offers, the recommended model first. A `note` is a caution in plain words. */
export const Offer = z.object({ models: z.array(Model.extend({ note: z.string().optional() })) });
export type Offer = z.infer<typeof Offer>;
