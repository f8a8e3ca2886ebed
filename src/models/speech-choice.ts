import { requireAdmin } from "../access/rights.ts";
import type { Actor } from "../protocol/access.ts";
import { CadreError } from "../protocol/errors.ts";
import type { SpeechChoice, SpeechModel } from "../protocol/models.ts";
import { cachedUntilChange } from "../store/cache.ts";
import { definePreference } from "../store/preferences.ts";
import type { Store } from "../store/store.ts";
import { catalogueFor } from "./catalogue.ts";
import { dialects } from "./dialects.ts";
import { choiceOf, type Endpoint } from "./endpoint.ts";
import { endpointOf, type ProviderContext, requireProvider } from "./providers.ts";

const chosen = definePreference<SpeechModel | null>("speech", "provider", null);

/** The chosen speech model, for as long as its provider exists. */
export const getSpeechModel = cachedUntilChange("provider", async (db): Promise<SpeechModel | null> => {
  const speech = await chosen.read(db);
  return speech && (await db.provider.count({ where: { id: speech.providerId } })) > 0 ? speech : null;
});

export async function chooseSpeechModel(
  ctx: ProviderContext,
  actor: Actor,
  choice: SpeechChoice,
): Promise<SpeechModel> {
  requireAdmin(actor, "choose the speech model");
  const { providerId, model } = choice;
  const endpoint = await endpointOf(ctx, await requireProvider(ctx.store.read, providerId));
  if (!dialects[endpoint.kind].speech) {
    throw new CadreError(
      "invalid",
      `${endpoint.label} has no speech models. Pick OpenAI, Google or a compatible server.`,
    );
  }
  if (endpoint.kind === "google" && model.includes("-live")) {
    throw new CadreError(
      "invalid",
      `${model} takes live audio only. Pick one that takes files, such as gemini-3.5-transcribe.`,
    );
  }
  const speech = { providerId, model, usdPerMinute: choice.usdPerMinute ?? (await knownPrice(endpoint, model)) };
  await ctx.store.write((tx) => chosen.set(tx, speech));
  return speech;
}

export async function clearSpeechModel(store: Store, actor: Actor): Promise<void> {
  requireAdmin(actor, "remove the speech model");
  await store.write((tx) => chosen.set(tx, null));
}

async function knownPrice(endpoint: Endpoint, model: string): Promise<number> {
  const usdPerMinute = choiceOf(endpoint).local ? 0 : (await catalogueFor(endpoint))(model).usdPerMinute;
  if (usdPerMinute !== undefined) return usdPerMinute;
  throw new CadreError(
    "no_price",
    `${model} has no known price for a minute of audio, so it cannot be held to a budget. Give it one; zero is a price.`,
  );
}
